"""Writes an outcome for people and for tools. Each format is a module with a `render` function."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lint_thinking.project.run_result import RunResult

FORMATS = ("concise", "full", "json", "github", "gitlab", "sarif")
FORMATS_FOR_PEOPLE = ("concise", "full")


def render(name: str, result: RunResult) -> str:
    """The text may hold colour codes, which `click.echo` removes where they do not belong."""
    text: str = import_module(f"{__name__}.{name}").render(result)
    return text
