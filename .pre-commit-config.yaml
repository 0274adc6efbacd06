# `make hooks` installs these. They run the tools in .venv, so that constraints.txt has the only pins.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types_or: [python, markdown]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: &package ^(skarg/.*\.py|pyproject\.toml)$
        pass_filenames: false
      - id: import-linter
        name: import-linter
        entry: .venv/bin/lint-imports
        language: system
        files: *package
        pass_filenames: false
      - id: deptry
        name: deptry
        entry: .venv/bin/deptry skarg
        language: system
        files: *package
        pass_filenames: false
