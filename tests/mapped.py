"""Runs the analysis on the rules' small programs, and gives its facts."""

from textwrap import dedent

from lint_thinking.analysis import analyse
from lint_thinking.api.models import Catalogue
from lint_thinking.map.options import Options
from lint_thinking.project.cache import Cache
from lint_thinking.project.documents import from_bytes
from lint_thinking.project.sources import ProjectSources
from tests.rules.programs import project


def facts_of(source):
    files = {path: dedent(text) for path, text in project(source).items()}
    documents = {path: from_bytes(path, text.encode()) for path, text in files.items()}
    sources = ProjectSources(documents, Cache(None), None, lambda *_: None)
    facts = analyse(sources, Options(Catalogue({})))
    assert facts.failures == []
    return facts


def changes(source):
    """The sure changes to histories that replay thinking."""
    facts = facts_of(source)
    replaying = [history for history in facts.conversations if history.replays_thinking]
    assert replaying, "silence would prove nothing"
    return [change for history in replaying for change in history.changes if not change.doubt]


def kinds(source):
    return sorted(change.kind for change in changes(source))


def filled(template, code):
    """The template with `code` in place of the line `HOLE`, at that line's indentation."""
    before, _, after = dedent(template).partition("HOLE")
    margin = before.rpartition("\n")[2]
    return before + dedent(code).strip().replace("\n", "\n" + margin) + after
