"""Settings classes, presets and builders. Each is silent as written, and has one fault to add."""

from textwrap import dedent

import pytest

from tests.request_source import program, rejected

PRELUDE = """
import os, enum, dataclasses, contextlib
from dataclasses import dataclass, field, asdict
from pydantic import BaseModel, Field
OLD, NEW = "claude-haiku-4-5", "claude-opus-5-5"
create, stream = client.messages.create, client.messages.stream
MANUAL = {"type": "enabled", "budget_tokens": 2048}
"""
#: The program, the text that is right, the text that is wrong, and the rule that it breaks.
BUILDERS = {
    "presets": (
        """
        @dataclass
        class Preset:
            name: str
            heat: float | None = None
        PRESETS = {"a": Preset(OLD, heat=0.2), "b": Preset(NEW)}
        def ask(key):
            preset = PRESETS[key]
            extra = {} if preset.heat is None else {"temperature": preset.heat}
            create(model=preset.name, max_tokens=9, messages=HI, **extra)
        """,
        "Preset(NEW)", "Preset(NEW, 0.2)", "THK306",
    ),
    "two agents": (
        """
        class Agent:
            def __init__(self, name, thinking=None):
                self.name, self.thinking = name, thinking
            def ask(self):
                extra = {"thinking": self.thinking} if self.thinking else {}
                create(model=self.name, max_tokens=4096, messages=HI, **extra)
        Agent(OLD, MANUAL).ask()
        Agent(NEW).ask()
        """,
        "Agent(NEW)", "Agent(NEW, MANUAL)", "THK301",
    ),
    "subclasses that call super": (
        """
        class Base:
            def __init__(self, name, limit):
                self.name, self.limit = name, limit
            def ask(self):
                stream(model=self.name, max_tokens=self.limit, messages=HI)
        class Small(Base):
            def __init__(self):
                super().__init__(OLD, 64_000)
        class Large(Base):
            def __init__(self):
                super().__init__(NEW, 128_000)
        """,
        "64_000", "100_000", "THK309",
    ),
    "a hook that subclasses fill": (
        """
        class Base:
            name = NEW
            def extra(self):
                return {}
            def ask(self):
                create(model=self.name, max_tokens=4096, messages=HI, **self.extra())
        class Cheap(Base):
            name = OLD
            def extra(self):
                return {"thinking": MANUAL}
        """,
        "name = OLD", "pass", "THK301",
    ),
    "fields removed by a loop": (
        """
        def ask(name=NEW):
            request = dict(model=name, max_tokens=9, messages=HI, temperature=0.2, top_k=5)
            if "opus" in name:
                for key in ("temperature", "top_k"):
                    request.pop(key, None)
            create(**request)
        """,
        '"temperature", "top_k"', '"top_p", "top_k"', "THK306",
    ),
    "fields removed by a table": (
        """
        BANNED = {NEW: {"temperature"}}
        def ask(name=NEW):
            request = dict(model=name, max_tokens=9, messages=HI, temperature=0.2)
            request = {k: v for k, v in request.items() if k not in BANNED.get(name, ())}
            create(**request)
        """,
        '{"temperature"}', '{"top_k"}', "THK306",
    ),
    "a sanitiser that reads the request": (
        """
        def clean(request):
            if request["model"].startswith("claude-opus"):
                del request["temperature"]
            return request
        create(**clean(dict(model=NEW, max_tokens=9, messages=HI, temperature=0)))
        """,
        '"claude-opus"', '"claude-sonnet"', "THK306",
    ),
    "fields copied by name": (
        """
        @dataclass
        class Options:
            temperature: float | None = None
            top_p: float | None = None
        def ask(options=Options()):
            request = dict(model=NEW, max_tokens=9, messages=HI)
            for key in ("temperature", "top_p"):
                value = getattr(options, key)
                if value is not None:
                    request[key] = value
            create(**request)
        ask(Options())
        """,
        "ask(Options())", "ask(Options(temperature=0.2))", "THK306",
    ),
    "a dumped dataclass": (
        """
        @dataclass
        class Options:
            model: str = NEW
            max_tokens: int = 9
            temperature: float | None = None
        given = {k: v for k, v in asdict(Options()).items() if v is not None}
        create(messages=HI, **given)
        """,
        "| None = None", "= 0.2", "THK306",
    ),
    "settled after construction": (
        """
        @dataclass
        class Options:
            name: str = NEW
            heat: float | None = 0.2
            def __post_init__(self):
                if "opus" in self.name:
                    self.heat = None
        options = Options()
        create(model=options.name, max_tokens=9, messages=HI, temperature=options.heat)
        """,
        '"opus"', '"sonnet"', "THK306",
    ),
    "a validator": (
        """
        from pydantic import model_validator
        class Options(BaseModel):
            name: str = NEW
            heat: float | None = 0.2
            @model_validator(mode="after")
            def settle(self):
                if "opus" in self.name:
                    self.heat = None
                return self
        options = Options()
        create(model=options.name, max_tokens=9, messages=HI, temperature=options.heat)
        """,
        '"opus"', '"sonnet"', "THK306",
    ),
    "a flag worked out once": (
        """
        class Chat:
            def __init__(self, name=None):
                self.name = name or os.getenv("NAME", NEW)
                self.free = self.name.startswith(("claude-opus", "claude-fable"))
            def ask(self):
                thinking = {"type": "adaptive"} if self.free else MANUAL
                create(model=self.name, max_tokens=4096, messages=HI, thinking=thinking)
        """,
        '"claude-opus", ', '"claude-sonnet", ', "THK301",
    ),
    "a test on the name before its prefix is cut": (
        """
        def ask(spec="anthropic/" + NEW):
            extra = {} if "opus" in spec else {"temperature": 0}
            create(model=spec.split("/")[-1], max_tokens=9, messages=HI, **extra)
        """,
        '"opus"', '"sonnet"', "THK306",
    ),
    "aliases": (
        """
        IDS = {"fast": OLD, "smart": NEW}
        def ask(alias):
            extra = {"thinking": MANUAL} if alias in ("fast", "tiny") else {}
            create(model=IDS[alias], max_tokens=4096, messages=HI, **extra)
        """,
        '"tiny"', '"smart"', "THK301",
    ),
    "aliases tested by their start": (
        """
        IDS = {"fast": OLD, "smart": NEW}
        def ask(alias):
            extra = {"thinking": MANUAL} if alias.startswith("fa") else {}
            create(model=IDS[alias], max_tokens=4096, messages=HI, **extra)
        """,
        'alias.startswith("fa")', "True", "THK301",
    ),
    "a budget by level": (
        """
        BUDGETS = {"low": 1024, "high": 16_000}
        def ask(level, limit=4096):
            budget = BUDGETS.get(level, 2048)
            thinking = {"type": "enabled", "budget_tokens": budget}
            limit = max(limit, budget + 1)
            stream(model=OLD, max_tokens=limit, messages=HI, thinking=thinking)
        """,
        "max(limit, budget + 1)", "limit", "THK304",
    ),
    "a ceiling by model": (
        """
        CEILINGS = [("haiku", 64_000), ("opus", 128_000)]
        def ceiling(name):
            for part, most in CEILINGS:
                if part in name:
                    return most
            return 4096
        for name in (OLD, NEW):
            stream(model=name, max_tokens=min(100_000, ceiling(name)), messages=HI)
        """,
        "64_000", "80_000", "THK309",
    ),
    "a retry without the field": (
        """
        def ask():
            request = dict(model=NEW, max_tokens=9, messages=HI, temperature=0.2)
            try:
                return create(**request)
            except anthropic.BadRequestError as error:
                if "temperature" not in str(error):
                    raise
                request.pop("temperature")
                return create(**request)
        """,
        'request.pop("temperature")', "pass", "THK306",
    ),
    "a chain of setters": (
        """
        class Builder:
            def __init__(self, name):
                self.body = {"model": name, "max_tokens": 4096, "messages": HI}
            def think(self):
                self.body["thinking"] = MANUAL
                return self
            def send(self):
                return create(**self.body)
        Builder(OLD).think().send()
        Builder(NEW).send()
        """,
        None, None, None,
    ),
    "an attribute set on one object": (
        """
        class Chat:
            def __init__(self, name):
                self.name = name
                self.extra = {}
            def send(self):
                return create(model=self.name, max_tokens=4096, messages=HI, **self.extra)
        cheap, smart = Chat(OLD), Chat(NEW)
        cheap.extra = {"thinking": MANUAL}
        cheap.send(), smart.send()
        """,
        None, None, None,
    ),
    "a switch that sets both": (
        """
        class Chat:
            def __init__(self):
                self.name, self.thinking = OLD, MANUAL
            def upgrade(self):
                self.name = NEW
                self.thinking = {"type": "adaptive"}
            def send(self):
                create(model=self.name, max_tokens=4096, messages=HI, thinking=self.thinking)
        """,
        'self.thinking = {"type": "adaptive"}', "pass", "THK301",
    ),
    "a guard that raises": (
        """
        def check(name, heat):
            if heat is not None and "opus" in name:
                raise ValueError(name)
        def ask(name=NEW, heat=0.2):
            check(name, heat)
            create(model=name, max_tokens=9, messages=HI, temperature=heat)
        """,
        None, None, None,
    ),
    "a decorator that cleans": (
        """
        def cleaned(send):
            def wrapper(**request):
                request.pop("temperature", None)
                return send(**request)
            return wrapper
        @cleaned
        def send(**request):
            return create(**request)
        send(model=NEW, max_tokens=9, messages=HI, temperature=0.2)
        """,
        "@cleaned", "", "THK306",
    ),
    "a list of cleaners": (
        """
        def no_heat(request):
            request.pop("temperature", None)
        STEPS = [no_heat]
        def ask():
            request = dict(model=NEW, max_tokens=9, messages=HI, temperature=0.2)
            for step in STEPS:
                step(request)
            create(**request)
        """,
        "[no_heat]", "[]", "THK306",
    ),
    "a fallback chain": (
        """
        CHAIN = [(NEW, {}), (OLD, {"temperature": 0.2})]
        def ask():
            for name, extra in CHAIN:
                with contextlib.suppress(Exception):
                    return create(model=name, max_tokens=9, messages=HI, **extra)
        """,
        "(NEW, {})", '(NEW, {"top_k": 3})', "THK306",
    ),
    "an enum of models": (
        """
        class Name(str, enum.Enum):
            A = OLD
            B = NEW
            @property
            def free(self):
                return self is Name.B
        def ask(name: Name = Name.B):
            thinking = {"type": "adaptive"} if name.free else MANUAL
            create(model=name.value, max_tokens=4096, messages=HI, thinking=thinking)
        """,
        None, None, None,
    ),
    "a pair from one function": (
        """
        def pick(hard):
            if hard:
                return NEW, None
            return OLD, MANUAL
        def ask(task):
            name, thinking = pick(len(task) > 99)
            create(model=name, max_tokens=4096, messages=HI, thinking=thinking or anthropic.omit)
        """,
        "NEW, None", "NEW, MANUAL", "THK301",
    ),
    "thinking turned off for a forced tool": (
        """
        def ask(schema=None, think=True):
            request = dict(model=OLD, max_tokens=4096, messages=HI)
            if think:
                request["thinking"] = MANUAL
            if schema:
                request.update(tools=[schema], tool_choice={"type": "any"})
            if request.get("tool_choice", {}).get("type") in ("any", "tool"):
                request.pop("thinking", None)
            create(**request)
        """,
        '("any", "tool")', '("tool",)', "THK308",
    ),
    "a tool choice that the caller asks for": (
        """
        def ask(options):
            request = dict(model=NEW, max_tokens=4096, messages=HI, tools=options.tools)
            if options.tool_choice == "required":
                request["tool_choice"] = {"type": "any"}
            create(**request)
        """,
        'options.tool_choice == "required"', "options.schema", "THK308",
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", BUILDERS)
def test_silent_as_written(kind):
    assert rejected(source(kind)) == []


@pytest.mark.parametrize("kind", [kind for kind in BUILDERS if BUILDERS[kind][1]])
def test_reported_with_the_fault(kind):
    _, right, wrong, code = BUILDERS[kind]
    assert set(rejected(source(kind).replace(right, wrong))) == {code}


def source(kind):
    return program(PRELUDE + dedent(BUILDERS[kind][0]))
