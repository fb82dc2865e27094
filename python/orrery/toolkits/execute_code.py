"""The tool execute_code, which data/python-tools.json declares."""

import ast
import contextlib
import gc
import importlib
import io
import json
import linecache
import os
import random
import signal
import sys
import tempfile
import traceback
from typing import IO, Any

from orrery import ToolError
from orrery.results import encode, open_figures, save_figure
from orrery.seeding import seed_generators
from orrery.survey import TABLE

FILE = "<code>"
PYPLOT = "matplotlib.pyplot"
LONGEST_OUTPUT = 1 << 16


def _keep_libraries(tree: ast.Module) -> None:
    """Loads the code's libraries before the fork, so that the next call finds them loaded."""
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", "")
            names = [f"{package}.{alias.name}" if package else alias.name for alias in node.names]
            for name in sorted({package, *names} & set(TABLE["warm"])):
                importlib.import_module(name)


def _evaluate(tree: ast.Module) -> Any:
    """Runs the code as a script, and gives the value of a closing expression."""
    script = sys.modules["__main__"] = type(sys)("__main__")
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        return exec(compile(tree, FILE, "exec"), vars(script))
    exec(compile(ast.Module(tree.body[:-1], []), FILE, "exec"), vars(script))
    return eval(compile(ast.Expression(last.value), FILE, "eval"), vars(script))


def _explain(error: BaseException) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == FILE]
    places = [f"line {frame.lineno}: {frame.line}\n" for frame in frames[-3:]]
    return "".join(places + traceback.format_exception_only(error)).strip()[:LONGEST_OUTPUT]


def _run(tree: ast.Module) -> dict[str, Any]:
    workspace = os.getcwd()
    sys.path[0] = workspace  # In place of this file's folder.
    figures: list[str] = []

    def show(*_: Any, **__: Any) -> None:
        with contextlib.chdir(workspace):
            figures.extend(map(save_figure, open_figures()))

    if PYPLOT in sys.modules:
        vars(sys.modules[PYPLOT])["show"] = show
    try:
        try:
            value = _evaluate(tree)
        except SystemExit as ending:
            if ending.code:
                raise
            value = None
        os.chdir(workspace)
        plots = sys.modules.get(PYPLOT)
        if plots and isinstance(value, plots.Figure):
            plots.close(value)  # It is saved as the value.
        value = encode(value)
        show()
        return {"value": value, "figures": figures}
    except BaseException as error:
        return {"failure": _explain(error)}


def _finish_files() -> None:
    """Does for the script's open files what the end of Python would, and os._exit does not."""
    for stream in [each for each in gc.get_objects() if issubclass(type(each), io.IOBase)]:
        with contextlib.suppress(Exception):  # It is closed, or only for reading.
            stream.flush()
    stream = None
    vars(sys.modules["__main__"]).clear()  # An archive is whole only once it is closed.
    gc.collect()


def _both_ends(file: IO[bytes]) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    text = file.read(LONGEST_OUTPUT if size <= LONGEST_OUTPUT else LONGEST_OUTPUT // 2)
    if size > LONGEST_OUTPUT:
        file.seek(size - len(text))
        text += f"\n[{size - LONGEST_OUTPUT} bytes left out]\n".encode() + file.read(len(text))
    return text.decode(errors="replace").rstrip()


def _run_apart(tree: ast.Module, output: IO[bytes], outcome: IO[bytes]) -> int:
    """Runs the code in a fork, and returns its exit status, or a signal as a negative number."""
    seed = random.getrandbits(32)
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            os.dup2(output.fileno(), 1)
            os.dup2(1, 2)
            sys.stdout = sys.stderr
            seed_generators(seed)
            gc.freeze()  # So that only the script's objects are searched for files.
            process, result = os.getpid(), _run(tree)
            _finish_files()
            if os.getpid() == process:
                outcome.write(json.dumps(result).encode())
                outcome.flush()
            sys.stderr.flush()
        finally:
            os._exit(0)
    status = os.waitpid(child, 0)[1]
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    return os.waitstatus_to_exitcode(status)


def execute_code(code: str) -> dict[str, Any]:
    linecache.cache[FILE] = (len(code), None, code.splitlines(keepends=True), FILE)
    try:
        tree = ast.parse(code, FILE)
    except SyntaxError as error:
        raise ToolError(_explain(error)) from None
    _keep_libraries(tree)
    if "pyplot" in code or "pylab" in code:
        importlib.import_module(PYPLOT)  # Its show() is replaced before the script runs.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as outcome:
        # It must find room even if the output has filled /tmp.
        outcome.write(b" " * LONGEST_OUTPUT)
        outcome.seek(0)
        status = _run_apart(tree, output, outcome)
        printed = _both_ends(output)
        outcome.seek(0)
        result = json.loads(outcome.read().strip() or "null")
    if result is None:
        ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        result = {"failure": f"Python ended early: {ending}"}
    if "failure" in result:
        raise ToolError(f"{printed}\n{result['failure']}".strip())
    given = {
        "output": printed or None,
        "value": result["value"],
        "figures": result.get("figures") or None,
    }
    return {name: value for name, value in given.items() if value is not None} or {"output": ""}
