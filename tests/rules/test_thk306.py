import pytest

from tests.request_source import MANUAL, fixed, only, program, rejected, request
from tests.support import codes


@pytest.mark.parametrize(
    ("fields", "faulty"),
    [
        ({"temperature": 0}, True),
        ({"top_k": 40}, True),
        ({"top_p": 1}, True),
        ({"temperature": 1, "top_p": 0.99}, True),
        ({"extra_body": {"temperature": 0.5}}, True),
        ({"temperature": 1.0}, False),
        ({"top_p": 0.99}, False),
        ({"temperature": None}, False),
    ],
)
def test_a_current_model_takes_the_defaults_only(fields, faulty):
    assert rejected(request(**fields)) == ["THK306"] * faulty


@pytest.mark.parametrize(
    ("fields", "faulty"),
    [
        ({"temperature": 0.5}, True),
        ({"top_k": 40}, True),
        ({"top_p": 0.9}, True),
        ({"top_p": 0.95}, False),
        ({"temperature": 1}, False),
    ],
)
def test_an_older_model_objects_only_while_it_thinks(fields, faulty):
    assert rejected(request("claude-sonnet-4-5", thinking=MANUAL, **fields)) == ["THK306"] * faulty
    assert rejected(request("claude-sonnet-4-5", **fields)) == []


@pytest.mark.parametrize(
    ("version", "fields", "says"),
    [
        ("0.75", {"temperature": 0}, None),
        ("1.4", {"temperature": 1}, "TypeError"),
        ("1.4", {"extra_body": {"temperature": 0}}, None),
        ("2.25", {"extra_body": {"temperature": 1}}, "400"),
    ],
)
def test_the_sdk_version_setting(version, fields, says):
    settings = f'[tool.lint-thinking]\nsdk-version = "{version}"\n'
    files = {"app.py": request("claude-sonnet-4-5", **fields), "pyproject.toml": settings}
    assert says in only(files).message if says else rejected(files) == []


@pytest.mark.parametrize(
    ("model", "expected"), [("claude-sonnet-4-5", []), ("claude-opus-4-7", ["THK306"])]
)
def test_a_builder_that_sends_temperature_when_it_does_not_think(model, expected):
    source = program(f"""
        class Provider:
            def __init__(self, model="{model}"):
                self.model = model

            def ask(self, think=False, temperature=0.7):
                options = {{"model": self.model, "max_tokens": 4096, "messages": HI}}
                if think and "4-5" in self.model:
                    options["thinking"] = {MANUAL}
                else:
                    options["temperature"] = temperature
                return client.messages.create(**options)
    """)
    assert rejected(source) == expected


def test_the_fix_is_unsafe():
    source = request(temperature=0, top_k=5, system="Be brief.")
    assert fixed(source) == source
    assert fixed(source, "--unsafe-fixes") == request(system="Be brief.")


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("if name not in MENU:\n        raise ValueError(name)", ["THK306"]),
        ("if name in MENU:\n        raise ValueError(name)", []),
        ("print(MENU)", []),
    ],
)
def test_a_menu_that_an_open_model_is_held_to(choice, expected):
    source = program(
        'MENU = ("claude-haiku-4-5", "claude-opus-5-5")\n'
        f"def ask(name):\n    {choice}\n"
        "    client.messages.create(model=name, max_tokens=9, messages=HI, temperature=0.2)\n"
    )
    assert rejected(source) == expected


def test_an_adapters_default_model_counts_though_its_callers_choose():
    source = """
        import sys, anthropic

        class Provider:
            def __init__(self, model="claude-opus-5-5"):
                self.model = model

            def complete(self, messages):
                return anthropic.Anthropic().messages.create(
                    model=self.model, max_tokens=100, messages=messages, temperature=0.0
                )

        Provider(model=sys.argv[1]).complete([{"role": "user", "content": "Hello"}])
    """
    assert codes(source) == ["THK306"]
