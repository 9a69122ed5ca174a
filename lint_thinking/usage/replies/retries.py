"""Handlers that catch a 400 and send the request again."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.facts.replies import Handling
from lint_thinking.flow.control import extent, leaves, loops_around
from lint_thinking.flow.writes import called, writes_through
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.routes.call import ApiCall
from lint_thinking.usage.scene import Scene

_BAD_REQUEST = re.compile(
    r"""BadRequest|\b400\b|ValidationException|invalid_request|bound to a"""
    r"""|["'][^"'\n]*(signature|thinking)[^"'\n]*["'] (not )?in"""
)
_REPORTS = re.compile(
    r"print\w*|debug|info|warn\w*|error|exception|critical|log\w*|echo|emit\w*|notify\w*|record\w*"
    r"|report\w*|capture\w*|inc\w*|on_\w+|write|add_event|set_attribute",
)
_CALLER_DEPTH = 2
_HELPER_DEPTH = 2


def retries(scene: Scene, call: ApiCall) -> Iterator[Handling]:
    requests = tuple(variant.request for variant in scene.variants[call])
    sites = _sites(scene, call.site, _CALLER_DEPTH)
    for site in sites:
        for branch, code in _failure_branches(site):
            if not _is_about_400(scene, branch, code) or not _sends_again(scene, site, code, call):
                continue
            everything = _with_helpers(scene, [code], _HELPER_DEPTH)
            if _drops_thinking(scene, code, everything, site):
                told = [
                    code,
                    *_with_helpers(
                        scene,
                        [
                            n
                            for n in code.walk()
                            if n.kind in ("do", "assign") and not _resends(scene, site, n)
                        ],
                        _HELPER_DEPTH,
                    ),
                ]
                if not _reports(told) and not _caller_reports(scene, code):
                    what = "a 400 is retried without thinking, and nothing is logged"
                    yield Handling("silent retry", branch.at, what, requests)
            elif branch.name == "BadRequestError" and not _changes_anything(scene, code, site):
                yield Handling(
                    "same body retried",
                    branch.at,
                    "a 400 is caught and the same body is sent again",
                    requests,
                )


def _sites(scene: Scene, site: Node, depth: int) -> list[Node]:
    scope, found = site.scope, [site]
    if scope.value == "<lambda>":
        return found + _sites(scene, scope, depth)
    found += _in_decorators(scene, scope) if scope.kind == "function" else []
    links = scene.graph.callers(scope)[:6] if depth and scope.kind == "function" else []
    return list(
        dict.fromkeys(found + [s for link in links for s in _sites(scene, link.site, depth - 1)])
    )


def _in_decorators(scene: Scene, function: Node) -> list[Node]:
    """Where the project's own decorators call the function that they wrap."""
    graph = scene.graph
    values = (value for each in function.kids[0].kids for value in graph.values(each))
    wrapped = (p for v in values if v.kind == "function" for p in v.node.kids[1].kids[:1])
    return [call for p in wrapped for use in graph.scopes.uses(p) if (call := called(use))]


def _failure_branches(site: Node) -> Iterator[tuple[Node, Node]]:
    """What is caught or tested, and the code that then runs."""
    for outer in site.ancestors():
        if outer.kind == "try" and site in outer.kids[0]:
            yield from ((h.kids[0] or h, h.kids[2]) for h in outer.kids[1:-2])
    for statement in site.statement.parent.kids:
        if statement.kind == "if" and statement.order > site.order:
            yield from (
                (arm.kids[0], arm.kids[1]) for arm in statement.kids if "400" in arm.kids[0].text
            )


def _with_helpers(scene: Scene, codes: list[Node], depth: int) -> list[Node]:
    calls = [node for code in codes for node in code.walk() if node.kind == "call"] if depth else []
    helpers = [link.function for call in calls for link in scene.graph.callees(call)]
    helpers = [
        h for h in dict.fromkeys(helpers) if not any(site in h for site in scene.replies.calls)
    ]
    return codes + (_with_helpers(scene, helpers, depth - 1) if helpers else [])


