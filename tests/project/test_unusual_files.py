import pytest

from lint_thinking.syntax.limits import MAX_BRACKETS, MAX_BYTES, MAX_CHAIN, MAX_INDENTS, too_deep
from tests.samples import ACROSS_FILES, CLEAN, ERROR, request
from tests.support import codes

CHAINS = {
    "strings": lambda n: "x = (\n" + '    "a"\n' * n + ")",
    "elifs": lambda n: "if a:\n    x = 1\n" + "elif a:\n    pass\n" * n,
    "sum": lambda n: "x = " + " + ".join(["a.b(c)"] * n),
    "attributes": lambda n: "x = a" + ".b" * n,
    "calls": lambda n: "x = a" + "()" * n,
    "nots": lambda n: "x = " + "not " * n + "a",
    "lambdas": lambda n: "x = " + "lambda a, b: " * n + "1",
    "conditionals": lambda n: "x = " + "a if b else " * n + "c",
}
BRACKETS = {
    "parentheses": lambda n: "x = " + "(" * n + "a" + ")" * n,
    "lists": lambda n: "x = " + "[" * n + "a" + "]" * n,
    "arguments": lambda n: "x = " + "f(" * n + "a" + ")" * n,
    "f-string": lambda n: 'x = f"{' + "(" * n + "a" + ")" * n + '}"',
}


def indented(levels):
    return "".join(" " * level + "if a:\n" for level in range(levels)) + " " * levels + "x = 1"


def test_the_deepest_code_within_the_limits_is_analysed():
    shapes = [shape(MAX_CHAIN - 5) for shape in CHAINS.values()]
    shapes += [shape(MAX_BRACKETS - 2) for shape in BRACKETS.values()]
    for shape in [*shapes, indented(MAX_INDENTS)]:
        source = f"{shape}\n" + request("temperature=0.2, system=x,")
        assert codes(source) == ["THK306"], shape[:40]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_past_a_limit_the_file_is_refused_and_the_rest_is_checked(workspace, jobs):
    limits = {}
    for shapes, size, limit in ((CHAINS, 50_000, "2,500"), (BRACKETS, 5_000, "200 nested")):
        workspace.write({f"{name}.py": CLEAN + shape(size) for name, shape in shapes.items()})
        limits |= {f"{name}.py": limit for name in shapes}
    workspace.write({"deep.py": CLEAN + indented(150), "big.py": CLEAN + "#" * MAX_BYTES})
    limits |= {"deep.py": "99 levels", "big.py": "4 MB"}
    workspace.write({"z.py": ERROR})
    *refused, other = workspace.command("--format=json", "--no-cache", "--jobs", jobs).json
    assert other["code"] == "THK306"
    assert [finding["path"] for finding in refused] == sorted(limits)
    for finding in refused:
        assert f"over the limit of {limits[finding['path']]}" in finding["message"]


def test_sums_inside_sums_count_together():
    assert too_deep("x = " + "(" * 100 + "a" + ("+a" * 2000 + ")") * 100)


def test_a_refusal_is_on_the_line_at_fault():
    assert too_deep('"""\n\n"""\n# (\n\nx = ' + "(" * 300).line == 6


@pytest.mark.parametrize(
    "source",
    [
        "x = [" + "a.b + 1, " * 9000 + "]",
        "x = {" + "'a': lambda a, b: 1, " * 9000 + "}",
        "x = '" + "(+" * 9000 + "'",
        "x = f'" + "{a} :( " * 9000 + "'",
        "# " + "(" * 9000,
        "if a:\n    pass\nelif b:\n    pass\n" * 9000,
        "x = a + b\n" * 9000,
    ],
    ids=range(7),
)
def test_long_flat_code_is_within_the_limits(source):
    assert too_deep(source) is None


def test_a_huge_file_that_cannot_matter_is_left_alone(workspace):
    assert workspace.write({"table.py": "x = 1\n" * MAX_BYTES}).found() == []


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("# a header", "# -*- coding: cp1252 -*-").encode("cp1252"),
        lambda text: text.replace("# a header", "\f").encode(),
        lambda text: text.rstrip().encode(),
    ],
    ids=["bom", "crlf", "cr", "coding line", "form feed", "no last line end"],
)
def test_the_way_a_file_is_saved_changes_nothing(workspace, saved):
    text = "# a header\n" + request('system="déjà vu", temperature=0.2,')
    expected = workspace.write({"app.py": text}).findings()
    assert len(expected) == 1
    assert workspace.write({"app.py": saved(text)}).findings() == expected


def test_columns_count_characters_and_a_tab_is_one(workspace):
    text = request('system="日本語 🙂 é", temperature=0.2,').replace("    ", "\t")
    (finding,) = workspace.write({"app.py": text}).findings()
    line = text.split("\n")[finding["line"] - 1]
    assert line[finding["column"] - 1 : finding["end_column"] - 1] in ("0.2", "temperature=0.2")


def test_names_and_paths_in_other_scripts(workspace):
    files = {f"мой проект/{name}": text for name, text in ACROSS_FILES.items()}
    workspace.write({name: text.replace("MODEL", "模型") for name, text in files.items()})
    assert workspace.command().out.startswith("мой проект/app.py:5:")
    assert "THK306" in workspace.command(env={"PYTHONIOENCODING": "ascii"}).out


def test_import_cycles_and_recursion():
    files = {
        "a.py": "from b import MODEL, pick\n" + request("temperature=0.2,", "pick(level)"),
        "b.py": "from a import MODEL\n"
        'def pick(n):\n    return pick(n - 1) if n else "claude-opus-5-5"\n',
    }
    assert codes(files) == ["THK306"]


@pytest.mark.parametrize("strings", ['t"a {x}" t"b"', "(rt'a'\n  T'''b''' TR'{x}')"])
def test_adjacent_t_strings_are_read(workspace, strings):
    assert workspace.write({"a.py": f"{ERROR}note = {strings}\n"}).found() == ["a.py THK306"]
