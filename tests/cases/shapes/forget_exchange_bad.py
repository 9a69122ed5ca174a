import anthropic

client = anthropic.Anthropic()


def main():
    exchanges = []
    while True:
        match input("> ").split():
            case ["/quit"]:
                return
            case ["/forget", number]:
                exchanges.pop(int(number))  # expect: THK105|THK106
            case words:
                asked = {"role": "user", "content": " ".join(words)}
                flat = [message for pair in exchanges for message in pair]
                reply = client.messages.create(model="claude-opus-5-5", max_tokens=3000, messages=flat + [asked])
                exchanges.append((asked, {"role": "assistant", "content": reply.content}))


main()
