"""Steps that prepare every request alike are no edits, and those that do not are."""

import pytest

from tests.mapped import facts_of, filled, kinds

BEHIND_A_RECORD = """
    @dataclass
    class Request:
        messages: list

    def normalised(messages):
        result = copy.deepcopy(messages)
        HOLE
        return result

    class Provider:
        def stream(self, request):
            return ask(normalised(request.messages))

    class Agent:
        def __init__(self):
            self.turns, self.provider = [], Provider()

        def step(self):
            self.turns.append(assistant(self.provider.stream(Request(self.turns))))

    agent = Agent()
    while input():
        agent.step()
"""
STEPS = {
    'for m in result:\n    m["content"] = [scrub(b) for b in m["content"]]': [],
    'for m in result[:-4]:\n    m["content"] = [scrub(b) for b in m["content"]]': ["edited"],
    'for m in result:\n    seen = {}\n    seen.update(m["content"][0])\n    seen.pop(input())': [],
    'first = next(i for i, m in enumerate(result) if m["role"] != "system")\n'
    "result = result[first:]": [],
    "result = result[-9:]": ["truncated"],
}


@pytest.mark.parametrize(("code", "expected"), STEPS.items(), ids=range(len(STEPS)))
def test_an_adapter_is_handed_the_history_in_a_record(code, expected):
    assert kinds(filled(BEHIND_A_RECORD, code)) == expected


def test_a_list_in_a_step_of_a_pipeline_is_no_history():
    source = """
        class Merge:
            def run(self, messages):
                out, run = [], []

                def flush():
                    first = copy.copy(run[0])
                    first["content"] = f"{len(run)} turns were merged."
                    out.append(first)

                for message in messages:
                    run.append(message)
                    flush()
                return out

        def chat(steps=(Merge(),)):
            turns = []
            while input():
                sent = turns
                for step in steps:
                    sent = step.run(sent)
                turns.append(assistant(ask(sent)))
    """
    assert len([c for c in facts_of(source).conversations if c.continues]) == 1


FILLED_BY_STEPS = """
    class Request:
        def __init__(self):
            self.system, self.messages = "", []

        def instruct(self, text):
            self.system += text

    def add_rules(request):
        request.instruct(HOLE)

    def count_tokens():
        return Request()

    class Model:
        def generate(self, request: Request):
            return ask(request.messages, system=request.system)

    class Flow:
        def __init__(self):
            self.turns, self.model = [], Model()

        def step(self):
            request = Request()
            request.messages = list(self.turns)
            add_rules(request)
            return self.model.generate(request)

        def run(self):
            while input():
                self.turns.append(assistant(self.step()))
"""


@pytest.mark.parametrize(("text", "expected"), [('"Be brief."', []), ("time.ctime()", ["system"])])
def test_a_request_object_is_filled_in_by_steps(text, expected):
    assert kinds(FILLED_BY_STEPS.replace("HOLE", text)) == expected


WRAPPER = """
    def question_of(messages):
        for message in reversed(messages):
            if message["role"] == "user":
                return message["content"]

    def create(messages, system, memory):
        body = {"system": system}
        HOLE
        return ask(messages, **body)
"""
IN_A_WRAPPER = {
    'body["system"] = f"{system} {memory.search(question_of(messages))}"': ["system"],
    'body["system"] = f"{system} {memory.everything()}"': [],
    'if len(messages) > 2:\n    body["system"] = "Go on."': ["system"],
    "if len(messages) > 2:\n"
    '    body["system"] = [{"text": body["system"], "cache_control": 1}]': [],
}


@pytest.mark.parametrize(("code", "expected"), IN_A_WRAPPER.items(), ids=range(len(IN_A_WRAPPER)))
def test_a_wrapper_works_on_the_callers_prompt(code, expected):
    assert kinds(filled(WRAPPER, code)) == expected


def test_a_repair_of_tool_pairs_is_held_back():
    source = """
        def repaired(messages):
            out = []
            for message in messages:
                blocks = [b for b in message["content"] if is_paired(b)]
                for call in open_calls(message):
                    blocks.append({"tool_use_id": call["id"], "content": "It did not finish."})
                out.append({**message, "content": sorted_blocks(blocks)})
            return out

        class Agent:
            def run(self):
                self.turns = []
                while input():
                    if input():
                        self.turns = repaired(self.turns)
                    self.turns.append(assistant(ask(self.turns)))
    """
    assert kinds(source) == []


