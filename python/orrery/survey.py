"""Prints what a toolkit file needs, as JSON. It runs outside the sandbox, so it only parses."""

import ast
import json
import sys
import tomllib
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

TABLE = tomllib.loads(Path(__file__).with_name("packages.toml").read_text())
LARGEST_FILE = 16 << 20


def imports(file: Path) -> Iterator[tuple[int, list[str]]]:
    """The leading dots and the parts of each name that an import statement may mean."""
    if file.stat().st_size > LARGEST_FILE:
        raise ValueError(f"it is over {LARGEST_FILE >> 20} MiB")
    for node in ast.walk(ast.parse(file.read_bytes(), file.name)):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            yield from ((node.level, [*module, alias.name]) for alias in node.names)


def module_files(folder: Path, parts: list[str]) -> list[Path]:
    """The files under `folder` that importing a dotted name runs."""
    files = []
    for part in parts:
        folder /= part
        if (package := folder / "__init__.py").is_file():
            files.append(package)
        elif (module := folder.with_suffix(".py")).is_file():
            return [*files, module]
    return files


class Survey:
    def __init__(self, toolkit: Path) -> None:
        self.files = [toolkit]
        self.roots = [toolkit.parent]
        self.libraries: set[str] = set()
        for file in self.files:  # It grows meanwhile.
            try:
                names = list(imports(file))
            except (SyntaxError, ValueError, OSError):
                if file == toolkit:
                    raise
                continue  # If the toolkit does import it, Python will say what is wrong.
            for dots, parts in names:
                found = self.find(file, dots, parts)
                self.files += [file for file in found if file not in self.files]

    def find(self, importer: Path, dots: int, parts: list[str]) -> list[Path]:
        if dots:
            return module_files(importer.parents[min(dots, len(importer.parents)) - 1], parts)
        if found := module_files(self.roots[0], parts):
            return found
        if parts[0] in TABLE["packages"] or parts[0] in sys.modules or find_spec(parts[0]):
            self.libraries.update(".".join(parts[: end + 1]) for end in range(len(parts)))
            return []
        for root in [*self.roots[0].parents, importer.parent]:
            if found := module_files(root, parts):
                self.roots += [] if root in self.roots else [root]
                return found
        return []

    def needs(self) -> dict[str, list[str]]:
        packages = {p for name in self.libraries for p in TABLE["packages"].get(name, [])}
        return {
            "files": [str(file) for file in self.files],
            "roots": [str(root) for root in self.roots],
            "packages": sorted(packages),
            "warm": sorted(self.libraries & set(TABLE["warm"])),
            "common": TABLE["common"],
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    try:
        print(json.dumps(Survey(Path(sys.argv[1]).resolve()).needs()))
    except SyntaxError as error:
        sys.exit(f"line {error.lineno or 1} is not Python: {error.msg}")
    except (ValueError, OSError, RecursionError, MemoryError) as error:
        sys.exit(f"it cannot be read: {error}")
