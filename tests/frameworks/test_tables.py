"""A new framework needs only the rows that docs/extending.md asks for."""

from lint_thinking.map.frameworks import agents
from lint_thinking.map.frameworks.table import Component, Framework, ModelClass
from lint_thinking.map.relevance import FRAMEWORK_PACKAGES
from tests.support import codes

TOY = Framework(
    name="Toy",
    route="strands",
    packages=("strands_toy",),
    agents=("Bot",),
    runs=("ask",),
    models=(ModelClass(("Claude",), {"model": (("id",),)}),),
    fields={"system": (("prompt",),)},
    components=(Component("strands_toy.", "Window", "truncated", "drops the oldest turns"),),
)
PROGRAM = """
    from strands_toy import Bot, Claude, Window

    bot = Bot(Claude(id="claude-opus-5-5"), memory=Window(4))
    bot.ask("Hello.")
"""


def test_a_table_with_no_optional_column(monkeypatch):
    monkeypatch.setattr(agents, "FRAMEWORKS", (TOY,))
    assert codes(PROGRAM) == ["THK106"]
    assert codes(PROGRAM.replace(", memory=Window(4)", "")) == []


def test_the_files_of_every_framework_are_chosen():
    assert {name for each in agents.FRAMEWORKS for name in each.packages} == {*FRAMEWORK_PACKAGES}
