"""Data flows one way: a package imports only from the ones before it."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

from tests.workspace import REPOSITORY

PACKAGE = REPOSITORY / "lint_thinking"
ORDER = [
    *("findings", "settings", "api", "facts", "syntax", "flow", "map", "domains", "analysis"),
    *("checks", "recorded", "project", "report", "engine", "library", "cli", "flake8_plugin"),
    *("recorder", "__init__", "__main__"),
]
#: Stricter than the order: checks read only facts, and the graph knows nothing of Claude.
ONLY = {
    "checks": {"findings", "api", "facts"},
    "syntax": {"findings"},
    "recorder": set(),
    "flow": {"findings", "syntax"},
}
ANALYSIS = ("flow", "map", "domains", "analysis")


def imports():
    """Each file, its package, and the dotted names that it imports, at any depth."""
    for file in sorted(PACKAGE.rglob("*.py")):
        package = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((file, package, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                yield from ((file, package, f"{node.module}.{a.name}") for a in node.names)


def test_imports_go_one_way():
    wrong = []
    for file, package, name in imports():
        allowed = {package, "__version__", *ONLY.get(package, ORDER[: ORDER.index(package)])}
        if name.startswith("lint_thinking.") and name.split(".")[1] not in allowed:
            wrong.append(f"{file.relative_to(PACKAGE)} imports {name}")
    assert wrong == []


def test_only_the_syntax_package_imports_libcst():
    assert {package for _, package, name in imports() if name.startswith("libcst")} == {"syntax"}


def test_the_analysis_has_no_import_cycle():
    """Late imports and those for type checking count too, as does a package's `__init__.py`."""
    files = {
        ".".join(f.relative_to(REPOSITORY).with_suffix("").parts): f for f in PACKAGE.rglob("*.py")
    }
    files = {name.removesuffix(".__init__"): file for name, file in files.items()}
    needs = TopologicalSorter()
    for file, package, name in imports():
        target = files.get(name) or files.get(name.rpartition(".")[0])
        if package in ANALYSIS and target:
            entered = [each / "__init__.py" for each in target.parents if each not in file.parents]
            needs.add(file, target, *entered)
    assert len(list(needs.static_order())) > len(ANALYSIS)


#: They quote code in a message, or write a fix.
QUOTING = {"quoting.py", "spans.py", "editors.py", "fixes.py", "tool_fixes.py"}
#: They choose files and look names up, from tokens without comments.
SCANNING = {"selection.py", "relevance.py", "names.py"}


def analysis_files():
    files = (f for name in (*ANALYSIS, "checks") for f in (PACKAGE / name).rglob("*.py"))
    return [(file, ast.parse(file.read_bytes())) for file in (*files, PACKAGE / "analysis.py")]


def test_no_decision_reads_source_text():
    readers = {
        file.name
        for file, module in analysis_files()
        for node in ast.walk(module)
        if isinstance(node, ast.Attribute) and node.attr in ("text", "comments", "start", "end")
        if not (isinstance(node.value, ast.Name) and node.value.id == "match")
    }
    assert readers == QUOTING
    scanners = {
        file.name
        for file, package, name in imports()
        if package in ANALYSIS and name.startswith("lint_thinking.syntax.scanning")
    }
    assert scanners == SCANNING


def test_a_class_name_means_one_thing():
    modules = (ast.parse(file.read_bytes()) for file in PACKAGE.rglob("*.py"))
    classes = (node for module in modules for node in module.body)
    names = Counter(node.name for node in classes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_a_check_names_the_file_that_finds_its_facts():
    """Rules on one request's fields hold all of their logic themselves."""
    for check in (PACKAGE / "checks").glob("thk[124]*.py"):
        text = ast.get_docstring(ast.parse(check.read_bytes())) or ""
        named = re.findall(r"`(\S+\.py)`", text)
        assert named or check.name.startswith("thk401"), check.name
        assert all((PACKAGE / name).is_file() for name in named), check.name
