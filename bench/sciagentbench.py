"""Checks Orrery against a checkout of SciAgentGym: tools, recorded calls and scoring.

Usage: python bench/sciagentbench.py CHECKOUT REPLAY [--only PART] [--case multi-12]...

REPLAY has a line for each case, such as {"split": "multi", "id": 12, "calls": [0, 1]}: the
positions, among the calls in its golden_answer, of those known to reproduce offline.
The model is a script on loopback. The checkout's code runs only inside Orrery's sandbox.
"""

import argparse
import ast
import json
import re
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

ORRERY = Path(__file__).parents[1] / "build/release/bin/orrery"
Record = dict[str, Any]

# Fields whose values belong to the machine or the moment of the recording.
CIRCUMSTANTIAL = re.compile(r"file_size|^size(_bytes|_kb)?$|timestamp")


def read_cases(checkout: Path) -> dict[str, Record]:
    return {
        f"{subset}-{case['id']}": case
        for subset in ("multi", "single")
        for case in json.loads(
            (checkout / f"dataset/refine_merged_{subset}_questions.json").read_bytes()
        )
    }


def declared_files(checkout: Path, case: Record) -> dict[str, Path]:
    files = {}
    for tool in case["usage_tool_protocol"]:
        name = Path(tool["additionalProperties"]["function_path"]).name
        files[tool["function"]["name"]] = next((checkout / "toolkits").rglob(name))
    return files


@dataclass
class Task:
    id: str
    question: str
    gold: Any
    offered: dict[str, set[str]] = field(default_factory=dict)  # each tool's parameters


def tasks_of(cases: dict[str, Record]) -> Iterator[Task]:
    for name, case in cases.items():
        yield Task(name, case["question"], case["answer"])
        for version in case["refined_versions"] or []:
            yield Task(f"{name}-refined", version["refined_question"], version["final_answer"])


def gold_reply(gold: Any) -> str:
    if not isinstance(gold, str):
        return f"Here it is.\n```json\n{json.dumps(gold, ensure_ascii=False, indent=1)}\n```"
    # As a model would write it: without the dataset's damage to backslashes.
    gold = re.sub(r"\\?\x08", r"\\b", gold).replace("\t", r"\t")
    gold = re.sub(r"\\\\(?=[A-Za-z;])", r"\\", gold).strip()
    return f"Therefore: {gold}" if r"\boxed" in gold else f"Therefore: \\boxed{{{gold}}}"


def spoiled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: spoiled(member) for key, member in value.items()}
    if isinstance(value, list):
        return [spoiled(item) for item in value]
    if isinstance(value, bool):
        return not value
    return value * 3 + 7 if isinstance(value, int | float) else "98765.4"


def evaluate(checkout: Path, tasks: list[Task], reply: Callable[[Any], str], *flags: str) -> Record:
    """The report of a run in which the model answers each task with reply(its gold)."""
    # Some questions share their text, so tasks are told apart by their order.
    remaining, current = iter(tasks), tasks[0]

    def letters(text: str) -> str:
        return re.sub(r"\W", "", text)

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            nonlocal current
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if all(message["role"] != "assistant" for message in request["messages"]):
                asked = request["messages"][-1]["content"]
                parts = [asked] if isinstance(asked, str) else [p.get("text", "") for p in asked]
                asked = letters("".join(parts))
                current = next(t for t in remaining if letters(t.question)[:25] in asked)
                for tool in (entry["function"] for entry in request.get("tools", [])):
                    current.offered[tool["name"]] = set(tool["parameters"]["properties"])
            message = {"role": "assistant", "content": reply(current.gold)}
            usage = {"prompt_tokens": 1, "completion_tokens": 1}
            choices = [{"message": message, "finish_reason": "stop"}]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": choices, "usage": usage}).encode())

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Model) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Path(folder, "orrery.toml").write_text(
            'orchestrator = "script"\n[models.script]\nprovider = "openai-compatible"\n'
            f'base_url = "http://127.0.0.1:{server.server_port}/v1"\n'
            "price = { input = 0, output = 0 }\n"
        )

        def orrery(*arguments: str) -> Any:
            command = [str(ORRERY), *arguments, "--store", folder, "--json"]
            return json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout)

        report: Record = orrery("eval", str(checkout), "--method=agent", "--concurrency=1", *flags)
        export = [str(ORRERY), "runs", "export", "last", "--store", folder]
        lines = subprocess.run(export, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
        report["each"] = [json.loads(line) for line in lines.splitlines()]
        report["authors"] = orrery("runs", "regrade", "last", "--scoring", "authors")["correct"]
        server.shutdown()
    return report


def print_score(label: str, report: Record) -> None:
    outcomes = {name: count for name, count in report["outcomes"].items() if count}
    print(f"{label}: {report['correct']} of {report['questions']} {outcomes}", end="; ")
    print(f"{report['authors']} by the authors' rules; {len(report['left_out'])} left out")


def signatures(file: Path, name: str) -> list[set[str]]:
    """The parameters of each function of that name, read from the source."""
    return [
        {argument.arg for argument in node.args.args + node.args.kwonlyargs} - {"self", "cls"}
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.FunctionDef) and node.name == name
    ]


