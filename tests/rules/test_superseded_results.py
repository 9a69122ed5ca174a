"""Results that are cleared once a later one covers the same thing."""

from tests.rules.programs import each, in_agent, mismatches

PROGRAMS = {
    "dedupe-reads": """
        def manage(messages):
            latest = {}
            for m in messages:
                for b in m["content"]:
                    if b.get("type") == "tool_result":
                        if b["path"] in latest:
                            latest[b["path"]]["content"] = "[superseded]"  # expect: THK107
                        latest[b["path"]] = b

        h = [user("x")]
        while True:
            manage(h)
            r = ask(h, tools=TOOLS)
            h += [assistant(r), results(r)]
    """,
    "supersede-reversed": in_agent("""
        def manage(messages):
            seen = set()
            for m in reversed(messages):
                for b in m["content"]:
                    if b.get("type") == "tool_result":
                        if b["path"] in seen:
                            b["content"] = "[superseded]"  # expect: THK107
                        seen.add(b["path"])
    """),
    "supersede-two-passes": in_agent("""
        def manage(messages):
            latest = {}
            for i, m in enumerate(messages):
                latest[m.get("path")] = i
            for i, m in enumerate(messages):
                if m.get("path") and latest[m["path"]] != i:
                    m["content"] = "[superseded]"  # expect: THK107
    """),
    "truncate-new-result-good": """
        def run(q):
            messages = [user(q)]
            while True:
                r = ask(messages, tools=TOOLS)
                messages.append(assistant(r))
                messages.append(results(r))
                for b in messages[-1]["content"]:
                    b["content"] = b["content"][:2000]
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
