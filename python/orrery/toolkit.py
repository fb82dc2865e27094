"""Imports a toolkit file, and finds its tools."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from orrery.signatures import bind_arguments, declare

# It gives the function, so that a class is built only when one of its methods is wanted.
Finder = Callable[[], Callable[..., Any]]

FOLDER_PACKAGE = "toolkit_folder"


def import_file(file: Path, roots: list[str]) -> ModuleType:
    sys.path[:] = [roots[0], *sys.path, *roots[1:]]
    importlib.invalidate_caches()
    package = sys.modules[FOLDER_PACKAGE] = ModuleType(FOLDER_PACKAGE)
    package.__path__ = [roots[0]]
    module = ModuleType(file.stem if file.stem not in sys.modules else f"toolkit_{file.stem}")
    module.__file__ = str(file)
    module.__package__ = FOLDER_PACKAGE  # for relative imports
    sys.modules[module.__name__] = module
    sys.argv[:] = [str(file)]
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def defined_in(module: ModuleType, is_kind: Callable[[Any], bool]) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(module).items()
        if not name.startswith("_")
        and callable(value)
        and getattr(value, "__module__", None) == module.__name__
        and is_kind(inspect.unwrap(value))
    }


def public_functions(module: ModuleType) -> list[str]:
    if listed := vars(module).get("__all__"):
        return [name for name in listed if not inspect.isclass(vars(module).get(name))]
    return [name for name in defined_in(module, inspect.isfunction) if name != "main"]


def needs_no_arguments(kind: type) -> bool:
    try:
        inspect.signature(kind).bind()
    except (TypeError, ValueError):
        return False
    return True


class Toolkit:
    def __init__(self, files: list[str], roots: list[str], names: list[str]) -> None:
        self.module = import_file(Path(files[0]), roots)
        self.instance = functools.cache(lambda kind: kind())
        found = {name: self.find(name) for name in names or public_functions(self.module)}
        self.tools = {name: finder for name, finder in found.items() if finder}

    def find(self, name: str) -> Finder | None:
        if callable(function := vars(self.module).get(name)):
            return lambda: function
        owner, _, method = name.rpartition(".")
        for class_name, kind in defined_in(self.module, inspect.isclass).items():
            has_method = not method.startswith("_") and callable(getattr(kind, method, None))
            if owner in ("", class_name) and has_method and needs_no_arguments(kind):
                return functools.partial(self.method, kind, method)
        return None

    def method(self, kind: type, name: str) -> Any:
        return getattr(self.instance(kind), name)

    def listing(self) -> list[dict[str, Any]]:
        return [declare(name, finder()) for name, finder in self.tools.items()]

    def call(self, name: str, arguments: dict[str, Any]) -> Any:
        function = self.tools[name]()
        positional, named = bind_arguments(function, arguments)
        value = function(*positional, **named)
        if inspect.iscoroutine(value):
            import asyncio

            return asyncio.run(value)
        return list(value) if inspect.isgenerator(value) else value
