"""Code that reads a reply as if the model never thought, or always showed its thinking."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.facts.replies import Handling
from lint_thinking.facts.request import Request
from lint_thinking.findings import Fix, Replacement
from lint_thinking.flow.control import conditions, enclosing, extent
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import ITEMS, is_target
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.samples import BLOCKS, THINKING
from lint_thinking.usage.blocks.trial import Trial, Unit, is_tested, member_read
from lint_thinking.usage.replies.deltas import calls_read_by, delta_reads
from lint_thinking.usage.replies.showing import where_shown
from lint_thinking.usage.routes.call import ApiCall
from lint_thinking.usage.scene import Scene
from lint_thinking.usage.wording import note, quoted

_CALLER_DEPTH = 3
_LEADING_ON = (("delta",), ("text",), ("reasoningContent",), ("reasoningText",))
_SOLE_BLOCK = re.compile(r"len\([^)]*\) (==|!=|>) 1\b")


def reads(scene: Scene, call: ApiCall) -> Iterator[Handling]:
    if call.route == "litellm":
        return
    graph, texts = scene.graph, []
    for part in _parts(scene, call):
        if scene.replies.part(part) == "content":
            for node in graph.holders(part):
                yield from _first_block(scene, call, node)
                yield from _every_block(scene, call, node)
        elif part.path[-2:] == ("reasoningText", "text"):
            texts += [
                n
                for n in graph.holders(part)
                if n.kind != "name" and n.kids and "text" in n.text and not is_target(n)
            ]
        elif part.path[-1:] == (THINKING,):
            direct = (n for n in graph.holders(part) if n.kind != "name" and THINKING in n.text)
            texts += [node for node in direct if node.kids and not is_target(node)]
    for tree in graph.program.start:
        deltas = delta_reads(tree, THINKING)
        texts += [node for node in deltas if call in calls_read_by(scene, node.scope)]
    yield from _shown(scene, call, texts)


def _shown(scene: Scene, call: ApiCall, texts: list[Node]) -> Iterator[Handling]:
    ordered = sorted(set(texts), key=lambda node: node.at)
    shown = {text: place for text in ordered if (place := where_shown(scene.graph, text))}
    if shown:
        first, *others = shown
        related = [note(other, "and here") for other in others]
        if shown[first] not in first.statement:
            related.insert(0, note(shown[first], "it is shown here"))
        what, requests = f"{quoted(first)} is shown", _requests(scene, call, first)
        unset = _never_sets_display(scene, call)
        yield Handling("thinking shown", first.at, what, requests, tuple(related), None, unset)


def _never_sets_display(scene: Scene, call: ApiCall) -> bool:
    graph = scene.graph
    given = call.values(graph, THINKING)
    if graph.program.paths_with("summarized", r"""["']%s["']""") or (
        call.route != "sdk" and call.route != "http"
    ):
        return False
    bodies = [v for node, path in call.expressions(THINKING) if path for v in graph.values(node)]
    return (
        bool(given)
        and all(
            value.kind == "scalar" or (value.kind == "dict" and not graph.field(value, "display"))
            for value in given
        )
        and not any(
            w.key == ITEMS for v in (*bodies, *given) for w in graph.writes(v) if not w.merges
        )
    )


def _parts(scene: Scene, call: ApiCall) -> list[Value]:
    """The members of a reply that the project reads."""
    found = [value for value in scene.graph.values(call.site) if scene.replies.call_of(value)]
    for value in found:
        if scene.replies.part(value) != "other" or value.path[-1:] in _LEADING_ON:
            scene.graph.holders(value)
            cells = list(value.fields.values())
            found += [
                v for cell in cells for v in cell.values if v.root is value.root and v not in found
            ]
    return found


def _requests(scene: Scene, call: ApiCall, read: Node) -> tuple[Request, ...]:
    """Leaves out the models that only other callers of a shared wrapper ask for."""
    graph, links = scene.graph, []
    level = (
        [read.scope, *(link.site.scope for link in graph.callers(read.scope))]
        if read.scope.kind == "function"
        else [read.scope]
    )
    scopes = [call.site.scope]
    for _ in range(_CALLER_DEPTH):
        callers = [
            link for scope in scopes if scope.kind == "function" for link in graph.callers(scope)
        ]
        own = [link for link in callers if link.site.scope is level[0]]
        links += own or (
            [link for link in callers if link.site.scope in level]
            if read.scope not in scopes
            else []
        )
        scopes = [link.site.scope for link in callers]
    return tuple(
        variant.request for variant in scene.variants[call] if variant.comes_through(links)
    )


