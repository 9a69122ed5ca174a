"""Judges the thinking settings, the model and the account, from one request to the next."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from lint_thinking.domains.context import Context
from lint_thinking.domains.variation.causes import Cause
from lint_thinking.domains.variation.reports import FAR, changes_from
from lint_thinking.domains.variation.search import Variation
from lint_thinking.domains.variation.siblings import Siblings
from lint_thinking.domains.variation.starts import Starts, repeated, starts_of
from lint_thinking.facts.conversation import Change, Kind
from lint_thinking.flow.cells import Op, Place
from lint_thinking.flow.constants import is_empty
from lint_thinking.flow.states import State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.quoting import note
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, entries_of

#: For each setting, the members that can change without restarting the cache.
_SETTINGS = {"thinking": ("display", "block_binding"), "output_config": ("format", "task_budget")}
_EFFORT = re.compile("(?i)think|effort|reasoning")
_ANOTHER_SETTING = "an object that holds the setting is changed, and the setting may stay the same"
_NOT_THE_ACCOUNT = ("timeout", "max_retries", "http_client", "default_headers", "base_url")


class SettingChanges:
    def __init__(self, context: Context) -> None:
        self._context, self._history, self._timing = context, context.history, context.timing

    def changes(self) -> Iterator[Change]:
        settings = (
            change
            for name, ignored in _SETTINGS.items()
            for change in self._setting(
                "thinking", f"`{name}`", starts_of(self._history, name), ignored
            )
        )
        ranked = sorted(settings, key=lambda change: bool(change.doubt))
        yield from {change.cause or change.at: change for change in ranked[::-1]}.values()
        models = {request.model for request in self._history.requests}
        if len(models - {None}) > 1:
            yield from self._setting("model", "the model", starts_of(self._history, "model"), ())
        clients = {call: self._client(call) for call in self._history.calls if call.route == "sdk"}
        if self._history.stores and any(not model or model.account_bound for model in models):
            yield from self._setting("account", "the client's key", clients, _NOT_THE_ACCOUNT)

    def _setting(
        self, kind: Kind, name: str, starts: Starts, ignored: tuple[str, ...]
    ) -> Iterator[Change]:
        exempt = self._history.model_cells if kind == "thinking" else ()
        live = repeated(self._timing, starts)
        variation = Variation(self._context, live, ignored, exempt, is_minor=kind != "thinking")
        for change, cause in changes_from(variation, kind, name):
            is_named = kind == "thinking" and cause.is_write and _names_effort(cause)
            if change.doubt == FAR and is_named:
                change = replace(change, doubt=None)
            elif change.doubt and not is_named:
                continue  # Something else that the same objects hold, such as the prompt.
            elif kind == "thinking" and cause.is_write and cause.state.path and not is_named:
                change = replace(change, doubt=_ANOTHER_SETTING)
            if kind == "thinking" and self._spells_default_effort(variation.choice_of(cause)):
                continue
            if (
                kind == "thinking"
                and not is_named
                and self._changes_model_too(variation.trace, cause)
            ):
                continue
            if cause.is_write and cause.state.path[:1] == (ANY,) and cause.state.path[1:]:
                continue  # It adds one entry to a table of requests or of models.
            if cause.is_write or cause.what != "a file":
                yield change
        for earlier, later, doubt, write in Siblings(self._context, starts, ignored).differences():
            if kind != "thinking" or not (
                doubt or _is_no_other_setting(earlier.ingredients ^ later.ingredients)
            ):
                related = (note(earlier.site, "an earlier request of the conversation"),)
                ids = [
                    [
                        r.model_id
                        for c, rs in self._history.calls.items()
                        if c.site is v.site
                        for r in rs
                    ]
                    for v in (earlier, later)
                ]
                models = (ids[0][0], ids[1][0]) if [len(each) for each in ids] == [1, 1] else ()
                what = f"this request resends the history, and {name} is not the same"
                yield Change(
                    kind,
                    (write or later.site).at,
                    what,
                    related,
                    models=tuple(filter(None, models)) if kind == "model" else (),
                )

    def _changes_model_too(self, trace: Trace, cause: Cause) -> bool:
        """It picks or replaces an object that has the model, and then the cache is lost anyway."""
        holders = self._history.model_sources.by_cell
        replaces = isinstance(cause.subject, Place) and cause.subject in holders
        edges = (edge for _, edge in trace.trail(cause.state) if edge and edge.op is Op.DERIVE)
        return replaces or any(isinstance(e.target, n.Index) and e.target in holders for e in edges)

    def _spells_default_effort(self, choice: n.Node | None) -> bool:
        """`{"effort": "medium"} if ... else omit`, on a model whose default that is."""
        if not isinstance(choice, n.IfExp):
            return False
        arms = [arm for arm in (choice.body, choice.otherwise) if not is_empty(arm)]
        efforts = {n.string_of(entries_of(arm).get("effort", arm)) for arm in arms}
        return efforts == {
            r.model.default_effort if r.model else "" for r in self._history.requests
        }

    def _client(self, call: ApiCall) -> list[State]:
        client = call.site.callee
        while isinstance(client, n.Attribute) and client.name not in ("messages",):
            client = client.base
        client = client.base if isinstance(client, n.Attribute) else client
        return [
            State(
                client.base
                if n.last_name(client) == "beta" and isinstance(client, n.Attribute)
                else client
            )
        ]


def _is_no_other_setting(differing: frozenset[object]) -> bool:
    """A default that is spelt out, or a sentence, which is the prompt that a setting follows."""
    is_prompt = any(isinstance(each, str) and " " in each for each in differing)
    return is_prompt or differing <= {"high", "adaptive"}


def _names_effort(write: Cause) -> bool:
    """A second sign, beside the trace that leads to the write."""
    return any(_EFFORT.search(str(node.label)) for node in write.node.walk())
