# Copy to .github/workflows/. It lists the facts whose code a pull request changes or moves, and
# fails only when a cited file is deleted, or when the server cannot be asked.
#
# Set two repository variables: KNOMIT_CLAUDE_URL, the git URL of knomit-claude, and
# KNOMIT_SERVER. A URL in .mcp.json outranks that, so the runner must be able to reach it.
name: Stale facts

on: pull_request

permissions:
  contents: read

jobs:
  stale:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # Renames, and the point where the branch began, are found in the history.
          fetch-depth: 0
      - name: Install knomit-claude
        env:
          SOURCE: ${{ vars.KNOMIT_CLAUDE_URL }}
        run: pipx install "git+$SOURCE"
      - name: Check the facts that cite the changed files
        env:
          KNOMIT_SERVER: ${{ vars.KNOMIT_SERVER }}
        run: knomit-hooks stale --since "origin/$GITHUB_BASE_REF" --fail-on deleted