def check_golds(checkout: Path, cases: dict[str, Record]) -> None:
    tasks = list(tasks_of(cases))
    report = evaluate(checkout, tasks, gold_reply)
    print_score("Gold answers", report)
    for episode in report["each"]:
        if not episode["correct"]:
            print(f"  {episode['id']}: {episode['outcome']}, {episode['grading'].get('reason')}")
    whole = 0
    for task in (task for task in tasks if task.id in cases):
        files = declared_files(checkout, cases[task.id])
        wrong = [n for n, file in files.items() if task.offered.get(n) not in signatures(file, n)]
        if wrong or task.offered.keys() != files.keys():
            print(f"  {task.id}: {report['lacking_tools'].get(task.id, f'UNREPORTED: {wrong}')}")
        else:
            whole += 1
    print(f"Cases with every declared tool from the right file: {whole} of {len(cases)}")


def recorded_calls(value: Any) -> Iterator[Record]:
    if isinstance(value, dict) and isinstance(value.get("call"), str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from recorded_calls(member)


def difference(recorded: Any, got: Any, path: str = "") -> str:
    """The first recorded field that `got` lacks, within 1% or the recorded rounding."""
    if isinstance(recorded, dict) and isinstance(got, dict):
        keys = [key for key in recorded if not CIRCUMSTANTIAL.search(key)]
        found = (difference(recorded[key], got.get(key), f"{path}/{key}") for key in keys)
        return next(filter(None, found), "")
    if isinstance(recorded, list) and isinstance(got, list) and len(recorded) == len(got):
        found = (difference(a, b, path) for a, b in zip(recorded, got, strict=True))
        return next(filter(None, found), "")
    if isinstance(recorded, str) and isinstance(got, dict) and got.keys() == {"real", "imag"}:
        number = complex(recorded)
        return difference({"real": number.real, "imag": number.imag}, got, path)
    same = recorded == got
    if isinstance(recorded, int | float) and isinstance(got, int | float):
        decimals = re.fullmatch(r"-?\d+\.(\d+)", repr(recorded))
        rounding = 0.5 * 10.0 ** -len(decimals[1]) if decimals else 0
        same = abs(got - recorded) <= max(0.01 * abs(recorded), rounding, 1e-12)
    return "" if same else f"{path}: recorded {recorded!r:.100}, got {got!r:.100}"


def recorded_forms(output: Record) -> list[Any]:
    """A recording has the whole output, only its result, or that with its metadata beside it."""
    flat = dict(output)
    for part in (output.get("metadata"), output.get("result")):
        flat |= part if isinstance(part, dict) else {}
    return [output, output.get("result"), flat]


def replay_case(checkout: Path, case: Record, wanted: list[int]) -> list[str]:
    """Makes the case's calls in order in one workspace, and says which wanted ones differ."""
    calls = list(recorded_calls(case["metadata"]["golden_answer"]))[: max(wanted) + 1]
    toolkits = [f"--toolkit={file}" for file in set(declared_files(checkout, case).values())]
    pipe, problems = subprocess.PIPE, []
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([ORRERY, "mcp", *toolkits], stdin=pipe, stdout=pipe, cwd=folder) as server,
    ):

        def request(method: str, **params: Any) -> Any:
            assert server.stdin and server.stdout
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            server.stdin.write(json.dumps(message).encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())

        client = {"name": "bench", "version": "1"}
        request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        for position, call in enumerate(calls):
            reply = request("tools/call", name=call["call"], arguments=call.get("inputs") or {})
            if position not in wanted:
                continue
            got = reply.get("result", {}).get("structuredContent")
            recorded = call.get("output", call.get("result"))
            if got is None or reply["result"].get("isError"):
                problem = json.dumps(reply, ensure_ascii=False)[:400]
            else:
                found = [difference(recorded, form) for form in recorded_forms(got)]
                problem = found[0] if all(found) else ""
            if problem:
                problems.append(f"call {position}, {call['call']}: {problem}")
    return problems


def check_replay(checkout: Path, cases: dict[str, Record], replay: Path) -> None:
    lines = [json.loads(line) for line in replay.read_text().splitlines()]
    wanted = {f"{line['split']}-{line['id']}": line["calls"] for line in lines}
    names = [name for name in wanted if name in cases]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda n: replay_case(checkout, cases[n], wanted[n]), names))
    for name, problems in zip(names, results, strict=True):
        for problem in problems:
            print(f"  {name}, {problem}")
    total = sum(len(wanted[name]) for name in names)
    print(f"Recorded calls that replay: {total - sum(map(len, results))} of {total}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("replay", type=Path)
    parser.add_argument("--only", choices=("golds", "wrong", "replay"))
    parser.add_argument("--case", action="append", help="replay only this case")
    options = parser.parse_args()
    checkout = options.checkout.resolve()
    cases = read_cases(checkout)
    if options.only in (None, "golds"):
        check_golds(checkout, cases)
    if options.only in (None, "wrong"):
        tasks = list(tasks_of(cases))
        report = evaluate(checkout, tasks, lambda gold: gold_reply(spoiled(gold)), "--no-tools")
        print_score("Wrong answers", report)
    if options.only in (None, "replay"):
        chosen = {name: cases[name] for name in options.case or cases}
        check_replay(checkout, chosen, options.replay)


if __name__ == "__main__":
    main()
