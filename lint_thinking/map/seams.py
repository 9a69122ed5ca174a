"""Provider seams: calls that one of several vendors' adapters stands behind.

reply = provider.complete(turns)
# `provider` is a `ClaudeProvider` or an `OpenAIProvider`, and only the first counts.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache

from lint_thinking.flow.cells import Grade
from lint_thinking.flow.graph import Graph
from lint_thinking.map.blocks import names_claude
from lint_thinking.map.routes.call import ApiCall, calls_by_scope
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import affirmed

_GATEWAY_DEPTH = 2
_OTHER_RESOURCES = ("completions", "responses", "generate_content", "generate_content_stream")
_OTHER_PATHS = ("/responses", "/chat/completions", "/v1/responses", "/v1/chat/completions")


def unlink_other_vendors(graph: Graph, calls: Collection[ApiCall]) -> set[n.Function]:
    """What another vendor's adapter does to a history or a reply never gets to Claude.

    Gives the methods of those adapters, and the functions that only they call.
    """

    sending = calls_by_scope(calls)
    above = graph.calls_above((call.site for call in calls), _GATEWAY_DEPTH, Grade.TYPED)
    on_the_way = {site.scope for site in above}

    @cache
    def is_foreign(cls: n.Class | None) -> bool:
        line = graph.classes.ancestry(cls) if cls else []
        if any(each in sending for each in line):
            return False
        named = next((x for each in line if (x := names_claude(each.name)) is not None), None)
        methods = (call.callee for each in line[:1] for call in each.find(n.Call))
        asked = (x for method in methods for x in method.find(n.Attribute) if x.kids[0].kids)
        paths = (x for each in line[:1] for path in _OTHER_PATHS for x in each.named(n.Const, path))
        calls_another = any(paths) or any(x.name in _OTHER_RESOURCES for x in asked)
        return calls_another if named is None else not named

    for site in graph.program.all(n.Call):
        links = graph.callees(site)
        foreign = [link for link in links if is_foreign(link.function.owner)] if links[1:] else []
        if foreign and any(map(is_foreign, _classes_tested(graph, site))):
            foreign = [link for link in links if link not in foreign]
        elif not any(link.function in on_the_way for link in links if link not in foreign):
            # A gateway that is named for a cloud may be the only way to Claude.
            foreign = [link for link in foreign if link.function not in on_the_way]
        for link in foreign if len(foreign) < len(links) else ():
            graph.unlink(link)
    functions = graph.program.all(n.Function)
    return _with_helpers(graph, [each for each in functions if is_foreign(each.owner)])


def _classes_tested(graph: Graph, call: n.Call) -> Iterator[n.Class]:
    """`if isinstance(client, OpenAIClient): client.generate(...)` is no call of Claude's."""
    for test in affirmed(call):
        if call.receiver and isinstance(test, n.Call) and test.name == "isinstance":
            subject, named = test.argument(0), test.argument(1)
            if subject and named and subject.form == call.receiver.form:
                yield from graph.classes.named_by(named)


def _with_helpers(graph: Graph, functions: list[n.Function]) -> set[n.Function]:
    found, work = set(functions), list(functions)
    while work:
        for link in (each for call in work.pop().find(n.Call) for each in graph.callees(call)):
            helper = link.function
            sites = (each.site for each in graph.callers(helper) if each.site not in helper)
            if helper not in found and all({s.scope, s.scope.scope} & found for s in sites):
                found.add(helper)
                work.append(helper)
    return found
