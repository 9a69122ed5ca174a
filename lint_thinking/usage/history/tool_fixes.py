"""Fixes that keep `tools` in a request which should call none."""

from __future__ import annotations

from lint_thinking.findings import Fix, Replacement
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.history.lineage import Send
from lint_thinking.usage.requests import spans
from lint_thinking.usage.routes.sdk import SdkCall

_KEEP_TOOLS = "keep `tools` and send `tool_choice` none"


def restoring_fix(first: Send, second: Send) -> Fix | None:
    after = second.call.invocation
    end, tools = spans.after_last_keyword(after.site), first.call.invocation.keywords.get("tools")
    local = first.call.site.scope is after.site.scope and not (first.links or second.links)
    if not (local and end and tools and isinstance(second.call, SdkCall)) or after.spreads:
        return None
    if "tool_choice" in after.keywords or any(n.kind in ("call", "ifexp") for n in tools.walk()):
        return None
    both = f'{tools.text}, tool_choice={{"type": "none"}}'
    emptied = after.keywords.get("tools")
    edit = Replacement(emptied.at, both) if emptied else Replacement(end, f", tools={both}")
    return Fix(_KEEP_TOOLS, False, (edit,))


def choice_fix(site: Node, send: Send) -> Fix | None:
    value, call = site.kids[-1] if site.kids else site, send.call.invocation
    if site.parent is not call.site or value.kind != "ifexp" or not isinstance(send.call, SdkCall):
        return None
    if "tool_choice" in call.keywords or call.spreads or "#" in value.text:
        return None
    body, test, otherwise = value.kids
    if "[]" not in (body.text, otherwise.text) or "\n" in value.text:
        return None
    ways = ('"none"', '"auto"') if body.text == "[]" else ('"auto"', '"none"')
    tools = otherwise if body.text == "[]" else body
    choice = f'{{"type": {ways[0]} if {test.text} else {ways[1]}}}'
    return Fix(
        _KEEP_TOOLS, False, (Replacement(site.at, f"tools={tools.text}, tool_choice={choice}"),)
    )
