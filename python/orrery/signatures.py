"""From a function's annotations: its MCP declaration, and Python values for its JSON arguments."""

import collections.abc
import dataclasses
import datetime
import enum
import inspect
import pathlib
import sys
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np
import numpy.typing as npt

from orrery import ToolError, Type
from orrery.docstrings import read_docstring
from orrery.results import encode

Json = dict[str, Any]

DEEPEST = 6
SCALARS = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    pathlib.Path: "string",
    types.NoneType: "null",
}
UNIONS = (typing.Union, types.UnionType)
LISTS = (list, tuple, set, frozenset, collections.abc.Sequence, collections.abc.Iterable)
MAPPINGS = (dict, collections.abc.Mapping)


def hints_of(owner: Any) -> dict[str, Any]:
    """Annotations, evaluated one by one: a name that is not defined leaves just its own unknown."""
    owner = inspect.unwrap(owner)
    scope = vars(sys.modules.get(getattr(owner, "__module__", ""), typing))
    hints: dict[str, Any] = {}
    for base in reversed(getattr(owner, "__mro__", [owner])):
        for name, annotation in getattr(base, "__annotations__", {}).items():
            holder = types.SimpleNamespace(__annotations__={name: annotation})
            try:
                hints |= typing.get_type_hints(holder, scope, include_extras=True)
            except Exception:
                hints[name] = Any
    return hints


