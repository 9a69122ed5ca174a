"""Fixes to code that picks a reply's blocks."""

from __future__ import annotations

from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.findings import Fix, Replacement
from lint_thinking.flow.reads import field_read
from lint_thinking.map.blocks import REDACTED, THINKING
from lint_thinking.map.requests import spans
from lint_thinking.map.routes import ApiCall
from lint_thinking.map.type_switches import TypeSwitch
from lint_thinking.map.uses import uses_of
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, called, is_target, read_of
from lint_thinking.syntax.nodes import Node

#: What a redacted block has too.
_COMMON_MEMBERS = ("type", "model_dump", "model_dump_json", "to_dict", "dict", "copy", "items")


def widening(trip: RoundTrip, switch: TypeSwitch, test: Node) -> Fix | None:
    """Lets redacted blocks pass a test that thinking blocks do."""
    literal = next((c for c in test.find(n.Const) if c.value == THINKING), None)
    if literal is None or test not in switch.code or not _takes_redacted_too(trip, switch):
        return None
    around, twin = literal.parent, spans.quoted_like(literal, REDACTED)
    title = "treat `redacted_thinking` blocks the same way"
    if isinstance(around, n.Compare) and literal is around.right:
        sign = {"==": "in", "!=": "not in"}.get(around.operator)
        between = around.tree.text[around.left.end : literal.start].strip()
        if sign is None or between != around.operator:
            return None  # Brackets or a comment stand in between.
        at = around.tree.locate(around.left.end, literal.end)
        return Fix(title, True, (Replacement(at, f" {sign} ({literal.text}, {twin})"),))
    if isinstance(around, (n.Display, n.ValuePattern)):
        joint = ", " if isinstance(around, n.Display) else " | "
        return Fix(title, True, (Replacement(literal.at, f"{literal.text}{joint}{twin}"),))
    return None


def _takes_redacted_too(trip: RoundTrip, switch: TypeSwitch) -> bool:
    """Whether all the code that gets the blocks is known, and reads nothing that those lack."""
    passed = switch.uses(THINKING)
    keys = (read.key for node in switch.code.walk() if (read := read_of(node)))
    if any(use.member for use in passed) or "signature" in keys:
        return False
    uses = uses_of(trip.graph, (use.node for use in passed if use not in switch.uses(REDACTED)))
    if uses is None or not uses.calls <= {call.site for call in trip.calls}:
        return False
    for block in uses.holders:
        access = called(block.parent) or block.parent
        read = field_read(trip.graph, access) or read_of(block.parent)
        is_read = read and read.base is block and read.key not in _COMMON_MEMBERS
        has_default = read and read.default and read.key != ANY
        is_unpacked = isinstance(block.parent, n.Spread) and isinstance(block.parent.parent, n.Call)
        risky = is_unpacked or (is_read and not has_default and not is_target(access))
        if risky and trip.switches.of(block).may_run(REDACTED, block):
            return False
    return True


def text_fix(call: ApiCall, read: Node, block: Node) -> Fix | None:
    """Joins the text blocks, in place of `content[0].text`."""
    if not isinstance(block, n.Index) or read.kids[0] is not block or call.route == "langchain":
        return None
    content = block.base
    clashes = any(x.label == "block" for x in content.find(n.Name))
    # Python allows neither in a comprehension.
    binds = any(map(content.find, (n.Walrus, n.Yield, n.YieldFrom)))
    is_changed = is_target(read) or isinstance(read.parent, n.Delete)
    if clashes or binds or is_changed or read.enclosing(n.Text):
        return None
    if any(c.awaited for c in content.find(n.Call)):
        return None
    if isinstance(read, n.Attribute):
        text = f'"".join(block.text for block in {content.text} if block.type == "text")'
    else:
        test = '"text" in block' if call.route == "converse" else 'block["type"] == "text"'
        text = f'"".join(block["text"] for block in {content.text} if {test})'
    return Fix("take the text blocks", False, (Replacement(read.at, text),))
