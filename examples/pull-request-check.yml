# Copy to .github/workflows/. It annotates the cited lines that a pull request changes or moves,
# and fails only when a cited file is deleted. Remove --fail-on to fail on all three.
#
# Set the repository variable KNOMIT_CLAUDE_URL to the git URL of knomit-claude. The facts come
# from the checkout's .knomit folder, so there is nothing else to set up. A project that is bound
# to a knomit server instead needs a runner that can reach it.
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
          # GitHub shows an annotation on the branch's own lines, not on those of its test merge.
          ref: ${{ github.event.pull_request.head.sha }}
      - name: Install knomit-claude
        env:
          SOURCE: ${{ vars.KNOMIT_CLAUDE_URL }}
        run: pipx install "git+$SOURCE"
      - name: Check the facts that cite the changed lines
        run: knomit-hooks stale --since "origin/$GITHUB_BASE_REF" --format github --fail-on deleted
