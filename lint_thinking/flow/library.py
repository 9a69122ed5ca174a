"""What builtins and common libraries do with what they are given. A new idiom is a row here."""

from __future__ import annotations

from typing import NamedTuple

from lint_thinking.flow.cells import Op
from lint_thinking.syntax.fields import ANY, ITEM

RECEIVER, EVERY = -1, -2
Step = tuple[Op, str]
#: An argument's position, `RECEIVER` or `EVERY`, and the steps from it to the call's result.
Effect = tuple[int, tuple[Step, ...]]

SAME: Step = (Op.SAME, "")
COPY: Step = (Op.COPY, "")
CLONE: Step = (Op.CLONE, "")
DERIVE: Step = (Op.DERIVE, "")
EACH: Step = (Op.GET, ITEM)
LISTED: Step = (Op.PUT, ITEM)


def _rows(*rows: tuple[str, list[Effect]]) -> dict[str, list[Effect]]:
    return {name: effects for names, effects in rows for name in names.split()}


def _member(position: int, index: int) -> Effect:
    return position, (EACH, (Op.PUT, str(index)), LISTED)


#: A list of lists, joined into one.
FLATTENED: list[Effect] = [(0, (EACH, COPY)), (0, ((Op.MAP, ""),))]

FUNCTIONS = _rows(
    ("iter aiter create_task ensure_future wait_for shield closing aclosing run", [(0, (SAME,))]),
    ("tqdm MappingProxyType nullcontext vars field Field PrivateAttr urlopen", [(0, (SAME,))]),
    ("cast", [(1, (SAME,))]),
    ("list tuple set frozenset sorted reversed deque islice cycle", [(0, (COPY,))]),
    ("copy dict OrderedDict replace evolve SimpleNamespace", [(0, (COPY,))]),
    ("chain ChainMap", [(EVERY, (COPY,))]),
    ("from_iterable", FLATTENED),
    ("filter filterfalse takewhile dropwhile", [(1, (COPY,))]),
    ("deepcopy dumps loads load safe_load safe_dump asdict jsonable_encoder", [(0, (CLONE,))]),
    ("decode encode packb unpackb to_builtins", [(0, (CLONE,))]),
    ("next anext", [(0, (EACH,)), (1, (SAME,))]),
    ("choice", [(0, (EACH,))]),
    ("gather", [(EVERY, (LISTED,))]),
    ("enumerate", [_member(0, 1), (0, (DERIVE, (Op.PUT, "0"), LISTED))]),
    ("zip zip_longest", [_member(0, 0), _member(1, 1), _member(2, 2)]),
    ("groupby", [(0, (COPY, (Op.PUT, "1"), LISTED))]),
    ("str int float bool len repr isinstance hasattr sum min max abs round", [(EVERY, (DERIVE,))]),
    ("any all range format type id hash dedent Path open divmod print", [(EVERY, (DERIVE,))]),
    ("getattr setattr super map partial defaultdict ContextVar reduce", []),
    ("import_module __import__ dump", []),
)

METHODS = _rows(
    ("copy model_copy _replace override", [(RECEIVER, (COPY,))]),
    ("result raise_for_status __enter__ __aenter__ __aiter__", [(RECEIVER, (SAME,))]),
    ("enter_context enter_async_context run_until_complete create_task", [(0, (SAME,))]),
    ("model_dump model_dump_json to_dict to_json _asdict dict json", [(RECEIVER, (CLONE,))]),
    ("encode decode read removeprefix iter_lines aiter_lines", [(RECEIVER, (CLONE,))]),
    ("model_validate model_validate_json parse_obj validate_python dump_python", [(0, (CLONE,))]),
    ("popleft get_nowait __next__ __anext__", [(RECEIVER, (EACH,))]),
    ("values", [(RECEIVER, ((Op.GET, ANY), LISTED))]),
    ("items", [(RECEIVER, ((Op.GET, ANY), (Op.PUT, "1"), LISTED))]),
)

#: `mapping.get(key, default)`, less the read itself. A key that is not written out decides it too.
LOOKUP: list[Effect] = [(1, (SAME,))]
LOOKUP_BY_KEY: list[Effect] = [*LOOKUP, (0, (DERIVE,))]

#: `state.set(key, value)`, on a library's own state that `state.get(key)` reads back.
SETTERS = ("chainlit.user_session.set",)

#: Methods of the builtin types. A project's class is never guessed from one of these.
BUILTIN_METHODS = frozenset(name for kind in (str, bytes, list, dict, set) for name in dir(kind))
BUILTIN_METHODS |= {
    "open",
    "close",
    "read",
    "write",
    "flush",
    "exists",
    "resolve",
    "wait",
    "cancel",
}
TEXT_METHODS = frozenset(dir(str)) - METHODS.keys()
#: They give text, a number or a flag.
SCALAR_FUNCTIONS = frozenset({"str", "int", "float", "bool", "len", "repr", "round", "isinstance"})
SCALAR_METHODS = frozenset(
    {"join", "format", "strip", "lstrip", "rstrip", "lower", "upper", "startswith", "endswith"}
    | {"read_text", "strftime", "isoformat"}
)
#: Functions whose keywords become the fields of their result, as those of any class do.
KEYWORD_BUILDERS = frozenset(
    {"dict", "replace", "evolve", "_replace", "model_construct", "override"}
)
#: The keywords of `field(...)` and its kin that give a default, or something that makes one.
DEFAULT, DEFAULT_FACTORIES = "default", ("default_factory", "factory")


class Runner(NamedTuple):
    """A function that calls one of its arguments."""

    position: int
    keyword: str = ""
    #: The keyword that holds the arguments as a tuple. Without one they follow the callable.
    arguments: str = ""


RUNNERS = {
    "to_thread": Runner(0), "run_in_executor": Runner(1), "submit": Runner(0),
    "run_sync": Runner(0), "call_soon": Runner(0), "run_in_threadpool": Runner(0),
    "start_soon": Runner(0), "add_task": Runner(0),
    "Thread": Runner(1, "target", "args"), "Process": Runner(1, "target", "args"),
}  # fmt: skip

PROPERTIES = ("property", "cached_property", "computed_field")
CONTEXT_MANAGERS = ("contextmanager", "asynccontextmanager")
CACHES = ("cache", "lru_cache", "cached_property", "cache_resource", "cache_data", "alru_cache")
ENUMS = ("Enum", "StrEnum", "IntEnum", "Flag", "IntFlag")
