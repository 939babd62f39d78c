# Both hooks ask git what to read, and run on every commit: a deletion can contradict a fact too.
- id: knomit-check
  name: knomit rules and facts (staged changes)
  description: Stop a commit that breaks a rule of the project or contradicts one of its facts.
  entry: knomit-hooks check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

- id: knomit-check-all
  name: knomit rules and facts (every file)
  description: List every broken rule and contradicted fact, however old.
  entry: knomit-hooks check
  language: python
  pass_filenames: false
  always_run: true
  stages: [manual]
