"""The rules and models, as `--list-rules`, `--explain` and `--list-models` print them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from lint_thinking.checks import Rule, all_rules
from lint_thinking.project.selection import prefix_of, selector_hint
from lint_thinking.report.escaping import plain
from lint_thinking.settings import UsageError

_PACKAGE = Path(__file__).parent.parent


def rule_page(rule: Rule) -> str:
    # A wheel has the pages inside the package, and a checkout beside it.
    folder = _PACKAGE / "rules" if (_PACKAGE / "rules").is_dir() else _PACKAGE.parent / "rules"
    return (folder / f"{rule.code}.md").read_text(encoding="utf-8")


def explain(selector: str) -> str:
    rule = all_rules().get(prefix_of(selector) or selector.upper())
    if rule is None:
        raise UsageError(f"--explain: {selector!r} is not a rule.{selector_hint(selector)}")
    return rule_page(rule)


def rule_list() -> str:
    rules = all_rules().values()
    return table([[r.code, r.name, r.summary + " (opt-in)" * r.opt_in] for r in rules])


def table(rows: Sequence[Sequence[str]]) -> str:
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)
