"""The ways in which code provides for redacted blocks, other than in the switch at hand."""

from __future__ import annotations

import re

from lint_thinking.domains.blocks.built import COPIED
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.domains.blocks.switches import (
    home_of,
    is_whole,
    origins_of,
    read_as,
)
from lint_thinking.flow.reads import field_read
from lint_thinking.map.blocks import REDACTED, TEXT, THINKING, TOOL_USE, own_kind
from lint_thinking.map.replies import BLOCK
from lint_thinking.map.routes import lookups
from lint_thinking.map.type_switches import BlockUse, TypeSwitch, is_tested
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Node

#: Only ever silences: a member that marks or holds a redacted block's payload.
_REDACTED_MEMBER = re.compile(r"(is_)?(redacted|encrypted)(?!_thinking$|Content$)\w*")


def keeps_redacted(trip: RoundTrip, switch: TypeSwitch, siblings: list[TypeSwitch]) -> bool:
    """In another loop of the function, or under another name."""
    keepers = [other for other in siblings if other.keeping(REDACTED)]
    apart = [other for other in keepers if not other.keeping(TEXT)]
    if any(map(is_whole, switch.keeping(THINKING))) and switch.keeping(TOOL_USE):
        # The turn itself is filtered, so what is done with redacted blocks elsewhere is no help.
        codes = [switch.code]
        if any(_has_same_source(other, switch) for other in apart):
            return True
    elif apart or any(_has_same_source(other, switch) for other in keepers):
        return True
    else:
        codes = [*trip.helpers(switch.code, 1), home_of(switch)]
        codes += [link.site.scope for link in trip.graph.callers(switch.code)]
    functions = [code for code in codes if not isinstance(code, n.Module)]
    if any("data" in b.members for b in trip.built_in(functions, REDACTED)):
        return True
    reads = (field_read(trip.graph, x) for code in codes[:1] for x in code.walk())
    return any(read and _REDACTED_MEMBER.fullmatch(read.key) for read in reads)


def _has_same_source(one: TypeSwitch, other: TypeSwitch) -> bool:
    if not one.source or not other.source or one.source.form != other.source.form:
        return False
    return all(s.code.statement.kids[0].form != one.source.form for s in (one, other))


def is_split(switch: TypeSwitch, siblings: list[TypeSwitch]) -> bool:
    """Whether the thinking that one loop leaves out is taken by another."""
    return any(s.keeping(THINKING) and _has_same_source(s, switch) for s in siblings)


def has_no_type_for_redacted(trip: RoundTrip, switch: TypeSwitch, test: Node, keeps: bool) -> bool:
    """The project's own class for thinking may stand for both kinds."""
    graph = trip.graph
    if keeps and not origins_of(trip, switch) and _is_kept_under_another_name(trip, switch):
        return True
    named = [x for x in test.walk() if own_kind(n.last_name(x)) == THINKING]
    own = [cls for name in named for cls in graph.classes.named_by(name)]
    own += [c for c in graph.classes_of(switch.subject) if not origins_of(trip, switch)]
    from_sdk = any("anthropic" in full for name in named for full in graph.library_names(name))
    if not own and (from_sdk or not named):
        return False
    fields = (field for cls in own for field in graph.classes.declared_fields(cls))
    if any(map(_REDACTED_MEMBER.fullmatch, fields)) or not _holders_of_redacted(trip).isdisjoint(
        own
    ):
        return True
    if any(b.kind == REDACTED and not b.wire for b in trip.built):
        return False
    spelt = graph.program.spells(REDACTED, "redactedContent")
    return spelt or not keeps or any(map(is_whole, switch.keeping(THINKING)))


def _holders_of_redacted(trip: RoundTrip) -> set[n.Class]:
    """`ThinkingPart(signature=block.data)`, in a parser's branch for redacted blocks."""
    payloads = (use.node for s in trip.switches.all for use in s.keeping(REDACTED) if use.member)
    calls = (call for node in payloads if (call := lookups.handed_to(node)))
    return {cls for call in calls for cls in trip.graph.classes_called(call.callee)}


def _is_kept_under_another_name(trip: RoundTrip, switch: TypeSwitch) -> bool:
    """Whether a parser makes redacted blocks into something that the switch may provide for."""
    if any(map(is_whole, switch.keeping(THINKING))) or any(b.kind == REDACTED for b in trip.built):
        return False
    parsers = (s for s in trip.switches.all if origins_of(trip, s) or read_as(s) == "content_block")
    kept = any(parser.keeping(REDACTED) for parser in parsers)
    return kept and not any(
        s.tag == BLOCK and not s.path
        for s in trip.carrying(REDACTED).by_cell.get(switch.subject, ())
    )


def is_never_written_again(trip: RoundTrip, uses: list[BlockUse]) -> bool:
    """A parser takes a redacted block's data, and the converter writes only plain thinking."""
    if (
        not uses
        or any(map(is_whole, uses))
        or any(b.kind in (REDACTED, COPIED) for b in trip.built)
    ):
        return False
    words = (
        x for word in (REDACTED, "redactedContent") for x in trip.graph.program.named(Node, word)
    )
    writes_thinking = any(b.kind == THINKING and b.wire and b.signature for b in trip.built)
    return writes_thinking and all(map(_is_only_compared, words))


def _is_only_compared(word: Node) -> bool:
    """In a test, a pattern, or a list of types."""
    pattern = word.enclosing(n.ValuePattern)
    return is_tested(word) or isinstance(word.parent, n.Display) or pattern is not None
