"""Programs that look up what a model takes. Each is silent when right and reported when wrong.

`NEW` is what the table says of the current model. The names are plain on purpose, so that the
silence comes from evaluation and not from a word such as "supports".
"""

from textwrap import dedent

import pytest

from tests.request_source import program, rejected

PRELUDE = """
import os, re, fnmatch, functools, enum, dataclasses
from dataclasses import dataclass, field
from typing import NamedTuple

@dataclass(frozen=True)
class Row:
    free: bool = False
    key: str = ""
"""
SEND = """
def send(name):
    request = {"model": name, "max_tokens": 4096, "messages": HI}
    if TEST:
        request["thinking"] = {"type": "adaptive"}
    else:
        request["thinking"] = {"type": "enabled", "budget_tokens": 2048}
    return client.messages.create(**request)

send("claude-haiku-4-5")
send(os.getenv("NAME", "claude-opus-5-5"))
"""
BY_ID = 'T = {"claude-haiku-4-5": Row(False), "claude-opus-5-5": Row(NEW)}\n'
BY_PART = 'T = {"haiku": Row(False), "opus-5": Row(NEW)}\n'
ROWS = 'T = [Row(False, "claude-haiku-4-5"), Row(NEW, "claude-opus-5-5")]\n'
VERSION = """
    def version(text):
        found = re.search(r"-(\\d+)-(\\d+)", text)
        return (int(found.group(1)), int(found.group(2))) if found else (0, 0)
"""
LOOKUPS = {
    "index": (BY_ID, "T[name].free"),
    "get": (BY_ID, "T.get(name, Row()).free"),
    "get or": (BY_ID, "(T.get(name) or Row()).free"),
    "getattr": (BY_ID, 'getattr(T.get(name), "free", False)'),
    "in and index": (BY_ID, "name in T and T[name].free"),
    "dicts": (
        'T = {"claude-haiku-4-5": {}, "claude-opus-5-5": {"free": NEW}}',
        'T.get(name, {}).get("free")',
    ),
    "first match": (
        """
        T = [("opus-5", Row(NEW)), ("claude", Row(False))]
        def find(text):
            text = text.lower().replace(".", "-")
            for part, row in T:
                if part in text:
                    return row
            return Row(True)
        """,
        "find(name).free",
    ),
    "loop over items": (
        BY_PART
        + dedent("""
        def find(text):
            for part, row in T.items():
                if part in text:
                    return row
            raise KeyError(text)
        """),
        "find(name).free",
    ),
    "loop with break": (
        BY_PART
        + dedent("""
        def find(text):
            found = Row()
            for part in T:
                if part in text:
                    found = T[part]
                    break
            return found
        """),
        "find(name).free",
    ),
    "loop with continue": (
        ROWS
        + dedent("""
        def find(text):
            for row in T:
                if row.key != text:
                    continue
                return row
        """),
        "find(name).free",
    ),
    "longest first": (
        BY_PART
        + dedent("""
        def find(text):
            for part in sorted(T, key=len, reverse=True):
                if part in text:
                    return T[part]
            return Row()
        """),
        "find(name).free",
    ),
    "next": (BY_PART, "next((v for k, v in T.items() if k in name), Row()).free"),
    "next row": (ROWS, "next(row for row in T if row.key == name).free"),
    "any row": (ROWS, "any(row.free for row in T if row.key == name)"),
    "any value": (
        'T = {1: Row(False, "haiku"), 2: Row(NEW, "opus")}',
        "any(row.free and row.key in name for row in T.values())",
    ),
    "indexed rows": (ROWS + "BY = {row.key: row for row in T}", "BY[name].free"),
    "derived set": (ROWS + "FREE = {row.key for row in T if row.free}", "name in FREE"),
    "union": (
        'A = frozenset({"x"})\nB = A | {"claude-opus-5-5" if NEW else "y"}',
        "name in B",
    ),
    "joined tuples": (
        'A = ("x",)\nB = A + ("claude-opus" if NEW else "y",)',
        "name.startswith(B)",
    ),
    "hand-written constructor": (
        """
        class Own:
            def __init__(self, free=False):
                self.free = free
        T = {"claude-haiku-4-5": Own(), "claude-opus-5-5": Own(free=NEW)}
        """,
        "T[name].free",
    ),
    "method": (
        """
        class Own(NamedTuple):
            level: int
            def free(self):
                return self.level > 1
        T = {"claude-haiku-4-5": Own(1), "claude-opus-5-5": Own(2 if NEW else 1)}
        """,
        "T[name].free()",
    ),
    "property": (
        """
        @dataclass
        class Own:
            kinds: tuple = ()
            @property
            def free(self):
                return "a" in self.kinds
        T = {"claude-haiku-4-5": Own(), "claude-opus-5-5": Own(("a",) if NEW else ("b",))}
        """,
        "T[name].free",
    ),
    "built by a function": (
        """
        def find(text):
            if "opus" in text:
                return Row(free=NEW)
            return Row()
        """,
        "find(name).free",
    ),
    "computed field": (
        'def find(text):\n    return Row(free=NEW and "opus" in text)',
        "find(name).free",
    ),
    "class method": (
        """
        @dataclass
        class Own:
            free: bool
            @classmethod
            def of(cls, text):
                return cls(NEW) if "opus" in text else cls(False)
        """,
        "Own.of(name).free",
    ),
    "replace": (
        'B = Row()\nT = {"claude-opus-5-5": dataclasses.replace(B, free=NEW)}',
        "T.get(name, B).free",
    ),
    "subclasses": (
        """
        class Old:
            def free(self):
                return False
        class Young(Old):
            def free(self):
                return NEW
        T = {"claude-haiku-4-5": Old(), "claude-opus-5-5": Young()}
        """,
        "T[name].free()",
    ),
    "enum": (
        """
        class Kind(enum.Enum):
            A = enum.auto()
            B = enum.auto()
        def find(text):
            return Kind.A if NEW and "opus" in text else Kind.B
        """,
        "find(name) is Kind.A",
    ),
    "cached": (
        BY_ID + "@functools.lru_cache\ndef find(text):\n    return T[text]",
        "find(name).free",
    ),
    "try": (
        BY_ID
        + dedent("""
        def find(text):
            try:
                return T[text]
            except KeyError:
                return Row()
        """),
        "find(name).free",
    ),
    "version": (VERSION, "version(name) >= ((4, 6) if NEW else (6, 0))"),
    "version by map": (
        "def version(text):\n    return tuple(map(int, text.split('-')[2:4]))",
        "version(name) >= ((4, 6) if NEW else (6, 0))",
    ),
    "version by comprehension": (
        "def version(text):\n    return [int(p) for p in text.split('-') if p.isdigit()]",
        "version(name)[0] >= (5 if NEW else 6)",
    ),
    "substitution": (
        BY_ID,
        'T[re.sub(r"-\\d{8}$", "", name)].free',
    ),
    "glob": ("", 'fnmatch.fnmatch(name, "*opus*" if NEW else "*x*")'),
    "compiled patterns": (
        'T = [(re.compile("opus"), NEW), (re.compile("haiku"), False)]',
        "any(free for pattern, free in T if pattern.search(name))",
    ),
}
#: Not worked out, so silent either way.
OUT_OF_REACH = {
    "registered": (
        """
        T = {}
        def register(key, **options):
            T[key] = Row(**options)
        register("claude-haiku-4-5")
        register("claude-opus-5-5", free=NEW)
        """,
        "T[name].free",
    ),
    "registered rows": (
        """
        T = []
        def register(row):
            T.append(row)
        register(Row(False, "haiku"))
        register(Row(NEW, "opus"))
        def find(text):
            for row in T:
                if row.key in text:
                    return row
            return Row()
        """,
        "find(name).free",
    ),
    "best match": (
        BY_PART + "def find(text):\n    return T[max((k for k in T if k in text), key=len)]",
        "find(name).free",
    ),
    "filtered list": (
        ROWS + "def find(text):\n    return list(filter(lambda r: r.key == text, T))[0]",
        "find(name).free",
    ),
    "recursive": (
        BY_PART
        + dedent("""
        def find(text):
            return T["opus-5"] if text.startswith("opus") else find(text[1:]) if text else Row()
        """),
        "find(name).free",
    ),
    "from a file": (
        """
        import json
        T = {key: Row(**row) for key, row in json.load(open("rows.json")).items()}
        """,
        "T.get(name, Row()).free",
    ),
    "from a library": (
        "import rows\ndef find(text):\n    return Row(free=rows.load().about(text).free)",
        "find(name).free",
    ),
    "while": (
        BY_ID
        + dedent("""
        def find(text):
            while text not in T:
                text = text.rpartition("-")[0]
            return T[text]
        """),
        "find(name).free",
    ),
}


def source(lookup, new):
    table, test = lookup
    return program(PRELUDE + (dedent(table) + SEND.replace("TEST", test)).replace("NEW", str(new)))


@pytest.mark.parametrize("kind", LOOKUPS | OUT_OF_REACH)
def test_a_right_table_is_silent(kind):
    assert rejected(source((LOOKUPS | OUT_OF_REACH)[kind], True)) == []


@pytest.mark.parametrize("kind", LOOKUPS)
def test_a_wrong_table_is_reported(kind):
    assert rejected(source(LOOKUPS[kind], False)) == ["THK301"]
