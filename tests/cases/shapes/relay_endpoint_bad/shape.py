from itertools import filterfalse


def is_directive(message):
    return message["role"] in {"system", "developer"}


def split(messages):
    header = "\n".join(m["content"] for m in filter(is_directive, messages))  # expect: THK104
    return list(filterfalse(is_directive, messages)), header
