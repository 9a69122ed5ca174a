"""`--map`, the settings that teach it, and what the summary says about gaps."""

import pytest

import lint_thinking
from lint_thinking.map import selection
from tests.samples import BROKEN, CLEAN, HELD_BACK, notebook

CHAT = """\
from datetime import datetime

TOOLS = [{"name": "search", "input_schema": {}}]

class Chat:
    def __init__(self, client):
        self.client = client
        self.turns = []

    def say(self, text):
        self.turns.append({"role": "user", "content": text})
        reply = self.client.messages.create(
            model="claude-opus-5-5", max_tokens=900, messages=self.turns,
            system=f"It is {datetime.now()}", tools=TOOLS,
        )
        self.turns.append({"role": "assistant", "content": reply.content})
"""
#: Nothing here shows a request: a library from elsewhere reads these attributes.
HIDDEN = """\
from datetime import datetime

from company import agents

class Desk(agents.Agent):
    def __init__(self):
        self.rows = []
        self.kit = []

    def instructions(self):
        return f"It is {datetime.now()}"

    def before_each_turn(self, plugin):
        self.rows = self.rows[-20:]
        self.kit.append(plugin.describe())
"""
UNSEEN = "import anthropic\nfrom company import agents\nagents.run(anthropic.Anthropic())\n"


def lines(rows):
    return [(row["path"], row["line"]) for row in rows]


def test_the_json_map_of_a_conversation(workspace):
    result = workspace.write({"app/chat.py": CHAT, "once.py": CLEAN}).run("--map", "--format=json")
    assert result.status == 0
    (chat,) = result.json["conversations"]
    assert [home["name"] for home in chat["history"]] == ["app.chat.Chat.turns"]
    assert lines(chat["requests"]) == [("app/chat.py", 12)]
    assert chat["replays_thinking"]
    assert ("app/chat.py", 16) in lines(chat["replay_evidence"])
    assert [(b["line"], b["cadence"]) for b in chat["system"]] == [(14, "per request")]
    assert [(b["name"], b["cadence"]) for b in chat["tools"]] == [("app.chat.TOOLS", "once")]
    assert lines(result.json["requests_without_conversation"]) == [("once.py", 2)]


def test_the_text_map_has_no_findings(workspace):
    result = workspace.write({"chat.py": CHAT, "once.py": CLEAN}).run("--map")
    assert result.out.startswith("Conversation 1\n  history   chat.py:8  chat.Chat.turns\n")
    assert "Requests with no conversation\n  once.py:2  " in result.out
    assert "THK" not in result.out
    assert result.err == "Checked 2 files: 2 requests, 1 conversation.\n"


def test_every_name_on_the_map_is_accepted_as_a_setting(workspace):
    workspace.write({"src/app/__init__.py": "", "src/app/chat.py": CHAT, "b.py": HELD_BACK})
    chats = workspace.run("--map", "--format=json").json["conversations"]
    names = [row["name"] for chat in chats for row in chat["history"]]
    assert sorted(names) == ["app.chat.Chat.turns", "b.chat.messages"]
    result = workspace.run("--map", "--histories", ",".join(names))
    assert (result.status, "not in the project" in result.err) == (0, False)


@pytest.mark.parametrize("form", ["concise", "json"])
def test_the_cache_gives_the_same_map(workspace, tmp_path, form):
    workspace.write({"chat.py": CHAT, "once.py": CLEAN, "text.py": HELD_BACK})
    arguments = ("--map", f"--format={form}", f"--cache-dir={tmp_path / 'cache'}")
    fresh = workspace.run(*arguments, "--no-cache")
    assert fresh == workspace.run(*arguments) == workspace.run(*arguments)


def test_the_named_paths_choose_the_conversations(workspace):
    workspace.write({"a.py": CHAT, "b.py": CHAT, "once.py": CLEAN})
    shown = workspace.run("--map", "--format=json", "b.py").json
    assert [lines(chat["requests"]) for chat in shown["conversations"]] == [[("b.py", 12)]]
    assert shown["requests_without_conversation"] == []


def test_a_notebooks_places_name_their_cells(workspace):
    workspace.write({"a.ipynb": notebook("#md Title", CHAT)})
    assert "requests  a.ipynb:cell 2:12\n" in workspace.run("--map").out


