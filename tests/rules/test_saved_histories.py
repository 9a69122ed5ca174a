"""A history that one helper loads and another saves, with a change on the way to storage."""

from tests.mapped import filled
from tests.rules.programs import each, mismatches

HANDLER = """
    import redis

    store = redis.Redis()

    def load(key):
        return json.loads(store.get(key) or "[]")

    def save(key, turns):
        HOLE

    def handle(key, text):
        turns = load(key)
        turns.append(user(text))
        while True:
            reply = ask(turns, tools=TOOLS)
            turns.append(assistant(reply))
            if reply.stop_reason != "tool_use":
                break
            turns.append(results(reply))
        save(key, turns)
"""

SAVES = {
    "whole": "store.set(key, json.dumps(turns))",
    "only-the-tail": "store.set(key, json.dumps(turns[-40:]))  # expect: THK106",
    "cut-in-place": """
        del turns[:-40]  # expect: THK106
        store.set(key, json.dumps(turns))
    """,
    "cut-once-it-is-saved": """
        store.set(key, json.dumps(turns))
        del turns[:-40]
    """,
    "a-preview-beside-the-whole": """
        store.set(key + ":preview", json.dumps(turns[-2:]))
        store.set(key, json.dumps(turns))
    """,
    "results-shortened": """
        for turn in turns:
            for block in turn["content"]:
                if block["type"] == "tool_result":
                    block["content"] = block["content"][:200]  # expect: THK107
        store.set(key, json.dumps(turns))
    """,
    "a-shortened-copy": """
        short = [{**m, "content": m["content"][:2000]} for m in turns]  # expect: THK107
        store.set(key, json.dumps(short))
    """,
}

PROGRAMS = {name: filled(HANDLER, code) for name, code in SAVES.items()}
PROGRAMS["resumed-from-a-shelf"] = """
    import shelve

    def main(name):
        system = f"Today is {date.today()}."  # expect: THK110
        with shelve.open("chats") as chats:
            turns = chats.get(name, [])
            for line in sys.stdin:
                turns.append(user(line))
                turns.append(assistant(ask(turns, system=system)))
                chats[name] = turns

    main(sys.argv[1])
"""


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