def _first_item(content: Node) -> Node | None:
    """`content[0]`, `next(iter(content))`, or the first name that it is unpacked into."""
    parent = content.parent
    if parent.kind == "index" and content is parent.kids[0] and parent.kids[1].text == "0":
        return parent
    if parent.name == "iter" and parent.parent.name == "next":
        return parent.parent
    unpacked = parent.kind == "assign" and parent.kids[0].kind in ("tuple", "list")
    names = parent.kids[0].kids if unpacked else []
    return names[0] if names and names[0].kind == "bind" else None


def _in_helper(scene: Scene, argument: Node) -> list[Node]:
    """The unguarded uses of a block in a function that it is passed to."""
    links = scene.graph.callees(argument.parent) if argument.parent.kind == "call" else []
    parameters = [p for link in links for p, given in link.given.items() if given is argument]
    return [use for p in parameters for use in scene.graph.scopes.uses(p) if not conditions(use)]


def _may_be_another_list(scene: Scene, content: Node) -> bool:
    """A stored turn may hold the reply among other things; a default is no such thing."""
    made = (v.node for v in scene.graph.values(content) if v.kind in ("list", "scalar"))
    return any(n.kids and n.parent.kind != "or" and n.parent.name != "get" for n in made)


def _every_block(scene: Scene, call: ApiCall, content: Node) -> Iterator[Handling]:
    """A loop that reads `text` from each block, with no test at all, begins with the first."""
    loop = content.parent
    if (
        loop.kind not in ("for", "clause")
        or content is not loop.kids[1]
        or loop.kids[0].kind != "bind"
    ):
        return
    if call.route == "langchain" or "AttributeError" in loop.scope.text:
        return
    code = extent(loop)
    if any(re.search("type|isinstance|hasattr|len\\(", test.text) for test in conditions(code)):
        return
    uses = [use for use in scene.graph.scopes.uses(loop.kids[0]) if use in code]
    read = member_read(uses[0]) if len(uses) == 1 else None
    if read is None or read[1] != "text" or read[0].kind == "call" or is_tested(read[0]):
        return
    attempt = enclosing(read[0], "try", "with")
    if (
        conditions(read[0], code)
        or (attempt and attempt in code)
        or _may_be_another_list(scene, content)
    ):
        return
    what = f"{quoted(read[0])} takes every block of the reply for text"
    yield Handling("first block read", read[0].at, what, _requests(scene, call, content))


def _first_block(scene: Scene, call: ApiCall, content: Node) -> Iterator[Handling]:
    first = _first_item(content)
    if first is None:
        return
    if _may_be_another_list(scene, content):
        return
    trial = Trial(scene.graph, Unit(first.scope.kids[-1], first.text), BLOCKS[THINKING])
    binding = first.parent.kids[0] if first.parent.kind in ("assign", "walrus") else first
    aliases = [first, *(scene.graph.scopes.uses(binding) if binding.kind == "bind" else ())]
    for node in aliases:
        aliases += (
            _in_helper(scene, node) if trial.may_reach(node) and node.scope is first.scope else ()
        )
        read = member_read(node)
        if not read or read[1] != "text" or is_tested(read[0]) or not trial.may_reach(read[0]):
            continue
        sieves = scene.sieves.within(node.scope)
        if conditions(node) and any(
            s.unit.code.order < node.order and s.keeping("text") for s in sieves
        ):
            continue  # A last resort, after a search for the text blocks.
        attempt = enclosing(node, "try")
        if any(_SOLE_BLOCK.search(test.text) for test in conditions(node)):
            continue
        if attempt and any(
            "AttributeError" in h.kids[0].text and ".text" in h.kids[2].text
            for h in attempt.kids[1:-2]
        ):
            continue
        what = f"{quoted(read[0])} takes the reply's first block for text"
        yield Handling(
            "first block read",
            read[0].at,
            what,
            _requests(scene, call, node),
            fix=_text_fix(call, read[0], first),
        )


def _text_fix(call: ApiCall, read: Node, first: Node) -> Fix | None:
    if first.kind != "index":
        return None
    content = first.kids[0]
    in_text = any(outer.kind == "text" for outer in read.ancestors())
    if read.kids[0] is not first or in_text or "block" in content.text or call.route == "langchain":
        return None
    if read.kind == "attr":
        text = f'"".join(block.text for block in {content.text} if block.type == "text")'
    else:
        test = '"text" in block' if call.route == "converse" else 'block["type"] == "text"'
        text = f'"".join(block["text"] for block in {content.text} if {test})'
    if "await " in content.text:
        return None
    return Fix("take the text blocks", False, (Replacement(read.at, text),))
