"""Addresses in the vendor's documentation."""

_DOCS = "https://platform.claude.com/docs/en/"


def docs(page: str) -> str:
    return _DOCS + page


def preserved_thinking(anchor: str) -> str:
    return docs(f"build-with-claude/preserved-thinking#{anchor}")


def thinking(anchor: str) -> str:
    return docs(f"build-with-claude/thinking#{anchor}")