def _is_about_400(scene: Scene, branch: Node, code: Node) -> bool:
    tests = [branch, *(arm.kids[0] for arm in code.walk() if arm.kind == "arm")]
    return any(
        _BAD_REQUEST.search(node.text) for node in _with_helpers(scene, tests, _HELPER_DEPTH)
    )


def _resends(scene: Scene, site: Node, code: Node) -> list[Node]:
    calls = [node for node in code.walk() if node.kind == "call"]
    targets = {site.scope, *(link.function for link in scene.graph.callees(site))}
    return [
        call
        for call in calls
        if call in scene.replies.calls
        or (site.kids[0].kind == "name" and call.kids[0].text == site.kids[0].text)
        or any(k.function in targets for k in scene.graph.callees(call))
    ]


def _sends_again(scene: Scene, site: Node, code: Node, call: ApiCall) -> bool:
    if _resends(scene, site, code):
        return True
    if leaves(code, ("return", "raise", "break")):
        return False
    later = [s for s in scene.replies.calls if s.scope is site.scope and s.order > code.order]
    return bool(later) or any(code in extent(loop) for loop in loops_around(site))


def _drops_thinking(scene: Scene, code: Node, everything: list[Node], site: Node) -> bool:
    if scene.sieves.strips_thinking(code):
        return True
    for node in (node for part in everything for node in part.walk()):
        for write in writes_through(node) if node.kind in ("name", "attr") else ():
            if write.key == "thinking" and (
                write.action != "set" or re.search("disabled|None", write.node.text)
            ):
                return True
        if (
            node.kind == "keyword"
            and node.value == "thinking"
            and re.search("disabled|None|False", node.text)
        ):
            return True
    resent = [
        c
        for c in _resends(scene, site, code)
        if c in scene.replies.calls and site in scene.replies.calls
    ]
    return any(
        "thinking=" in site.text and "thinking" not in c.text and "**" not in c.text for c in resent
    )


def _reports(everything: list[Node]) -> bool:
    nodes = [node for part in everything for node in part.walk()]
    return any(
        n.kind == "yield" or (n.kind == "call" and _REPORTS.fullmatch(n.name.lstrip("_")))
        for n in nodes
    )


def _caller_reports(scene: Scene, code: Node) -> bool:
    """A flag that the handler sets on an object, or hands back, lets other code report it."""
    error = code.parent.kids[1] if code.parent.kind == "handler" else None
    returned = [kid for n in code.walk() if n.kind == "return" for kid in n.kids[0].kids]
    if error and any(kid.text == error.text or kid.text == "True" for kid in returned):
        return True
    flags = [
        n
        for n in code.walk()
        if n.kind in ("assign", "augment") and n.kids[0].kind in ("attr", "bind")
    ]
    names = [flag.kids[0].name for flag in flags if flag.kids[-1].text in ("True", "1")]
    readers = [
        n
        for name in names
        for kind in ("attr", "name")
        for n in code.tree.named(kind, name)
        if n not in code
    ]
    return any(
        (arm.kind == "arm" and _reports([arm])) or arm.kind == "return"
        for n in readers
        for arm in (n.parent, n.parent.parent)
    )


def _changes_anything(scene: Scene, code: Node, site: Node) -> bool:
    resends = _resends(scene, site, code)
    if any("".join(c.text.split()) != "".join(site.text.split()) for c in resends):
        return True
    others = [n for n in code.walk() if n.kind == "call" and not any(n in call for call in resends)]
    acts = any(
        not _REPORTS.fullmatch(n.name) and n.name not in ("sleep", "str", "min") for n in others
    )
    names = {node.text for node in site.walk() if node.kind == "name"}
    rebinds = any(
        n.kind in ("assign", "delete") and n.kids[0].walk()[0].text in names for n in code.walk()
    )
    loops = loops_around(site)
    by_attempt = (
        bool(loops)
        and loops[0].kind == "for"
        and any(n.text in names for n in loops[0].kids[0].walk())
    )
    is_retry = resends or (
        loops
        and loops[0].kind == "for"
        and loops[0].kids[1].name == "range"
        and leaves(site.statement.parent, ("return", "break"))
    )
    return acts or rebinds or by_attempt or not is_retry
