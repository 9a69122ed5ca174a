import time

import anthropic

PROBE = {"name": "probe", "input_schema": {"type": "object"}}


def inspect_site(task, probe):
    client, deadline = anthropic.Anthropic(), time.monotonic() + 60
    request = dict(model="claude-opus-5-5", max_tokens=6000, tools=[PROBE], messages=[{"role": "user", "content": task}])
    while True:
        if time.monotonic() > deadline:
            request |= {"tool_choice": {"type": "none"}, "max_tokens": 3000}
        reply = client.messages.create(**request)
        if reply.stop_reason != "tool_use":
            return reply
        request["messages"] += [
            {"role": "assistant", "content": reply.content},
            {"role": "user", "content": [probe(b) for b in reply.content if b.type == "tool_use"]},
        ]
