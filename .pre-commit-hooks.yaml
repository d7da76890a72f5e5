- id: gate-audit
  name: gate audit
  description: Every feature marked passing has a proof in the ledger. Runs no check.
  entry: gate audit
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
