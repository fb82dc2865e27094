"""Serves one toolkit to one task, as MCP 2026-07-28 on standard input and output."""

import contextlib
import io
import json
import os
import re
import sys
import traceback
from typing import Any

from orrery import ToolError
from orrery.results import encode, open_figures, reported_failure
from orrery.seeding import seed_generators
from orrery.toolkit import Toolkit

Json = dict[str, Any]

METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32601, -32602, -32603
LONGEST_MESSAGE = 2000


class Refusal(Exception):
    """A JSON-RPC error: its code and its message."""


class Printed(io.TextIOWrapper):
    """A standard output that keeps the start of what it is given."""

    class Start(io.BytesIO):
        def write(self, data: Any) -> int:
            super().write(data[: max(0, (1 << 16) - self.tell())])
            return len(data)

        def fileno(self) -> int:
            return 2

    def __init__(self) -> None:
        self.start = self.Start()
        super().__init__(self.start, encoding="utf-8", errors="replace", write_through=True)

    def text(self) -> str:
        return "" if self.closed else self.start.getvalue().decode(errors="replace").strip()


def explain(error: BaseException, roots: list[str]) -> str:
    """The error, and the last line of the toolkit's own code that led to it."""
    if isinstance(error, ToolError):
        return str(error)
    if isinstance(error, SystemExit):
        text = f"it called sys.exit({error.code!r})"
    else:
        text = traceback.format_exception_only(error)[-1].strip()[:LONGEST_MESSAGE]
    if isinstance(error, FileNotFoundError) and str(error.filename).startswith(tuple(roots)):
        text += "; the sandbox shows a data file only if `paths` in orrery.toml grants it"
    libraries = (sys.prefix, os.path.dirname(__file__))
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename.startswith(tuple(roots)) and not frame.filename.startswith(libraries):
            return f"{text} ({os.path.basename(frame.filename)}, line {frame.lineno})"
    return text


def failure(text: str) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": True}


class Worker:
    def __init__(self, task: Json) -> None:
        self.task = task
        self.problem = ""
        self.workspace = os.getcwd()
        seed_generators(task["seed"])
        try:
            with contextlib.chdir(self.workspace):
                self.toolkit = Toolkit(task["files"], task["roots"], task["functions"])
        except BaseException as error:
            self.problem = f"could not be imported: {explain(error, task['roots'])}"
            if isinstance(error, ModuleNotFoundError):
                self.problem += f". If that is a package, install it into {sys.prefix}"
                self.problem += "; if it is your own, grant its folder with `paths` in orrery.toml"

    def call(self, params: Json) -> Json:
        name = params.get("name", "")
        if name not in self.toolkit.tools:
            raise Refusal(INVALID_PARAMS, f"there is no tool {name!r}")
        if (seed := params.get("_meta", {}).get("orrery/seed")) is not None:
            seed_generators(seed)
        printed = Printed()
        try:
            with contextlib.redirect_stdout(printed), contextlib.chdir(self.workspace):
                returned = self.toolkit.call(name, params.get("arguments") or {})
            value = encode((open_figures() or None) if returned is None else returned)
        except BaseException as error:
            return failure(explain(error, self.task["roots"]))
        if reason := reported_failure(value):
            return failure(reason[:LONGEST_MESSAGE])
        if value is None and printed.text():
            value = printed.text()
        outputs = value if isinstance(value, dict) else {"result": value}
        warnings = re.findall(r"(?im)^warning\b.*", printed.text()) if returned is not None else []
        content = [{"type": "text", "text": line} for line in warnings]
        return {"content": content, "structuredContent": outputs}

    def answer(self, method: str, params: Json) -> Json:
        if self.problem:
            raise Refusal(INTERNAL_ERROR, self.problem)
        if method == "tools/call":
            return self.call(params)
        if method == "tools/list":
            try:
                return {"tools": self.task.get("declared") or self.toolkit.listing()}
            except ToolError as error:
                raise Refusal(INTERNAL_ERROR, str(error)) from None
        raise Refusal(METHOD_NOT_FOUND, f"there is no method {method!r}")

    def reply(self, request: Json) -> Json:
        try:
            result = self.answer(request["method"], request.get("params") or {})
        except Refusal as refusal:
            return {"error": dict(zip(("code", "message"), refusal.args, strict=True))}
        return {"result": result | {"resultType": "complete"}}


def serve(task: Json) -> None:
    # The protocol moves to descriptors that neither the toolkit nor its subprocesses use.
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        process = os.getpid()
        worker = Worker(task)
        for line in requests:
            request = json.loads(line)
            if "id" not in request:
                continue
            reply = {"jsonrpc": "2.0", "id": request["id"]} | worker.reply(request)
            if os.getpid() != process:  # The tool forked, and both halves returned.
                os._exit(0)
            replies.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")
            replies.flush()
