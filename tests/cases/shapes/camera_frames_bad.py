import anthropic


def pictures(messages):
    for message in messages:
        if message["role"] == "user":
            yield from (part for part in message["content"] if part["type"] == "image")


def watch(frames):
    client, seen = anthropic.Anthropic(), []
    for frame in frames:
        source = {"type": "base64", "media_type": "image/png", "data": frame}
        seen.append({"role": "user", "content": [{"type": "image", "source": source}]})
        *stale, _ = pictures(seen)
        for part in stale:
            del part["source"]  # expect: THK107
            part.update(type="text", text="[earlier frame]")
        reply = client.messages.create(model="claude-opus-5-5", max_tokens=2000, messages=seen)
        seen.append({"role": "assistant", "content": reply.content})
