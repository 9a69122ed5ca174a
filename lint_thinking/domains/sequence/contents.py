"""Whether a new value for a message says anything else than the old one did."""

from __future__ import annotations

import re

from lint_thinking.flow.constants import literal
from lint_thinking.flow.graph import Graph
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions
from lint_thinking.syntax.fields import Write, is_own_field, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned, binder

CACHE_MARKERS = ("cache_control", "cachePoint", "cache_point")
_CACHE_MARKER = re.compile("|".join((*CACHE_MARKERS, r"\w*cache_breakpoint")))
#: The fields of a message or a block that the model reads.
CONTENT_FIELD = re.compile(
    r"(?i)\*|\?|\d+|role|input|source|data|parts|blocks|tool_calls|arg(ument)?s"
    r"|\w*(content|text|output|result|image|attachment|sections)s?"
)
_COPYING = frozenset(
    {"dict", "list", "tuple", "copy", "deepcopy", "model_copy", "replace", "cast", "get", "str"}
    | {"isinstance", "len", "enumerate", "range", "reversed", "model_dump", "items", "append"}
)


def with_definitions(graph: Graph, node: Node) -> list[Node]:
    """Its nodes, and those of the values that its local names were given or filled with."""
    found, work = {node: None}, [node]
    while work:
        for name in work.pop().find(n.Name):
            for binding in (b for b in graph.scopes.reaching(name) if b.scope is node.scope):
                first = assigned(binding)
                uses = (
                    e.target
                    for e in graph.outgoing.get(binding, ())
                    if isinstance(first, (n.List, n.Dict))
                )
                added = (
                    w.value for use in uses if isinstance(use, Node) for w in writes_through(use)
                )
                for value in (first, *added):
                    if value and value not in found:
                        found[value] = None
                        work.append(value)
    return [inner for value in found for inner in value.walk()]


def is_prose(graph: Graph, node: Node) -> bool:
    """Text that the program writes, as against a key or a type's name."""
    if isinstance(node, (n.Name, n.Attribute)) and node.name.isupper():
        text = literal(graph, node)
        return isinstance(text, str) and not text.isidentifier()
    text = n.string_of(node)
    return text is not None and bool(text.strip()) and not text.replace("-", "").isidentifier()


def marks_cache(graph: Graph, code: list[Node], depth: int = 1) -> bool:
    """Whether code is about a cache marker and writes no text of its own."""
    inner = (link.function for call in code for link in graph.callees(call)) if depth else ()
    nodes = [*code, *(node for function in inner for node in function.body.walk())]
    marked = any(_CACHE_MARKER.fullmatch(n.last_name(x) or n.string_of(x) or "") for x in nodes)
    return marked and not any(is_prose(graph, node) for node in nodes if not _is_logged(node))


def makes_new_text(write: Write) -> bool:
    """`text += more` changes no message that the text was taken from."""
    return isinstance(write.base, n.Bind) and not isinstance(write.value, (n.List, n.Comprehension))


def says_something_new(graph: Graph, value: Node) -> bool:
    """False for the same content in another wrapping."""
    nodes = with_definitions(graph, value)
    if marks_cache(graph, nodes):
        return False
    if isinstance(value, n.Const) or (isinstance(value, n.Display) and not value.kids):
        return True
    if is_own_field(value) and not CONTENT_FIELD.fullmatch(n.last_name(value)):
        return True  # `self.placeholder`, as against a message's own `self.content`.
    bindings = graph.scopes.reaching(value) if isinstance(value, n.Name) else []
    if any(
        isinstance(b, n.Parameter) or isinstance(assigned(b), (n.Const, n.List)) for b in bindings
    ):
        return True
    unpacked = (b.statement for b in bindings if not assigned(b) and type(binder(b)) is n.Assign)
    nodes += (statement.kids[-1] for statement in unpacked)
    return any(is_prose(graph, node) or _reworks(node) for node in nodes)


def _reworks(node: Node) -> bool:
    if isinstance(node, n.Call):
        return node.name not in _COPYING and not node.name[:1].isupper()
    if isinstance(node, n.List) and node.kids[1:]:  # `[*message.content, block]`
        return isinstance(node.kids[0], n.Star) and not isinstance(node.kids[-1], n.Star)
    return isinstance(node, (n.Text, n.Slice)) or (
        isinstance(node, n.Comprehension) and bool(node.conditions)
    )


def _is_logged(node: Node) -> bool:
    statement = node.statement
    call = statement.value if isinstance(statement, n.Do) else None
    return isinstance(statement, n.Raise) or n.last_name(call) in ("debug", "info", "warning")


def is_sized(node: Node) -> bool:
    """Whether it is done to what is large, or an image, as against what is missing or malformed."""
    tested = (each for test in conditions(node) for each in test.walk())
    return any(each.label in (">", ">=", "<", "<=", "image", "tool_result") for each in tested)


def names_bulky_block(test: Node) -> bool:
    return any(test.named(n.Const, kind) for kind in ("image", "image_url", "document"))
