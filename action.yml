name: knomit check
description: >-
  Fail a change that breaks a rule of the project or contradicts one of its facts, and summarise
  what it does to the project's memory.
branding:
  icon: book-open
  color: blue

inputs:
  since:
    description: >-
      The branch, tag or commit to compare with. By default it is where the pull request, push or
      merge group began, and any other event checks all the code.
    default: ""
  working-directory:
    description: The project's folder, if that is not the top of the workspace.
    default: .
  token:
    description: Fetches the history, if the checkout kept no credentials.
    default: ${{ github.token }}

# No expression stands in a script, where a branch's name could become a command. With -I, Python
# imports nothing from the code under review or from the job's PYTHONPATH.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install knomit-claude in an environment of its own
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv="$RUNNER_TEMP/knomit-claude"
        "$PYTHON" -I -m venv --clear --without-pip "$venv"
        python="$venv/bin/python"
        if [ "$RUNNER_OS" = Windows ]; then python="$venv/Scripts/python.exe"; fi
        "$PYTHON" -I -m pip --python "$python" --disable-pip-version-check \
          install --quiet --no-compile "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"

    - id: base
      name: Fetch the history, and find where the change began
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        SINCE: ${{ inputs.since }}
        FETCH_TOKEN: ${{ inputs.token }}
      run: |
        commit=$("$PYTHON" -I "$GITHUB_ACTION_PATH/scripts/action_base.py")
        echo "commit=$commit" >> "$GITHUB_OUTPUT"

    - name: Check the change, and write the summary
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        BASE: ${{ steps.base.outputs.commit }}
      run: |
        status=0
        "$PYTHON" -I -m knomit_hooks check ${BASE:+--since "$BASE"} --format github || status=$?
        "$PYTHON" -I -m knomit_hooks report ${BASE:+--since "$BASE"} --format markdown \
          >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