def test_tables_that_one_method_keeps_in_step_are_one_cause():
    source = """
        class Agent:
            def __init__(self):
                self.turns, self.own, self.remote = [], {}, {}

            def register(self, name, tool):
                self.own[name] = tool
                self.remote[name] = tool

            def run(self):
                while name := input():
                    self.register(name, WRITE)
                    tools = [*self.own.values(), *self.remote.values()]
                    self.turns.append(assistant(ask(self.turns, tools=tools)))
    """
    assert kinds(source) == ["tools"]


@pytest.mark.parametrize(("source", "expected"), [("self.tools", ["tools"]), ("TOOLS", [])])
def test_a_field_is_narrowed_from_its_own_value(source, expected):
    program = """
        def listed(tools):
            return list(tools)

        class Agent:
            def __init__(self):
                self.turns, self.tools = [], None

            def run(self):
                while input():
                    self.turns.append(assistant(ask(self.turns, tools=self.tools)))
                    self.tools = listed([t for t in HOLE if is_healthy(t)])
    """
    assert kinds(program.replace("HOLE", source)) == expected


@pytest.mark.parametrize(
    ("again", "expected"), [("[t for t in TOOLS if t != WRITE]", ["tools"]), ("TOOLS", [])]
)
def test_the_same_converter_is_given_a_shorter_list(again, expected):
    program = """
        def converted(tools):
            return [{**tool} for tool in tools]

        def solve(task):
            turns, tools = [user(task)], converted(TOOLS)
            while True:
                turns.append(assistant(ask(turns, tools=tools)))
                if input():
                    tools = converted(HOLE)
    """
    assert kinds(program.replace("HOLE", again)) == expected


HOISTING = """
    @dataclass
    class Message:
        role: str
        content: object

        @classmethod
        def system(cls, text):
            return cls("system", text)

    def send(messages):
        system = [m.content for m in messages if m.role == "system"]
        rest = [{"role": m.role, "content": m.content} for m in messages if m.role != "system"]
        return ask(rest, system=system)

    def solve(questions):
        turns = [Message.system("Be brief."), *(Message("user", each) for each in questions)]
        while True:
            HOLE
            turns.append(Message("assistant", send(turns).content))
"""
ADDED = {
    'turns.append(Message.system("Hurry."))': ["hoisted"],
    'notice = Message("system", "Hurry.")\nturns.insert(len(turns) - 1, notice)': ["hoisted"],
    'turns.append(Message("user", "Hurry."))': [],
}


@pytest.mark.parametrize(("code", "expected"), ADDED.items(), ids=range(len(ADDED)))
def test_a_later_system_message_is_hoisted(code, expected):
    assert kinds(filled(HOISTING, code)) == expected


@pytest.mark.parametrize(("test", "expected"), [("found is None", []), ("input()", ["tools"])])
def test_a_table_only_remembers_what_was_worked_out(test, expected):
    program = """
        SCHEMAS = {}

        def schema_of(kind):
            found = SCHEMAS.get(kind)
            if HOLE:
                SCHEMAS[kind] = found = {"name": kind}
            return found

        def solve(turns):
            while True:
                turns.append(assistant(ask(turns, tools=[schema_of("answer")])))
    """
    assert kinds(program.replace("HOLE", test)) == expected


def test_a_cap_before_every_request_leaves_nothing_for_a_command():
    source = """
        def cap(turns):
            for turn in turns:
                if len(turn["content"]) > 9000:
                    turn["content"] = turn["content"][:9000]

        def chat():
            turns = []
            while line := input():
                if line == "/compact":
                    cap(turns)
                turns.append(user(line))
                cap(turns)
                turns.append(assistant(ask(turns)))
    """
    assert kinds(source) == []


def test_wrappers_that_call_one_another_hide_no_cut():
    wrappers = "".join(
        f"def step{i}(turns):\n    return STEPS[input()](turns)\n" for i in range(14)
    )
    source = f"""{wrappers}
STEPS = dict(enumerate([{", ".join(f"step{i}" for i in range(14))}]))

def for_export(turn):
    return [b for b in turn["content"] if b["type"] not in ("thinking", "redacted_thinking")]

def chat():
    turns = []
    while input():
        print([for_export(turn) for turn in turns])
        del turns[:-10]
        step0(turns)
        turns.append(assistant(ask(turns)))
"""
    assert kinds(source) == ["truncated"]
