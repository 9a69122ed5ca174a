"""A body in this API's shape that is posted with any library."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from lint_thinking.flow.cells import Op
from lint_thinking.flow.graph import Graph
from lint_thinking.map.routes import lookups
from lint_thinking.map.routes.addresses import LAST_PART, VERSION, Address, address_of
from lint_thinking.map.routes.bodies import Body, Sent
from lint_thinking.map.routes.call import ApiCall, Invocation, Slot
from lint_thinking.syntax.fields import entries_of
from lint_thinking.syntax.nodes import Attribute, Call, Const, Dict, Node, string_of
from lint_thinking.syntax.tree import Tree

_SENDER = re.compile(r"(?:^|_)a?(?:post|request|stream|fetch|sse|urlopen)(?:$|_)|^\w*Request$")
_BODIES = ("data", "content", "body", "json", "payload", "json_body")


@dataclass(eq=False)
class HttpCall(ApiCall):
    route = "http"

    #: The body, when it is given by position or other vendors' bodies reach the same call.
    body: Node | None = None
    #: The expressions for an address that is another vendor's on some branches.
    shared_address: tuple[Node, ...] = ()

    names_the_host: bool = False
    #: Otherwise a session may carry more of its own.
    sets_all_headers: bool = False

    @property
    def is_first_party(self) -> bool:
        return self.names_the_host

    @property
    def anchor(self) -> Node:
        return self.body if self.body and self.body not in self.site else self.site

    def slots(self, field: str) -> list[Slot]:
        if self.body:
            return [Slot((self.body,), (field,))]
        return [Slot(self.invocation.keyed, (body, field)) for body in _BODIES]

    def beta_slots(self) -> list[Slot] | None:
        own = Slot(self.invocation.keyed, ("headers", "anthropic-beta"))
        return (
            [own]
            if self.sets_all_headers and self.anchor is self.site and not self.invocation.inner
            else None
        )


def find(graph: Graph, tree: Tree) -> Iterator[ApiCall]:
    for site in tree.all(Call):
        if _may_send(site) and lookups.is_library_call(graph, site):
            yield from _requests(graph, site)


def find_handed_over(graph: Graph) -> Iterator[ApiCall]:
    """`self.prepare(url=..., payload=...)`, where the way on to the post cannot be followed."""
    for site in graph.program.all(Call):
        url = site.keywords.get("url")
        is_ours = url and any(LAST_PART.search(string_of(part) or "") for part in url.walk())
        if is_ours and not site.keywords.keys().isdisjoint(_BODIES):
            yield from _requests(graph, site)


def _may_send(call: Call) -> bool:
    """Also a call that runs an HTTP method in a thread or a retry."""
    given, names = call.positional, call.keywords.keys()
    if len(given) < 2 and not call.spreads and names.isdisjoint(_BODIES):
        return False
    runs = any(isinstance(each, Attribute) and each.name == "post" for each in given[:2])
    return runs or bool(_SENDER.search(call.name)) or "json" in names or "url" in names


def _requests(graph: Graph, site: Call) -> Iterator[HttpCall]:
    call = HttpCall(Invocation.of(site), streams=site.name == "stream")
    starts = [(node, path[:-1]) for node, path in call.expressions("messages")]
    sent = Sent(graph, starts)
    for argument in () if starts else site.positional[1:]:
        if (each := Sent(graph, [(argument, ())])).bodies:
            call.body, sent, starts = argument, each, [(argument, ())]
            break
    if not sent.bodies and (
        site.keywords.keys().isdisjoint(_BODIES) or _is_written_out(graph, starts)
    ):
        return
    last = (site, starts[0][0])
    own = address_of(graph, [last])
    addresses = {b: address_of(graph, [*b.calls, last]) if b.calls else own for b in sent.bodies}
    if headers := site.keywords.get("headers"):
        call.sets_all_headers = VERSION in map(str.lower, lookups.keys_of(graph, headers))
    call.names_the_host = any(each.is_first_party for each in (own, *addresses.values()))
    ours = [body for body in sent.bodies if _is_ours(sent, body, addresses[body])]
    if ours and len(ours) < len(sent.bodies):
        for body, node, entry in sent.apart(ours):
            run = replace(Invocation.of(entry), inner=(site,)) if entry else call.invocation
            yield replace(call, invocation=run, body=node, method=_method([addresses[body]]))
        return
    in_doubt = [b for b in sent.bodies if addresses[b].ours and sent.shape(b) is not False]
    if ours or in_doubt or (own.ours and not sent.bodies and _SENDER.search(site.name)):
        if own.ours and own.another:
            given = [*site.positional[:3], *filter(None, [site.keywords.get("url")])]
            call.shared_address = tuple(node for node in given if node is not call.body)
        yield replace(call, method=_method([*addresses.values()] or [own]))


def _is_written_out(graph: Graph, starts: list[lookups.Start]) -> bool:
    """Whether it is always a dict of the program's own, rather than one that is passed through."""
    found = lookups.sources(graph, starts)
    ends = [
        node for node in found if all(e.op is not Op.SAME for e in graph.incoming.get(node, ()))
    ]
    return all(
        isinstance(n, Const) or (isinstance(n, Dict) and len(entries_of(n)) == len(n.entries))
        for n in ends
    )


def _method(addresses: list[Address]) -> str:
    return "count_tokens" if all(address.only_counts for address in addresses) else "create"


def _is_ours(sent: Sent, body: Body, address: Address) -> bool:
    """Its address decides, and where that is in doubt its shape."""
    if address.ours != address.another and (address.ours or not address.hints):
        return address.ours
    shape = sent.shape(body)
    hinted = (
        address.hints and not address.another and not body.keys.isdisjoint({"model", "max_tokens"})
    )
    return hinted if shape is None else shape
