"""The stretches of source that a fix may rewrite or remove, with the layout that goes with them."""

from __future__ import annotations

from lint_thinking.findings import Location
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Node

#: Calls that can be left out, as they only work a value out.
_PURE = ("get", "getattr", "getenv", "hasattr", "isinstance", "float", "int", "str", "min", "max")


def own_lines(statement: Node) -> tuple[int, int] | None:
    """From the first column of a statement to its end, if no other code shares its lines."""
    text = statement.tree.text
    start = text.rfind("\n", 0, statement.start) + 1
    rest = text[statement.end : statement.end + 200].partition("\n")[0].strip()
    alone = not text[start : statement.start].strip() and rest[:1] in ("", "#")
    return (start, statement.end) if alone else None


def has_effects(code: Node) -> bool:
    calls = (call for call in code.find(n.Call) if call.name not in _PURE or call.awaited)
    return any(calls) or any(map(code.find, (n.Walrus, n.Yield, n.YieldFrom)))


def removal(site: Node) -> Location | None:
    """Of a keyword, an entry, or an assignment and any `if` that is there only for it."""
    span = _item_span(site) if isinstance(site, (n.Keyword, n.Pair)) else None
    if isinstance(site, n.Assign) and len(site.targets) == 1:
        while len(site.parent.kids) == 1 and _is_plain_if(site.parent.parent.parent):
            site = site.parent.parent.parent
        span = _statement_span(site) if site.parent.kids[1:] else None
    return site.tree.locate(*span) if span and not has_effects(site) else None


def _is_plain_if(statement: Node) -> bool:
    return isinstance(statement, n.If) and len(statement.arms) == 1


def _statement_span(statement: Node) -> tuple[int, int] | None:
    lines, text = own_lines(statement), statement.tree.text
    if lines is None or text[lines[1] : lines[1] + 1] != "\n":
        return lines and (statement.start, statement.end)  # A comment after it stays.
    return lines[0], lines[1] + 1


def _item_span(item: Node) -> tuple[int, int] | None:
    text = item.tree.text
    line_start = text.rfind("\n", 0, item.start) + 1
    rest = text[item.end :].partition("\n")[0]
    after = rest.lstrip()
    if after.startswith(","):
        if not after[1:].strip() and not text[line_start : item.start].strip():
            return line_start, item.end + len(rest) + 1
        return item.start, item.end + len(rest) - len(after[1:].lstrip())
    if after[:1] not in (")", "}", "#", ""):
        return None
    if not after.strip("#") and text[item.end :].lstrip().startswith(","):
        return None
    before = text[line_start : item.start].rstrip()
    return (line_start + len(before) - 1 if before.endswith(",") else item.start), item.end


def after(node: Node) -> Location:
    return node.tree.locate(node.end, node.end)


def after_last_keyword(call: n.Call) -> Location | None:
    keywords = [kid for kid in call.arguments if isinstance(kid, (n.Keyword, n.Spread))]
    return after(keywords[-1]) if keywords else None


def quoted_like(model: Node | None, text: str) -> str:
    quote = "'" if model and model.text.startswith("'") else '"'
    return f"{quote}{text}{quote}"
