"""Reads of the first block's text that only go into a test, or that follow a search."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "first-block-tested": """
        r = ask([user("x")])
        if r.content[0].text.startswith("I can't"):  # expect: THK207
            raise ValueError
    """,
    "first-block-compared": """
        def yes(q):
            return ask([user(q)]).content[0].text.strip().lower() == "yes"  # expect: THK207
    """,
    "first-block-in": """
        def yes(q):
            r = ask([user(q)])
            return "YES" in r.content[0].text  # expect: THK207
    """,
    "first-block-len": """
        def n(q):
            r = ask([user(q)])
            return len(r.content[0].text)  # expect: THK207
    """,
    "first-block-getattr-test-good": """
        def n(q):
            r = ask([user(q)])
            if getattr(r.content[0], "text", None):
                return r.content[0].text
    """,
    "first-block-after-loop": """
        def parse(q):
            raw = requests.post(
                API, headers=HEADERS, json={"model": MODEL, "max_tokens": 9, "messages": [user(q)]}
            ).json()
            parts, calls = [], []
            for block in raw["content"]:
                if block["type"] == "text":
                    parts.append(block["text"])
                elif block["type"] == "tool_use":
                    calls.append(block["name"])
            if not calls and raw.get("content"):
                parts = [raw["content"][0]["text"].strip()]  # expect: THK207
            return parts
    """,
    "first-block-assert": """
        def f(q):
            b = ask([user(q)]).content[0]
            assert b.type == "text"
            return b.text
    """,
    "first-block-batch": """
        b = client.messages.batches.create(
            requests=[
                {
                    "custom_id": "a",
                    "params": {"model": MODEL, "max_tokens": 9, "messages": [user("x")]},
                }
            ]
        )
        for r in client.messages.batches.results(b.id):
            print(r.result.message.content[0].text)  # expect: THK207
    """,
    "first-block-under-a-score": """
        def answer(q):
            score = 0.0
            for _ in range(3):
                try:
                    score = float(input())
                except ValueError:
                    score = 0.5
            if score < 0.4:
                return ask([user(q)]).content[0].text  # expect: THK207
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
