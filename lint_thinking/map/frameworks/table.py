"""The columns of a framework's table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lint_thinking.facts.conversation import Kind
from lint_thinking.facts.request import Route
from lint_thinking.flow.cells import Path


class Takes(NamedTuple):
    """What the framework puts in a hook's parameter, and where in it."""

    #: A position, not counting `self`, or a name.
    parameter: int | str
    #: `state` is shared by all hooks and tools. `context` is what the user gives to a run.
    role: Literal["messages", "state", "context", "agent", "progress"]
    path: Path = ()


@dataclass(frozen=True)
class Hook:
    """Functions of the user's that the framework runs between two requests."""

    #: How they are known, and what `names` then are:
    #: - `method`: methods of a class that derives from one of `Framework.hook_bases`
    #: - `decorator`: the framework's decorators, or methods of the agent that decorate
    #: - `argument`: `call` for a call's first argument, `call.keyword` for a keyword's
    #: - `annotation`: endings of the framework's types, on the first parameter
    by: Literal["method", "decorator", "argument", "annotation"]
    names: tuple[str, ...]
    takes: tuple[Takes, ...] = ()
    #: What becomes of its result:
    #: - `handed request`: it hands a request to its second parameter
    #: - `request`: it returns one, whose messages become the history
    #: - `update`: it returns changes to the state
    #: - `system`, `tools`, `messages`: it returns that, or for `tools` whether one is offered
    gives: Literal["handed request", "request", "update", "system", "tools", "messages", ""] = ""
    #: It runs once for each run, and so matters only where runs share a history.
    per_run: bool = False
    is_tool: bool = False
    #: A keyword of its decorator, and the value that it must, or must not, have.
    only_with: tuple[str, object] | None = None
    unless: tuple[str, object] | None = None


@dataclass(frozen=True)
class Component:
    """Something ready-made that edits the prefix."""

    package: str
    name: str
    kind: Kind
    #: A clause to follow its name.
    what: str
    #: In place of the framework's advice for the kind.
    advice: str = ""
    #: A keyword, and the values that make it harmless.
    unless: tuple[str, tuple[object, ...]] | None = None
    doubt: str | None = None


class Default(NamedTuple):
    """A component that an agent has unless one of some keywords is given."""

    component: Component
    replaced_by: tuple[str, ...]


class Option(NamedTuple):
    """A component that a keyword of the agent switches on with one value."""

    component: Component
    keyword: str
    value: object


@dataclass(frozen=True)
class ModelClass:
    names: tuple[str, ...]
    #: For each field of the API, where its keywords have it. `model` may come first instead.
    fields: Mapping[str, tuple[Path, ...]]
    any_vendor: bool = False


@dataclass(frozen=True)
class Framework:
    name: str
    route: Route
    packages: tuple[str, ...]
    #: The calls that make an agent, which take the model first or as `model`.
    agents: tuple[str, ...]
    #: The methods that run one. `__call__` stands for calling it.
    runs: tuple[str, ...]
    models: tuple[ModelClass, ...]
    #: Where an agent's keywords have `system` and `tools`, and fields that go to its model.
    fields: Mapping[str, tuple[Path, ...]]
    hooks: tuple[Hook, ...] = ()
    components: tuple[Component, ...] = ()
    advice: Mapping[Kind, str] = field(default_factory=dict)
    #: Fields that it drops or corrects, or refuses with an error of its own.
    repaired: frozenset[str] = frozenset()
    default_models: Mapping[str, str] = field(default_factory=dict)
    hook_bases: tuple[str, ...] = ()
    #: Where a request object has `system` and `tools`. It has `messages` under that name.
    request_fields: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)
    #: The keyword of a run for the user's own object.
    context: str = ""
    #: The keyword of an agent for what keeps its history, and the classes that do so on disk.
    keeper: str = ""
    durable_keepers: tuple[str, ...] = ()
    #: Where a run is given earlier messages: a keyword, or `0` and the way into that argument.
    given_history: Path = ()
    #: What leads from a run's result to the messages. A name with `()` is a method.
    returned_history: tuple[str, ...] = ()
    #: The agent's own attributes that hold its history, and its `system`.
    history_attribute: str = ""
    system_attribute: str = ""
    #: The agent's attribute that holds its tools, and the methods of it that change them.
    tool_registry: tuple[str, tuple[str, ...]] = ("", ())
    #: A tool that appears during one run is announced in a message, and `tools` stays as it is.
    reveals_tools: bool = False
    default: Default | None = None
    options: tuple[Option, ...] = ()
    #: The models on which it retries with `drop_block`, by the start of their ids.
    recovers_on: tuple[str, ...] = ()
