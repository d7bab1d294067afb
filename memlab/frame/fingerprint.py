"""A digest of a user's object as it is written: its code, its values and the globals that it reads.

It names the object in saved runs, since unlike a trace it outlasts an upgrade of JAX. It can miss a
change, so `tracing` has the last word. Comments, docstrings and the code's file make no difference.
"""

import dis
import hashlib
import sys
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {"memlab", "jax", "jaxlib", "flax", "optax", "distrax", "gymnax", "numpy", "scipy"}
FLAX_ATTRIBUTES = {"parent", "name", "scope", "_id", "_state", "_parent_ref"}
_BOOKKEEPING = {*FLAX_ATTRIBUTES, "_compact_name_scope_methods", "_abc_impl"}
_WRAPPED = ("__wrapped__", "__func__", "wrapped", "fget", "fun", "func", "args", "keywords")
_FILLER = {"PUSH_NULL", "NOP", "EXTENDED_ARG", "RESUME"}  # they vary with where code is compiled


def fingerprint(thing: Any) -> str:
    """It begins with Python's version, since only then can two be compared."""
    digest = hashlib.sha256(" ".join(_words(thing, {})).encode()).hexdigest()[:16]
    return f"{sys.version_info.major}.{sys.version_info.minor}:{digest}"


def _words(value: Any, seen: dict[int, Any]) -> Iterator[str]:
    if value is None or isinstance(value, str | bytes | int | float | complex | range | slice):
        yield repr(value)
    elif isinstance(value, set | frozenset):
        yield from sorted(" ".join(_words(one, seen)) for one in value)
    elif hasattr(value, "tolist") and not isinstance(value, type):
        if "key" in str(value.dtype):  # a typed random key has no bytes of its own
            yield str(value)
        else:
            yield f"{value.shape}{hashlib.sha256(np.asarray(value).tobytes()).hexdigest()}"
    elif isinstance(value, tuple | list) or id(value) not in seen:
        seen[id(value)] = value  # kept alive, so that its id is not used again
        for part in _parts(value):
            yield from _words(part, seen)
        yield ";"


def _parts(value: Any) -> list[Any]:
    match value:
        case tuple() | list():
            return [type(value), *(x for x in value if x is not value)]
        case dict():
            return list(value.items())
        case CodeType():
            return _instructions(value)
        case ModuleType():
            return [value.__name__]
        case type() if _is_users(value.__module__):
            own = vars(value).items()
            kept = [x for x in own if not x[0].startswith("__") or x[0] == "__call__"]
            return [value.__bases__, [x for x in kept if x[0] not in _BOOKKEEPING]]
        case FunctionType() if _is_users(value.__globals__.get("__name__", "")):
            read = _globals_read(value.__code__, value.__globals__)
            return [value.__code__, value.__defaults__, value.__kwdefaults__, *read, *_cells(value)]
        case type():
            return [value.__name__]
    if wrapped := [getattr(value, x) for x in _WRAPPED if x in dir(value) and _is_wrapper(value)]:
        return wrapped
    if isinstance(value, FunctionType):  # a library's, such as an initialiser and its scale
        return [value.__qualname__, [x for x in _cells(value) if isinstance(x, int | float | str)]]
    if (
        _is_users(type(value).__module__)
        or "gymnax" in type(value).__module__
        or is_dataclass(value)
    ):
        named = [x.name for x in fields(value)] if is_dataclass(value) else []
        names = sorted({*named, *getattr(value, "__dict__", ())} - _BOOKKEEPING)
        return [type(value), [(name, getattr(value, name)) for name in names]]
    return [type(value)]


def _is_users(module: str) -> bool:
    return module.split(".")[0] not in (_LIBRARIES | sys.stdlib_module_names) - {"__main__"}


def _is_wrapper(value: Any) -> bool:
    return isinstance(value, FunctionType) or not _is_users(type(value).__module__)


def _cells(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or () if "empty" not in repr(cell)]


def _instructions(code: CodeType) -> list[Any]:
    kept = [x for x in dis.get_instructions(code) if x.opname not in _FILLER]

    def argument(x: dis.Instruction) -> Any:
        jumps = x.opcode in dis.hasjrel
        return sum(other.offset < x.argval for other in kept) if jumps else x.argval

    return [(x.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument(x)) for x in kept]


def _globals_read(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """Not those that it writes: a log of calls differs each time, and changes nothing."""
    steps = list(dis.get_instructions(code))
    written = {x.argval for x in steps if x.opname == "STORE_GLOBAL"}
    for step, then in pairwise(steps):
        if step.opname == "LOAD_GLOBAL" and step.argval not in written and then.argval != "append":
            value = namespace.get(step.argval)
            if isinstance(value, ModuleType) and _is_users(value.__name__):
                value = vars(value).get(str(then.argval))
            yield value
        if isinstance(step.argval, CodeType):
            yield from _globals_read(step.argval, namespace)
