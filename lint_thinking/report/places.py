"""Names a finding's place, for people and for code hosts."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from lint_thinking.findings import Finding, RelatedPlace
from lint_thinking.project.cache import key_of
from lint_thinking.project.discovery import nearest_with
from lint_thinking.project.files import relative
from lint_thinking.project.run_result import Item


def line_of(place: Finding | RelatedPlace) -> str:
    cell = f"cell {place.cell}:" if place.cell else ""
    return f"{place.path}:{cell}{place.line}"


def position(place: Finding | RelatedPlace) -> str:
    return f"{line_of(place)}:{place.column}"


def repository_root(item: Item) -> Path:
    """Code hosts want paths from there, wherever the command was run."""
    if top := nearest_with(item.origin.root, ".git"):
        return top
    # A checkout made without git has no .git folder.
    workspace = os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR")
    inside = workspace and item.origin.root.is_relative_to(os.path.realpath(workspace))
    return Path(os.path.realpath(workspace)) if workspace and inside else Path.cwd()


def hosted_path(item: Item, place: Finding | RelatedPlace) -> str:
    return relative(os.path.realpath(place.path), repository_root(item))


def hosted_message(finding: Finding) -> str:
    """A code host shows a notebook as JSON, so the finding is on line 1 and names its cell."""
    cell = f"Cell {finding.cell}, line {finding.line}: " if finding.cell else ""
    return cell + finding.message


def fingerprints(items: Iterable[Item]) -> Iterator[str]:
    """Distinct for each item, and as stable under edits as a baseline's entries are."""
    seen: Counter[str] = Counter()
    for item in items:
        path, mark = relative(item.file, repository_root(item)), item.diagnostic.mark
        entry = ascii((path, item.diagnostic.code, mark.scope, mark.digest))
        seen[entry] += 1
        yield key_of([f"{entry}{seen[entry]}".encode()])[:32]
