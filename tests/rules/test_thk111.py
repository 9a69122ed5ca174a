from tests.rules.programs import each, flagged
from tests.support import codes

FAULTY = {
    "image-url": """
        source = {"type": "url", "url": "https://cam.example/latest.jpg"}
        history = [user([{"type": "image", "source": source}])]
        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(ask(history)))
    """,
    "document-url-from-a-helper": """
        def document(url):
            return {"type": "document", "source": {"type": "url", "url": url}}

        messages = [user([document(sys.argv[1])])]
        while (reply := ask(messages, tools=TOOLS)).stop_reason == "tool_use":
            messages += [assistant(reply), results(reply)]
    """,
    "typed-constructors": """
        from anthropic.types import ImageBlockParam, URLImageSourceParam
        history = []
        for url in sys.stdin:
            source = URLImageSourceParam(type="url", url=url)
            history.append(user([ImageBlockParam(type="image", source=source)]))
            history.append(assistant(ask(history)))
    """,
}

CORRECT = {
    "file-id": """
        history = []
        for name in sys.stdin:
            history.append(user([{"type": "image", "source": {"type": "file", "file_id": name}}]))
            history.append(assistant(ask(history)))
    """,
    "base64": """
        history = []
        for data in sys.stdin:
            source = {"type": "base64", "media_type": "image/png", "data": data}
            history.append(user([{"type": "image", "source": source}]))
            history.append(assistant(ask(history)))
    """,
    "url-in-a-single-request": """
        for url in sys.stdin:
            print(text_of(ask([user([{"type": "image", "source": {"type": "url", "url": url}}])])))
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source, extend_select=["THK111"]) == ["THK111"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source, extend_select=["THK111"]) == []


def test_line_and_severity():
    line = 'source = {"type": "url", "url": "https://cam.example/latest.jpg"}'
    assert flagged(FAULTY["image-url"], extend_select=["THK111"]) == [(line, "error")]
