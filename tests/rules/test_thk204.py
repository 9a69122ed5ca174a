from tests.rules.programs import each, flagged, in_tool_loop
from tests.support import codes

FAULTY = {
    "skipped-in-a-loop": in_tool_loop("""
        def convert(content):
            blocks = []
            for block in content:
                if block.type == "thinking" and not block.thinking:
                    continue
                blocks.append(block)
            return blocks
    """),
    "kept-only-with-text": in_tool_loop("""
        def convert(content):
            return [b for b in content if b.type != "thinking" or b.thinking.strip()]
    """),
    "serializer-drops-empty-strings": in_tool_loop("""
        def compact(fields):
            return {key: value for key, value in fields.items() if value not in (None, "")}

        def convert(content):
            return [compact(block.model_dump()) for block in content]
    """),
}

CORRECT = {
    "blank-text-blocks": in_tool_loop("""
        def convert(content):
            return [b for b in content if b.type != "text" or b.text.strip()]
    """),
    "or-ed-with-the-signature": in_tool_loop("""
        def convert(content):
            return [b for b in content if b.type != "thinking" or b.thinking or b.signature]
    """),
    "exclude-none-and-defaults": in_tool_loop("""
        def convert(content):
            return [b.model_dump(exclude_none=True, exclude_defaults=True) for b in content]
    """),
    "serializer-drops-only-none": in_tool_loop("""
        def convert(content):
            return [{k: v for k, v in b.model_dump().items() if v is not None} for b in content]
    """),
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK204"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'if block.type == "thinking" and not block.thinking:'
    assert flagged(FAULTY["skipped-in-a-loop"]) == [(line, "error")]
