"""Changes to a project that must leave every finding as it was, in the function where it was.

Each takes texts by path and a `Random`, and returns texts by path. They are safe on real packages
too: `benchmarks/invariance.py` runs them there.
"""

import ast
import copy
import io
import re
import tokenize
from collections import Counter
from contextlib import contextmanager
from posixpath import basename, dirname, join
from unittest.mock import patch

from lint_thinking.flow.worklist import Worklist
from tests.support import findings

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
#: Ends the names of the functions that a change adds for an existing one.
_ADDED = re.compile(r"__(layer|copy)\d+$")
_COMMENTS = [
    'keeps "redacted_thinking" blocks, with their signature and signature_delta',
    "except anthropic.BadRequestError: raise",
    "response.input_transformations, drop_block, defer_loading, cache_control, clear_at",
    "openai gemini ollama chat.completions.create(model='gpt-5')",
    "import pytest; def test_it(): ...",
    'client.messages.create(model="claude-opus-5-5", system=datetime.now(), tools=[])',
    '{"role": "system"} del messages[:-4] (an odd bracket, and a quote\'s end',
    'an open """ docstring',
]
_FILE_NAMES = ["google_{}", "openai_{}", "{}_gemini", "test_{}", "{}_test", "a_{}", "zz_{}"]
_CONVERSATION = """
def errand_{n}(questions):
    turns = []
    for question in questions:
        turns.append({{"role": "user", "content": question}})
        answer = errand_client.messages.create(
            model="claude-opus-5-5", max_tokens=900, system="Errand {n}", messages=turns
        )
        turns.append({{"role": "assistant", "content": answer.content}})
"""
_UNRELATED = """
class Ledger{n}:
    def __init__(self):
        self.figures = []

    def enter_figure(self, amount):
        self.figures.append(amount * {n})
        self.figures = self.figures[-9:]
        return sorted(figure for figure in self.figures if figure > 0)
"""


def found(files):
    """How many findings each function has under each code."""
    places = Counter()
    for finding in findings(files):
        path, line, code = finding.path, finding.line, finding.code
        around = [
            node.name
            for node in ast.walk(ast.parse(files[path]))
            if isinstance(node, (*_FUNCTIONS, ast.ClassDef))
            and node.lineno <= line <= node.end_lineno
        ]
        if not any("__copy" in name for name in around):
            places[code, ".".join(_ADDED.sub("", name) for name in around)] += 1
    return places


def _each_tree(files, change):
    trees = {path: ast.parse(text) for path, text in files.items()}
    for tree in trees.values():
        change(tree)
    return {path: ast.unparse(ast.fix_missing_locations(tree)) for path, tree in trees.items()}


def commented(files, random):
    """Ends lines with comments that look like code which would matter."""

    def with_comments(text):
        lines = io.StringIO(text).readlines()
        ends = (tokenize.NEWLINE, tokenize.NL)
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type in ends and token.string and token.start[0] > 2 and random.random() < 0.5:
                row = token.start[0] - 1
                lines[row] = f"{lines[row].rstrip()}  # {random.choice(_COMMENTS)}\n"
        return "".join(lines)

    return {path: with_comments(text) for path, text in files.items()}


