"""Tells from the literal parts of an address and of headers whose endpoint a call goes to."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from lint_thinking.flow.graph import Graph
from lint_thinking.map.routes import lookups
from lint_thinking.syntax.nodes import Binary, Call, Const, Dict, Node, Text

VERSION = "anthropic-version"
_PARAMETER = re.compile("url|uri|path|endpoint|host|base|route|address")
_WHOLE = re.compile(r"v1/messages(?:/count_tokens)?/?(?:\?\S*)?$|publishers/anthropic")
LAST_PART = re.compile(r"(?:^|/)messages(?:/count_tokens)?/?(?:\?\S*)?$")
ANOTHER = re.compile(
    r"(?:^|/)(?:completions|responses|embeddings|batches)\b|[gG]enerateContent"
    # Other services have messages too, under one of the last few.
    r"|api/(?:chat|generate)\b|/(?:thread|channel|chat|conversation|session|room)s/"
)


class Address(NamedTuple):
    #: It can be the Messages endpoint, and it can be another.
    ours: bool
    another: bool
    #: It ends as ours does, or the call sets this API's version header.
    hints: bool
    only_counts: bool
    is_first_party: bool


def address_of(graph: Graph, calls: Sequence[tuple[Call, Node]]) -> Address:
    """Of the calls that hand one body down to the sender, outermost first, each with the body."""
    parts: set[str] = set()
    versioned = False
    for call, body in calls:
        addresses, headers = _arguments(graph, call, body)
        # What other callers pass to a shared helper says nothing of this body.
        helpers = [inner.scope for inner, _ in calls[1:]]
        parts |= {text for text in lookups.texts(graph, addresses, helpers) if " " not in text}
        keys = (key for node in headers for key in lookups.keys_of(graph, node, (), helpers))
        versioned = versioned or any(key.lower() == VERSION for key in keys)
    endings = [part for part in parts if LAST_PART.search(part)]
    hosted = any("api.anthropic.com" in part for part in parts)
    vendor = versioned or hosted
    ours = any(map(_WHOLE.search, parts)) or (vendor and bool(endings))
    counts = bool(endings) and all("count_tokens" in ending for ending in endings)
    return Address(ours, any(map(ANOTHER.search, parts)), vendor or bool(endings), counts, hosted)


def _arguments(graph: Graph, call: Call, body: Node) -> tuple[list[Node], list[Node]]:
    """Those that may be a part of the address, and those that may be headers."""
    calls = [call]
    if call.receiver and lookups.is_library_call(graph, call):  # A session has both too.
        made = lookups.sources(graph, [(call.receiver, ())])
        calls += [each for each in made if isinstance(each, Call) and not graph.callees(each)]
    named = [pair for each in calls for pair in each.keywords.items()]
    named += [(p.name, node) for link in graph.callees(call) for p, node in link.arguments.items()]
    written = [node for node in call.positional if isinstance(node, (Const, Text, Binary, Dict))]
    unnamed = [
        n for n in (written if graph.callees(call) else call.positional[:4]) if n is not body
    ]
    return (
        [node for name, node in named if _PARAMETER.search(name)] + unnamed,
        [node for name, node in named if "header" in name] + unnamed[1:],
    )