def split(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    """`list[float]` as `list` and `(float,)`, through aliases and Annotated."""
    hint = getattr(hint, "__value__", hint)
    if get_origin(hint) in (Annotated, typing.Required, typing.NotRequired):
        return split(get_args(hint)[0])
    return get_origin(hint) or hint, get_args(hint)


def extras(hint: Any, kind: type) -> list[Any]:
    return [extra for extra in getattr(hint, "__metadata__", ()) if isinstance(extra, kind)]


def fields_of(kind: Any) -> dict[str, Any]:
    """The fields of a dataclass, TypedDict or NamedTuple; otherwise none."""
    is_record = dataclasses.is_dataclass(kind) or typing.is_typeddict(kind)
    return hints_of(kind) if is_record or hasattr(kind, "_fields") else {}


def is_enum(kind: Any) -> bool:
    return isinstance(kind, enum.EnumType)


def schema_of(hint: Any, depth: int = 0) -> Json:
    kind, arguments = split(hint)
    if depth > DEEPEST:
        return {}
    if isinstance(kind, type) and kind in SCALARS:
        return {"type": SCALARS[kind]}
    if kind is Literal or is_enum(kind):
        return {"enum": encode(arguments or list(kind))}
    if kind in UNIONS:
        choices = [schema_of(choice, depth + 1) for choice in arguments]
        return {"anyOf": choices} if all(choices) else {}
    if kind is np.ndarray or kind in LISTS:
        elements = [element for element in arguments if element is not ...]
        alike = kind is not np.ndarray and elements and elements.count(elements[0]) == len(elements)
        schema: Json = {
            "type": "array",
            "items": schema_of(elements[0], depth + 1) if alike else {},
        }
        if kind is tuple and arguments and ... not in arguments:
            schema |= {"minItems": len(elements), "maxItems": len(elements)}
        return schema
    if fields := fields_of(kind):
        properties = {name: schema_of(field, depth + 1) for name, field in fields.items()}
        return {"type": "object", "properties": properties}
    return {"type": "object"} if kind in MAPPINGS else {}


def type_of(hint: Any) -> Type | None:
    """The scientific type that an annotation declares, also on the elements of a list."""
    if declared := extras(getattr(hint, "__value__", hint), Type):
        return typing.cast(Type, declared[0])
    if get_origin(hint) in (typing.Required, typing.NotRequired):
        return type_of(get_args(hint)[0])
    kind, arguments = split(hint)
    if kind not in (*UNIONS, *LISTS):
        return None
    inner = {type_of(a) for a in arguments if a not in (..., types.NoneType)}
    only = inner.pop() if len(inner) == 1 else None
    return Type(f"{only.name}[]", only.unit) if only and only.name and kind in LISTS else only


def units_within(hint: Any, depth: int = 0) -> set[str]:
    """The unit, perhaps empty, of every Type anywhere in an annotation."""
    hint = getattr(hint, "__value__", hint)
    parts = (*get_args(hint), *fields_of(get_origin(hint) or hint).values())
    inner = (units_within(part, depth + 1) for part in parts if depth <= DEEPEST)
    return {declared.unit for declared in extras(hint, Type)}.union(*inner)


def unusable_type(tool: str, port: str) -> ToolError:
    return ToolError(
        f"declares a Type that cannot be honoured, within `{port}` of {tool}. A Type goes on a "
        "parameter, on a number or list that is returned, or on a field of a returned record"
    )


def ports(tool: str, hints: dict[str, Any]) -> list[Json]:
    declared = {name: type_of(hint) for name, hint in hints.items()}
    for name, t in declared.items():
        if units_within(hints[name]) - ({t.unit} if t else set()):
            raise unusable_type(tool, name)
    return [{"name": name, "type": t.name, "unit": t.unit} for name, t in declared.items() if t]


def output_ports(tool: str, returned: Any) -> list[Json]:
    kind, arguments = split(returned)
    choices = [choice for choice in arguments if choice is not types.NoneType]
    if kind in UNIONS and len(choices) == 1:
        kind = split(choices[0])[0]
    fields = fields_of(kind)
    # Their members become the outputs, so there is no `result` to bear the Type.
    if (fields or kind in MAPPINGS) and type_of(returned):
        raise unusable_type(tool, "result")
    return ports(tool, fields or {"result": returned})


def describe_parameter(parameter: inspect.Parameter, hint: Any, note: str) -> Json:
    default = parameter.default
    if hint is None and isinstance(default, bool | str | int | float):
        # `steps=100` and `mass=1` look alike.
        hint = float if type(default) is int else type(default)
    schema = schema_of(hint)
    if note := " ".join(extras(hint, str)) or note:
        schema["description"] = note
    if isinstance(default, bool | str | int | float | tuple | list | enum.Enum):
        schema["default"] = encode(default)
    return schema


def declare(name: str, function: Callable[..., Any]) -> Json:
    """An entry of tools/list."""
    every = inspect.signature(function).parameters.values()
    parameters = {p.name: p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    hints = hints_of(function)
    description, notes = read_docstring(inspect.getdoc(function) or "", parameters)
    outputs = output_ports(name, hints.pop("return", None))
    inputs = ports(name, hints)
    schema = {
        "type": "object",
        "properties": {
            key: describe_parameter(parameter, hints.get(key), notes.get(key, ""))
            for key, parameter in parameters.items()
        },
        "required": [key for key, p in parameters.items() if p.default is p.empty],
        "additionalProperties": any(p.kind is p.VAR_KEYWORD for p in every),
    }
    declared = getattr(function, "_orrery", {}) | {"inputs": inputs, "outputs": outputs}
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "_meta": {"orrery/tool": declared},
    }


def choose(value: Any, choices: tuple[Any, ...]) -> Any:
    """The member of a union that is the value's own type, or else the first that it can become."""
    for choice in choices:
        if (kind := split(choice)[0]) is type(value) or (kind is float and type(value) is int):
            return choice
    wanted = {list: "array", dict: "object", str: "string", float: "integer"}.get(type(value))
    fitting = (c for c in choices if schema_of(c).get("type") in (wanted, None))
    return next(fitting, Any)


def with_complex_numbers(value: Any) -> Any:
    if isinstance(value, list):
        return [with_complex_numbers(item) for item in value]
    return to_python(value, complex) if isinstance(value, dict) else value


def with_floats(value: Any) -> Any:
    """A model may write 1 for 1.0, and an array of integers truncates what is stored in it."""
    if isinstance(value, list):
        return [with_floats(item) for item in value]
    return float(value) if type(value) is int else value


def to_python(value: Any, hint: Any) -> Any:
    """The value as the annotated type, where JSON has no such type."""
    kind, arguments = split(np.ndarray if hint == npt.ArrayLike else hint)
    if kind in UNIONS:
        return to_python(value, choose(value, arguments))
    if isinstance(value, list | dict) and getattr(kind, "__module__", "").startswith("pandas"):
        return kind(value)
    if isinstance(value, dict):
        if kind is complex:
            return complex(float(value["real"]), float(value["imag"]))
        fields = fields_of(kind)
        others = arguments[1] if kind in MAPPINGS and len(arguments) == 2 else Any
        members = {key: to_python(item, fields.get(key, others)) for key, item in value.items()}
        if kind in MAPPINGS and arguments[:1] in ((int,), (float,)):
            return {arguments[0](key): item for key, item in members.items()}
        return kind(**members) if fields else members
    if isinstance(value, list):
        if kind is np.ndarray:
            real = np.dtype[np.float64] in arguments
            return np.array(with_complex_numbers(with_floats(value) if real else value))
        if kind is tuple and len(arguments) == len(value) and ... not in arguments:
            return tuple(map(to_python, value, arguments))
        element = arguments[0] if kind in LISTS and arguments else Any
        items = [to_python(item, element) for item in value]
        return kind(items) if kind in (tuple, set, frozenset) else items
    if value is not None and (is_enum(kind) or kind in (complex, pathlib.Path)):
        return kind(value)
    if isinstance(value, str) and kind in (datetime.date, datetime.datetime):
        return kind.fromisoformat(value)
    return int(value) if kind is int and isinstance(value, float) and value.is_integer() else value


def bind_arguments(function: Callable[..., Any], arguments: Json) -> tuple[list[Any], Json]:
    signature = inspect.signature(function)
    hints = hints_of(function)
    named = {}
    for name, value in arguments.items():
        has_unit = (type_of(hints.get(name)) or Type()).unit
        named[name] = to_python(with_floats(value) if has_unit else value, hints.get(name))
    positional = [
        named.pop(p.name, p.default)
        for p in signature.parameters.values()
        if p.kind is p.POSITIONAL_ONLY and (p.name in named or p.default is not p.empty)
    ]
    try:
        signature.bind(*positional, **named)
    except TypeError as error:
        raise ToolError(f"{error}; it takes {', '.join(signature.parameters)}") from None
    return positional, named