@pytest.mark.parametrize("flags", ["--fix", "--diff", "--format=sarif", "--since=main"])
def test_flags_that_make_no_sense_with_a_map(workspace, flags):
    result = workspace.run("--map", flags)
    assert (result.status, "--map" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("setting", "name", "code"),
    [
        ("histories", "rows", "THK106"),
        ("prompts", "instructions", "THK101"),
        ("tool-lists", "kit", "THK102"),
    ],
)
def test_what_a_setting_names_is_judged_with_no_further_proof(workspace, setting, name, code):
    assert workspace.write({"desk.py": HIDDEN}).found() == []
    dotted = f"desk.Desk.{name}"
    assert workspace.found(f"--{setting}", dotted, "--replays-thinking") == [f"desk.py {code}"]
    keywords = {setting.replace("-", "_"): [dotted], "replays_thinking": True}
    assert [finding.code for finding in lint_thinking.lint(**keywords)] == [code]
    workspace.configure(f'{setting} = ["{dotted}"]\nreplays-thinking = true')
    assert workspace.found() == [f"desk.py {code}"]


def test_replays_thinking_turns_a_held_back_spot_into_a_finding(workspace):
    assert workspace.write({"a.py": HELD_BACK}).found() == []
    assert workspace.found("--replays-thinking") == ["a.py THK106"]


def test_wrappers_can_name_the_projects_own_provider_method(workspace):
    provider = "class Provider:\n    def ask(self, messages, system): ...\n"
    loop = (
        "from datetime import datetime\nfrom llm import Provider\n"
        "def run(provider: Provider, questions):\n"
        "    turns = []\n"
        "    for question in questions:\n"
        '        turns.append({"role": "user", "content": question})\n'
        '        turns.append(provider.ask(turns, f"It is {datetime.now()}"))\n'
    )
    workspace.write({"llm.py": provider, "loop.py": loop})
    assert workspace.found("--replays-thinking") == []
    taught = workspace.found("--replays-thinking", "--wrappers", "llm.Provider.ask")
    assert taught == ["loop.py THK101"]


def test_require_conversation(workspace):
    workspace.write({"once.py": CLEAN})
    result = workspace.run("--require-conversation", "--quiet")
    assert (result.status, "--map" in result.err) == (1, True)
    assert workspace.run("--require-conversation", "--exit-zero").status == 0
    assert workspace.configure("require-conversation = true").run().status == 1
    assert workspace.run("--map").status == 1
    assert workspace.write({"chat.py": CHAT}).run("--ignore=THK101").status == 0


def test_a_project_that_uses_claude_but_shows_no_request_is_told_so(workspace):
    result = workspace.write({"bot.py": UNSEEN}).run()
    assert result.status == 0
    assert "bot.py uses Claude, but no request was found" in result.err
    assert "--map" in result.err
    assert "No request was found." in workspace.run("--map").out
    assert "--map" not in workspace.write({"once.py": CLEAN}).run().err


def test_a_comment_about_claude_is_no_use_of_it(workspace):
    assert "--map" not in workspace.write({"a.py": "# import anthropic\n"}).run().err


def test_a_bound_is_named_with_its_file(workspace, monkeypatch):
    monkeypatch.setattr(selection, "MOST_CODE", 10)
    workspace.write({"once.py": CLEAN, "main.py": "import once"})
    assert "were not read: main.py" in workspace.run("--no-cache").err
    (bound,) = workspace.run("--no-cache", "--map", "--format=json").json["bounds"]
    assert bound.endswith("main.py")


def test_the_map_names_a_file_that_could_not_be_read(workspace):
    assert "Not read:\n  a.py:" in workspace.write({"a.py": BROKEN}).run("--map").err


def test_a_converter_that_is_taken_on_trust_is_a_guess(workspace):
    converter = """
def convert(turns):
    sent = []
    for turn in turns:
        company.writer.begin(turn["role"])
    sent.extend(company.writer.finish())
    return sent
"""
    chat = CHAT.replace("messages=self.turns", "messages=convert(self.turns)")
    result = workspace.write({"chat.py": f"import company\n{chat}{converter}"}).run("--map")
    assert "guessed   chat.py:21  this loop is taken to convert the history" in result.out
