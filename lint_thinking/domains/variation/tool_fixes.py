"""Fixes that keep `tools` in a request which should call none."""

from __future__ import annotations

from lint_thinking.findings import Fix, Replacement
from lint_thinking.map.history import History
from lint_thinking.map.requests import spans
from lint_thinking.syntax.nodes import Call, IfExp, Keyword, List, Node, Walrus

_KEEP_TOOLS = "keep `tools` and send `tool_choice` none"


def _is_plain_request(history: History, site: Node) -> bool:
    by_sdk = any(call.site is site and call.route == "sdk" for call in history.calls)
    return (
        by_sdk
        and isinstance(site, Call)
        and not site.spreads
        and "tool_choice" not in site.keywords
    )


def restoring_fix(history: History, first: Node, second: Node) -> Fix | None:
    if not (isinstance(first, Call) and isinstance(second, Call) and first.scope is second.scope):
        return None
    end, tools = spans.after_last_keyword(second), first.keywords.get("tools")
    if not (end and tools and _is_plain_request(history, second)):
        return None
    if any(isinstance(n, (Call, IfExp, Walrus)) for n in tools.walk()) or not any(
        c.site is first for c in history.calls
    ):
        return None
    both = f'{tools.text}, tool_choice={{"type": "none"}}'
    emptied = second.keywords.get("tools")
    edit = Replacement(emptied.at, both) if emptied else Replacement(end, f", tools={both}")
    return Fix(_KEEP_TOOLS, False, (edit,))


def choice_fix(history: History, value: Node | None) -> Fix | None:
    """`tools=[] if last else TOOLS`"""
    if not isinstance(value, IfExp) or not isinstance(keyword := value.parent, Keyword):
        return None
    empty = [isinstance(arm, List) and not arm.kids for arm in (value.body, value.otherwise)]
    if not any(empty) or value.at.line != value.at.end_line or value.find(Walrus):
        return None
    if keyword.name != "tools" or not _is_plain_request(history, keyword.parent):
        return None
    ways = ('"none"', '"auto"') if empty[0] else ('"auto"', '"none"')
    tools = value.otherwise if empty[0] else value.body
    choice = f'{{"type": {ways[0]} if {value.test.text} else {ways[1]}}}'
    edit = Replacement(keyword.at, f"tools={tools.text}, tool_choice={choice}")
    return Fix(_KEEP_TOOLS, False, (edit,))
