# Copy to .github/workflows/. It fails a change that breaks a rule or contradicts a fact, marks the
# lines, and writes what the change does to the memory as the job's summary.
#
# For OWNER, write the account that holds knomit-claude, and for COMMIT, a full commit id there.
# The facts come from the checkout's .knomit folder. A project that is bound to a knomit server
# instead needs a runner that can reach it.
name: Rules and facts

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: OWNER/knomit-claude@COMMIT
