- id: lint-thinking
  name: lint-thinking
  description: Finds Python code that breaks Claude's thinking blocks.
  # A user's `args` replace the manifest's, so this flag belongs in the entry.
  entry: lint-thinking --force-exclude
  language: python
  types_or: [python, jupyter]
  # Each process would analyse the whole project again.
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
