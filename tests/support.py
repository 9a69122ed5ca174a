"""Lints a throwaway project."""

import os
import tempfile
from pathlib import Path
from textwrap import dedent

import lint_thinking


def findings(files, **options):
    """`files` is the text of `app.py`, or a dict of texts by path."""
    files = {"app.py": files} if isinstance(files, str) else files
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"pyproject.toml": "", **files}.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(dedent(text), encoding="utf-8")
        os.chdir(folder)
        try:
            return list(lint_thinking.lint(["."], **options))
        finally:
            os.chdir(before)


def codes(files, **options):
    return sorted(finding.code for finding in findings(files, **options))
