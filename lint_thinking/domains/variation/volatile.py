"""Calls outside the project whose result can differ from one moment to the next."""

from __future__ import annotations

import re

from lint_thinking.flow.cells import Edge, Grade
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.library import BUILTIN_METHODS, RUNNERS
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import NEARBY, Rules, State
from lint_thinking.syntax.nodes import Attribute, Call, Name, Node, WithItem, last_name, string_of

CLOCK, FILE, INPUT, SERVER = "the clock", "a file", "user input", "a server"
DIRECTORY, RANDOM, DATABASE = "the working directory", "a random value", "a database"
_SOURCES = {
    CLOCK: r"(.*\.)?(now|utcnow|today|localdate)"
    r"|time\.(time|time_ns|ctime|asctime|localtime|gmtime|monotonic|perf_counter)"
    r"|asyncio\.get_\w+_loop\(\)\.time",
    "the machine's state": r"psutil\.(virtual_memory|cpu_percent|disk_usage)|shutil\.disk_usage",
    DIRECTORY: r"os\.getcwd|pathlib\.Path\.cwd",
    RANDOM: r"(.*\.)?(random\.\w+|secrets\.\w+|uuid[14]|urandom)",
    FILE: r"(.*\.)?(open|read_text|read_bytes|listdir|scandir|iterdir|r?glob)|os\.walk",
    "a command's output": r"subprocess\.\w+|os\.popen|asyncio\.create_subprocess_\w+",
    SERVER: r"(requests|httpx)\.(get|post)|(.*\.)?(urlopen|list_tools)",
    DATABASE: r"(.*\.)?(fetchall|fetchone|find_one)"
    r"|redis\..*\(\)\.(h?get|hgetall|lrange|smembers)",
    INPUT: r"input|streamlit\.(sidebar\.)?"
    r"(selectbox|multiselect|radio|toggle|checkbox|slider|text_input|text_area)",
}
#: Arguments that tell what any call fetches, as where a project speaks MCP by hand.
_ASKED_FOR = {"tools/list": SERVER}
_PATTERNS = {what: re.compile(pattern) for what, pattern in _SOURCES.items()}
_QUERY_WORDS = ("query", "objects", "scalars")
#: A library's look-ups by meaning. Each part of what they find depends on what was asked.
SEARCHES = re.compile(r"a?(\w+_)?(query|search|retrieve|recall)(_\w+)?")
_PACKAGE_FILES = ("__file__", "files", "resource_filename", "resources")


def volatile_source(graph: Graph, call: Node) -> str | None:
    if not isinstance(call, Call):
        return None
    for word in map(string_of, (*call.positional, *call.keywords.values())):
        if word in _ASKED_FOR:
            return _ASKED_FOR[word]
    # A wrapper's `self.session.list_tools()` is only guessed to be its own method.
    own = [
        k for k in graph.callees(call) if k.grade < Grade.GUESSED or k.function is not call.scope
    ]
    is_entered = isinstance(call.parent, WithItem)  # `with path.open() as file`
    if own or (call.name in BUILTIN_METHODS and call.callee not in graph.held and not is_entered):
        return None
    runner = RUNNERS.get(call.name)
    run = (runner and call.argument(runner.position)) or call.callee
    names = [*graph.library_names(run), *([f".{run.name}"] if isinstance(run, Attribute) else [])]
    if "time.strftime" in names and len(call.arguments) == 1:
        return CLOCK
    query = (string_of(call.argument(0)) or "").lstrip().lower()
    if (call.name in ("execute", "fetch") and query.startswith("select")) or _lists_rows(call):
        return DATABASE
    if names == ["next"] and any(last_name(n) in ("cycle", "count") for n in _behind(graph, call)):
        return "an iterator"
    for what, pattern in _PATTERNS.items():
        if any(map(pattern.fullmatch, names)):
            return None if what == FILE and _ships_with_code(graph, call) else what
    return None


def _lists_rows(call: Call) -> bool:
    """`session.query(Note).all()`, `Note.objects.filter(...)`"""
    is_listing = call.name in ("all", "filter")
    return is_listing and any(last_name(each) in _QUERY_WORDS for each in call.callee.walk())


def _ships_with_code(graph: Graph, read: Call) -> bool:
    """A file found beside the source is part of the program, and does not change as it runs."""
    sources = (node for node in _behind(graph, read) if isinstance(node, (Name, Call)))
    return any(node.name in _PACKAGE_FILES for node in sources)


def _behind(graph: Graph, call: Call) -> list[Node]:
    starts = [State(each) for each in (call.receiver, call.argument(0)) if each]
    trace = backward(
        graph,
        starts,
        Rules(budget=NEARBY // 5, inside=True, derived=True, by_value=True, step=_plainly),
    )
    return [state.cell for state in trace.states if isinstance(state.cell, Node)]


def _plainly(state: State, edge: Edge, following: State) -> State | None:
    """Keys are dropped: any part of a path may be what ties it to the package."""
    return following._replace(path=()) if state.is_read else None
