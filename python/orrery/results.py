"""Turns what a tool returns into JSON."""

import dataclasses
import enum
import filecmp
import itertools
import math
import os
import re
import shutil
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from orrery import ToolError

DEEPEST = 50
LARGEST_DENSE = 10_000


def is_a(value: object, module: str, name: str) -> bool:
    """isinstance, for a library that may not be loaded."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def free_name(stem: str, suffix: str) -> str:
    names = (f"{stem}_{number}{suffix}" for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def save_figure(figure: Any) -> str:
    name = free_name("figure", ".png")
    figure.savefig(name, bbox_inches="tight")
    return name


def open_figures() -> list[Any]:
    """What has been drawn with pyplot, which then forgets it."""
    plots = sys.modules.get("matplotlib.pyplot")
    if not plots:
        return []
    figures = [plots.figure(number) for number in plots.get_fignums()]
    plots.close("all")
    return figures


def into_workspace(text: str) -> str:
    """A file that a tool wrote to /tmp or beside its own code would be lost: bring it in."""
    if not os.path.isfile(text) or os.stat(text).st_dev != os.stat("/").st_dev:
        return text
    path = Path(text)
    if os.path.isfile(path.name) and filecmp.cmp(path, path.name, shallow=False):
        return path.name
    name = free_name(path.stem, path.suffix) if os.path.lexists(path.name) else path.name
    return shutil.copyfile(path, name)


def simplify(value: Any) -> Any:
    """One step towards JSON, for a value that is not of a JSON type."""
    if isinstance(value, enum.Enum):
        return value.value
    if is_a(value, "astropy.units", "Quantity"):
        return {"value": value.value, "unit": str(value.unit)}
    if is_a(value, "pint", "Quantity"):
        return {"value": value.magnitude, "unit": str(value.units)}
    if isinstance(value, complex | np.complexfloating):
        return {"real": value.real, "imag": value.imag}
    if isinstance(value, float | np.floating) or is_a(value, "sympy", "Float"):
        return float(value)
    if isinstance(value, np.ndarray | np.generic) or is_a(value, "sympy", "MatrixBase"):
        return value.tolist()
    if isinstance(value, int) or is_a(value, "sympy", "Integer"):
        return int(value)
    if is_a(value, "scipy.sparse", "sparray") or is_a(value, "scipy.sparse", "spmatrix"):
        if math.prod(value.shape) <= LARGEST_DENSE:
            return value.toarray()
        entries = value.tocoo()
        return {"shape": value.shape, "indices": entries.coords, "values": entries.data}
    if is_a(value, "pandas", "DataFrame"):
        if not (value.index.is_unique and value.columns.is_unique):
            return value.to_dict("split")
        numbered = is_a(value.index, "pandas", "RangeIndex")
        return value.to_dict("list" if numbered else "dict")
    if is_a(value, "pandas", "Series"):
        return value.to_dict() if value.index.is_unique else list(value.items())
    if is_a(value, "pandas", "Index") or is_a(value, "pandas.api.extensions", "ExtensionArray"):
        return list(value)
    if is_a(value, "matplotlib.figure", "Figure"):
        return save_figure(value)
    if is_a(value, "matplotlib.axes", "Axes"):
        return value.figure
    if is_a(value, "rdkit.Chem", "Mol"):
        return sys.modules["rdkit.Chem"].MolToSmiles(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=False))
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, Collection) and type(value).__module__ in ("builtins", "collections"):
        return list(value)
    # An address would make the same call give different results.
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))


def encode(value: Any, depth: int = 0) -> Any:
    kind = type(value)
    if kind is float:
        return (
            value
            if math.isfinite(value)
            else str(value).replace("inf", "Infinity").replace("nan", "NaN")
        )
    if kind is int:
        return value if -(2**63) <= value < 2**63 else str(value)
    if kind is str:
        return into_workspace(value) if value.startswith("/") else value
    if value is None or kind is bool:
        return value
    if depth > DEEPEST:
        raise ToolError(f"its result holds itself, or is nested over {DEEPEST} deep")
    if kind is list:
        return [encode(item, depth + 1) for item in value]
    if kind is dict:
        return {str(key): encode(item, depth + 1) for key, item in value.items()}
    return encode(simplify(value), depth + 1)


def reported_failure(value: Any) -> str:
    """Why an encoded result says that the tool failed, or nothing."""
    if not isinstance(value, dict):
        return ""
    metadata = value["metadata"] if isinstance(value.get("metadata"), dict) else {}
    error = metadata.get("error") or value.get("error")
    has_status = "error" in (value.get("status"), metadata.get("status"))
    has_nothing = (
        value.get("result", 0) is None
        or value.get("success") is False
        or all(item is None for key, item in value.items() if key != "error")
    )
    # A number is an uncertainty.
    if not has_status and not (has_nothing and error and not isinstance(error, float | int)):
        return ""
    return str(error or metadata.get("message") or value.get("message") or value)
