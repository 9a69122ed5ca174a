"""A second request in one function, which resends the first one's reply."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "a-flag-of-the-sender": """
        def send(messages, with_tools):
            body = {"model": MODEL, "max_tokens": 999, "messages": messages}
            if with_tools:
                body["tools"] = TOOLS
            return client.messages.create(**body)

        def solve(task):
            messages = [user(task)]
            for step in range(9):
                reply = send(messages, with_tools=True)
                messages += [assistant(reply), results(reply)]
            return send(messages, with_tools=False)  # expect: THK103
    """,
    "a-flag-for-another-list": """
        def send(messages, with_tools):
            body = {"model": MODEL, "max_tokens": 999, "messages": messages}
            if with_tools:
                body["tools"] = TOOLS
            return client.messages.create(**body)

        def solve(task):
            messages = [user(task)]
            for step in range(9):
                reply = send(messages, with_tools=True)
                messages += [assistant(reply), results(reply)]
            return send([user("Title?")], with_tools=False)
    """,
    "edited-before-the-reply-is-stored": """
        def complete(question):
            turns = [user(question), {"role": "assistant", "content": "Send it."}, user(photo())]
            reply = ask(turns)
            if reply.stop_reason == "max_tokens":
                for turn in turns[:-1]:
                    turn["content"] = turn["content"][:200]  # expect: THK107
                turns += [assistant(reply), user("Again, briefly.")]
                reply = ask(turns)
            return text_of(reply)
    """,
    "edited-for-a-second-try-that-drops-the-reply": """
        def complete(question):
            turns = [user(question), {"role": "assistant", "content": "Send it."}, user(photo())]
            reply = ask(turns)
            if reply.stop_reason == "max_tokens":
                for turn in turns[:-1]:
                    turn["content"] = turn["content"][:200]
                reply = ask(turns)
            turns += [assistant(reply), user("Thanks.")]
            return text_of(ask(turns))
    """,
    "both-in-a-retry-loop": """
        def complete(messages, tools):
            body = {"model": MODEL, "max_tokens": 1024, "messages": messages, "tools": tools}
            for attempt in range(3):
                try:
                    reply = client.messages.create(**body)
                    if reply.stop_reason == "tool_use":
                        body["messages"] = messages + [assistant(reply), results(reply)]
                        body["tools"] = [t for t in tools if t["name"] != "write"]  # expect: THK102
                        reply = client.messages.create(**body)
                    return text_of(reply)
                except anthropic.RateLimitError:
                    time.sleep(1)
    """,
    "set-again-to-the-same": """
        def complete(messages, name):
            body = {"model": MODEL, "max_tokens": 1024, "messages": messages}
            body["system"] = f"You are {name}."
            reply = client.messages.create(**body)
            body["messages"] = messages + [assistant(reply), user("Go on.")]
            body["system"] = f"You are {name}."
            return text_of(client.messages.create(**body))
    """,
    "the-first-in-an-inner-function": """
        def retried(send):
            for attempt in range(3):
                try:
                    return send()
                except anthropic.RateLimitError:
                    time.sleep(1)

        def complete(messages):
            body = {"model": MODEL, "max_tokens": 1024, "messages": messages, "tools": TOOLS}

            def send():
                return client.messages.create(**body)

            reply = retried(send)
            if reply.stop_reason == "max_tokens":
                body["messages"] = messages + [assistant(reply), user("Again, briefly.")]
                body["tools"] = [t for t in TOOLS if t["name"] != "write"]  # expect: THK102
                reply = client.messages.create(**body)
            return text_of(reply)
    """,
    "followup-kwargs-system": r"""
        def complete(messages, system):
            kwargs = {"model": MODEL, "max_tokens": 1024, "messages": messages, "system": system}
            resp = client.messages.create(**kwargs)
            if resp.stop_reason == "max_tokens":
                messages.append({"role": "assistant", "content": resp.content})
                messages.append(user("Again, briefly."))
                kwargs["system"] = f"{system}\nBe brief."  # expect: THK101
                resp = client.messages.create(**kwargs)
            return text_of(resp)
    """,
    "followup-kwargs-newlist": r"""
        def complete(prompt, system):
            messages = [user(prompt)]
            kwargs = {"model": MODEL, "max_tokens": 1024, "messages": messages, "system": system}
            resp = client.messages.create(**kwargs)
            if resp.stop_reason == "max_tokens":
                kwargs["system"] = system + "\nBe brief."  # expect: THK101
                kwargs["messages"] = messages + [
                    {"role": "assistant", "content": resp.content},
                    user("Again"),
                ]
                resp = client.messages.create(**kwargs)
            return text_of(resp)
    """,
    "followup-kwargs-tools": """
        def complete(body):
            result = client.messages.create(**body)
            if result.stop_reason == "end_turn" and body.get("tools"):
                body["messages"].append({"role": "assistant", "content": result.content})
                body["messages"].append(user("Submit it."))
                body["tools"] = [t for t in body["tools"] if t["name"] == "write"]  # expect: THK102
                result = client.messages.create(**body)
            return text_of(result)

        def run(q):
            return complete(
                {"model": MODEL, "max_tokens": 1024, "messages": [user(q)], "tools": TOOLS}
            )
    """,
    "followup-kwargs-pop-tools": """
        def complete(q):
            body = {"model": MODEL, "max_tokens": 1024, "messages": [user(q)], "tools": TOOLS}
            result = client.messages.create(**body)
            if result.stop_reason == "tool_use":
                body["messages"] += [assistant(result), results(result)]
                body.pop("tools")  # expect: THK103
                result = client.messages.create(**body)
            return text_of(result)
    """,
    "followup-spread-override": """
        def complete(q, system):
            body = {"model": MODEL, "max_tokens": 1024, "messages": [user(q)], "system": system}
            result = client.messages.create(**body)
            if not text_of(result):
                turns = [*body["messages"], assistant(result), user("Say something.")]
                result = client.messages.create(  # expect: THK101
                    **{**body, "messages": turns, "system": system + " Always answer."}
                )
            return text_of(result)
    """,
    "followup-dict-override": """
        def complete(q, system):
            body = {
                "model": MODEL,
                "max_tokens": 1024,
                "messages": [user(q)],
                "system": system,
                "tools": TOOLS,
            }
            result = client.messages.create(**body)
            if result.stop_reason == "tool_use":
                again = dict(
                    body,
                    messages=body["messages"] + [assistant(result), results(result)],
                    tools=[SEARCH],
                )
                result = client.messages.create(**again)  # expect: THK102
            return text_of(result)
    """,
    "followup-direct": """
        def complete(q, system):
            messages = [user(q)]
            first = client.messages.create(
                model=MODEL, max_tokens=1024, messages=messages, system=system
            )
            second = client.messages.create(  # expect: THK101
                model=MODEL,
                max_tokens=1024,
                system=system + " Check it.",
                messages=messages
                + [{"role": "assistant", "content": first.content}, user("Sure?")],
            )
            return text_of(second)
    """,
    "followup-http": """
        def complete(q, system):
            payload = {"model": MODEL, "max_tokens": 1024, "messages": [user(q)], "system": system}
            data = requests.post(API, headers=HEADERS, json=payload).json()
            if data["stop_reason"] == "max_tokens":
                payload["messages"].append({"role": "assistant", "content": data["content"]})
                payload["messages"].append(user("Go on."))
                payload["system"] += " Finish now."  # expect: THK101
                data = requests.post(API, headers=HEADERS, json=payload).json()
            return data
    """,
    "followup-update": """
        def complete(q, system):
            payload = {"model": MODEL, "max_tokens": 1024, "messages": [user(q)], "system": system}
            r = client.messages.create(**payload)
            payload.update(  # expect: THK101
                system="You are a critic.", messages=[user(q), assistant(r), user("Review it.")]
            )
            return text_of(client.messages.create(**payload))
    """,
    "followup-self-helper": """
        class P:
            def _send(self, payload):
                return requests.post(API, headers=HEADERS, json=payload).json()

            def complete(self, messages, system):
                payload = {
                    "model": MODEL,
                    "max_tokens": 1024,
                    "messages": list(messages),
                    "system": system,
                }
                data = self._send(payload)
                if data["stop_reason"] == "pause_turn":
                    payload["messages"].append({"role": "assistant", "content": data["content"]})
                    payload["system"] = system + " Wrap up."  # expect: THK101
                    data = self._send(payload)
                return data
    """,
    "followup-loop-kwargs": """
        def complete(messages, system):
            kwargs = {
                "model": MODEL,
                "max_tokens": 1024,
                "messages": list(messages),
                "system": system,
            }
            r = client.messages.create(**kwargs)
            while r.stop_reason == "pause_turn":
                kwargs["messages"].append(assistant(r))
                kwargs["system"] = system + " Wrap up."  # expect: THK101
                r = client.messages.create(**kwargs)
            return text_of(r)
    """,
    "followup-same-good": """
        def complete(q, system):
            body = {
                "model": MODEL,
                "max_tokens": 1024,
                "messages": [user(q)],
                "system": system,
                "tools": TOOLS,
            }
            result = client.messages.create(**body)
            if result.stop_reason == "tool_use":
                body["messages"] += [assistant(result), results(result)]
                body["tool_choice"] = {"type": "none"}
                body["max_tokens"] = 2048
                result = client.messages.create(**body)
            return text_of(result)
    """,
    "retry-other-system-good": """
        def complete(q, system):
            body = {"model": MODEL, "max_tokens": 1024, "messages": [user(q)], "system": system}
            result = client.messages.create(**body)
            if result.stop_reason == "max_tokens":
                body["system"] = system + " Be brief."
                result = client.messages.create(**body)
            return text_of(result)
    """,
    "written-out-followup-no-tools": """
        def run(q):
            r = ask([user(q)], tools=TOOLS)
            return ask([user(q), assistant(r), results(r)])  # expect: THK103
    """,
    "written-out-followup-system": """
        def run(q):
            r = client.messages.create(
                model=MODEL,
                max_tokens=9,
                system="A helper.",
                messages=[{"role": "user", "content": q}],
            )
            return client.messages.create(  # expect: THK101
                model=MODEL,
                max_tokens=9,
                system="A critic.",
                messages=[
                    {"role": "user", "content": q},
                    {"role": "assistant", "content": r.content},
                    {"role": "user", "content": "Check"},
                ],
            )
    """,
    "written-out-followup-good": """
        def run(q):
            r = client.messages.create(
                model=MODEL, max_tokens=9, tools=TOOLS, messages=[{"role": "user", "content": q}]
            )
            return client.messages.create(
                model=MODEL,
                max_tokens=9,
                tools=TOOLS,
                messages=[
                    {"role": "user", "content": q},
                    {"role": "assistant", "content": r.content},
                    results(r),
                ],
            )
    """,
    "followup-helper-gates": """
        def run(q):
            messages = [user(q)]
            r = ask(messages, tools=TOOLS)
            return ask(messages + [assistant(r), results(r)])  # expect: THK103
    """,
    "followup-recursion": """
        def run(messages, depth=0):
            r = ask(messages, tools=TOOLS if depth < 5 else [])  # expect: THK103
            if r.stop_reason != "tool_use":
                return r
            return run(messages + [assistant(r), results(r)], depth + 1)

        run([user("x")])
    """,
    "followup-recursion-system": """
        def run(messages, system):  # expect: THK101
            r = ask(messages, system=system)
            if text_of(r):
                return r
            return run(messages + [assistant(r), user("Again")], system + " Do answer.")

        run([user("x")], "You help.")
    """,
    "followup-recursion-good": """
        def run(messages, system):
            r = ask(messages, system=system)
            if text_of(r):
                return r
            return run(messages + [assistant(r), user("Again")], system)

        run([user("x")], "You help.")
    """,
    "followup-effort": """
        def run(q):
            kwargs = {
                "model": MODEL,
                "max_tokens": 9,
                "messages": [user(q)],
                "output_config": {"effort": "low"},
            }
            r = client.messages.create(**kwargs)
            kwargs["messages"] += [assistant(r), user("Harder.")]
            kwargs["output_config"] = {"effort": "max"}  # expect: THK403
            return client.messages.create(**kwargs)
    """,
    "followup-tools-append": """
        def run(q):
            tools, messages = [SEARCH], [user(q)]
            r = ask(messages, tools=tools)
            messages += [assistant(r), results(r)]
            tools.append(WRITE)  # expect: THK102
            return ask(messages, tools=tools)
    """,
    "followup-rebind-system": """
        def run(q, system):
            messages = [user(q)]
            r = ask(messages, system=system)
            messages += [assistant(r), user("More")]
            system += " Be brief."  # expect: THK101
            return ask(messages, system=system)
    """,
    "recursion-new-conversation-good": """
        def run(task, depth=0):
            messages = [user(task)]
            while True:
                r = ask(messages, tools=TOOLS if depth < 2 else [SEARCH])
                messages += [assistant(r), results(r)]
                if "delegate" in text_of(r):
                    run(text_of(r), depth + 1)

        run("x")
    """,
    "prefill-in-each-round": """
        class Model:
            def complete(self, messages):
                return client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=messages
                )

        def build(model: Model, task, check):
            messages = [{"role": "user", "content": task}]
            for attempt in range(3):
                messages.append(
                    {"role": "assistant", "content": "Here is the code:"}  # expect: THK307
                )
                reply = model.complete(messages=messages)
                messages.append({"role": "user", "content": check(reply)})
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
