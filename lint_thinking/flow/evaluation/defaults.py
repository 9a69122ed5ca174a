"""The defaults and choices of parameters and command-line options."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lint_thinking.flow.evaluation import sequences
from lint_thinking.flow.evaluation.outcomes import Outcome, is_unknown
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import keyword
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.evaluation.evaluator import Evaluator


def _option_defaults(ev: Evaluator, options: list[Node], name: str) -> list[list[Outcome]]:
    flag, found = "--" + name.replace("_", "-"), []
    for option in options:
        if any(kid.kind == "const" and kid.value in (flag, name) for kid in option.kids[1:]):
            default, choices = keyword(option, "default"), keyword(option, "choices")
            found += [ev.evaluate(default)] if default else []
            for menu in ev.evaluate(choices) if choices else ():
                listed = sequences.constants(ev, menu.value) or ()
                found += [[Outcome(item, origin=choices)] for item in listed]
    return found


def of_parameter(ev: Evaluator, parameter: Node) -> list[list[Outcome]]:
    """A parameter's own default, and that of a command-line option which fills it."""
    decorators = [d for d in parameter.parent.parent.kids[0].kids if d.name == "option"]
    own = [ev.evaluate(parameter.kids[1])] if parameter.kids[1] else []
    return own + _option_defaults(ev, decorators, parameter.name)


def of_parsed_option(ev: Evaluator, value: Value, key: Any) -> list[list[Outcome]]:
    if value.node.name != "parse_args" or value.path or is_unknown(key):
        return []
    options = [access.parent for access in value.node.tree.named("attr", "add_argument")]
    return _option_defaults(ev, options, str(key))