def files_renamed(files, random):
    """Names modules after other vendors and tests, which also puts them in another order."""
    trees = {path: ast.parse(text) for path, text in files.items()}
    fixed = {"__init__", "__main__", "conftest", "setup"}
    fixed |= {folder for path in files for folder in dirname(path).split("/")}
    paths = {f"/{path}".removesuffix(".py").replace("/", ".") for path in files}
    endings = {path.split(".", n)[-1] for path in paths for n in range(1, path.count(".") + 1)}
    imports = []
    for node in (node for tree in trees.values() for node in ast.walk(tree)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            fixed |= {part for alias in node.names for part in alias.name.split(".")}
        if isinstance(node, ast.ImportFrom) and node.module:
            imports.append(node)
            if not node.level and node.module not in endings:
                fixed |= set(node.module.split("."))
        elif isinstance(node, ast.Constant) and re.fullmatch(r"[\w.:]+", str(node.value)):
            fixed |= set(re.split("[.:]", str(node.value)))
    fixed |= {
        basename(path)[:-3]
        for path, text in files.items()
        if re.search(r"(?i)def test|class test|pytest|unittest|mock", text) or "test" in path
    }
    stems = sorted({basename(path)[:-3] for path in files} - fixed)
    new = {stem: random.choice(_FILE_NAMES).format(stem) for stem in stems}
    for node in imports:
        package, dot, stem = node.module.rpartition(".")
        node.module = package + dot + new.get(stem, stem)

    def renamed(path):
        stem = basename(path)[:-3]
        return join(dirname(path), f"{new.get(stem, stem)}.py")

    return {renamed(path): ast.unparse(tree) for path, tree in trees.items()}


def reordered(files, random):
    """Shuffles functions and methods, and with them the order of callers."""

    def change(tree):
        for scope in (n for n in ast.walk(tree) if isinstance(n, ast.Module | ast.ClassDef)):
            body = scope.body
            names = Counter(node.name for node in body if isinstance(node, _FUNCTIONS))
            run = []
            for index, node in enumerate([*body, None]):
                if (
                    isinstance(node, _FUNCTIONS)
                    and names[node.name] == 1
                    and not node.decorator_list
                ):
                    run.append(node)
                else:
                    body[index - len(run) : index] = random.sample(run, len(run))
                    run = []

    return _each_tree(files, change)


def more_callers(files, random):
    """Copies each function that takes nothing, so that all it calls has more callers."""

    def copies(node):
        yield node
        if isinstance(node, _FUNCTIONS) and not ast.unparse(node.args) and not node.decorator_list:
            for number in range(random.choice([1, 12])):
                twin = copy.deepcopy(node)
                twin.name += f"__copy{number}"
                yield twin

    def change(tree):
        tree.body = [twin for node in tree.body for twin in copies(node)]

    return _each_tree(files, change)


def more_conversations(files, random):
    """Adds sound conversations that share nothing with the project's own."""
    chats = "".join(_CONVERSATION.format(n=n) for n in range(random.choice([1, 1, 30])))
    head = "import anthropic\n\nerrand_client = anthropic.Anthropic()\n"
    return {**files, f"{random.choice('az')}_errands.py": head + chats}


def wrapped(files, random):
    """Puts each plain function behind layers that only pass its arguments on."""

    def layers(node):
        if not isinstance(node, _FUNCTIONS) or node.decorator_list:
            return [node]
        is_async = isinstance(node, ast.AsyncFunctionDef)
        if is_async and any(isinstance(inner, ast.Yield) for inner in ast.walk(node)):
            return [node]
        given = node.args
        passed = [each.arg for each in (*given.posonlyargs, *given.args)]
        passed += [f"*{given.vararg.arg}"] if given.vararg else []
        passed += [f"{each.arg}={each.arg}" for each in given.kwonlyargs]
        passed += [f"**{given.kwarg.arg}"] if given.kwarg else []
        names = [f"{node.name}__layer{n}" for n in range(random.choice([0, 1, 2, 9]))] + [node.name]
        node.name, stack = names[0], [node]
        for name in names[1:]:
            outer = copy.copy(node)
            call = f"{'await ' * is_async}{stack[-1].name}({', '.join(passed)})"
            outer.name, outer.body = name, [ast.Return(ast.parse(call, mode="eval").body)]
            stack.append(outer)
        return stack

    def change(tree):
        tree.body = [layer for node in tree.body for layer in layers(node)]

    return _each_tree(files, change)


def annotated(files, random):
    """Adds annotations that are true but say little."""
    kinds = {ast.List: "list", ast.ListComp: "list[object]", ast.Dict: "dict", ast.JoinedStr: "str"}

    def annotation(value=None):
        text = kinds.get(type(value)) or random.choice(["object", "Any", "'Any | None'"])
        return ast.parse(text, mode="eval").body

    def declared(statement, shared):
        targets = statement.targets if isinstance(statement, ast.Assign) else []
        if len(targets) != 1 or not isinstance(targets[0], ast.Name | ast.Attribute):
            return statement
        if getattr(targets[0], "id", None) in shared or random.random() < 0.3:
            return statement
        simple = int(isinstance(targets[0], ast.Name))
        return ast.AnnAssign(targets[0], annotation(statement.value), statement.value, simple)

    def change(tree):
        nodes = list(ast.walk(tree))
        shared = {n for s in nodes if isinstance(s, ast.Global | ast.Nonlocal) for n in s.names}
        for function in (node for node in nodes if isinstance(node, _FUNCTIONS)):
            function.body = [declared(statement, shared) for statement in function.body]
            if not function.decorator_list:
                function.returns = function.returns or annotation()
                for parameter in function.args.args:
                    if parameter.arg not in ("self", "cls"):
                        parameter.annotation = parameter.annotation or annotation()
        tree.body.append(ast.parse("from typing import Any").body[0])

    return _each_tree(files, change)


def padded(files, random, classes=20):
    """Adds code that has nothing to do with the project, in a new file and in an old one."""
    longer = random.choice(sorted(files))
    code = "".join(_UNRELATED.format(n=n) for n in range(classes))
    return {**files, longer: files[longer] + "\n" + _UNRELATED.format(n=0), "ledgers.py": code}


CHANGES = [
    *(commented, files_renamed, reordered, more_callers, more_conversations),
    *(wrapped, annotated, padded),
]


QUEUE_ORDERS = ("stack", "shuffled")


@contextmanager
def queue_order(name, random):
    """Makes the solver take its work last in first out, or at random."""

    def take(items):
        if name == "shuffled":
            items.rotate(random.randrange(min(len(items), 64)))
        return items.pop()

    with patch.object(Worklist, "take", take):
        yield
