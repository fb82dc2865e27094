"""A job for each command, and more where a flag changes the work."""

import importlib
import json
import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

import inputs
from jobs import Bench, Job, Size
from mock_server import TOOL_USER
from processes import BIN, ORRERY, ROOT, Cost, measure
from search_speed import searchable

TEST, TRAIN = Size(1000, "questions"), Size(200, "questions")
EPISODES = Size(TEST.count, "episodes")
AMONG_EPISODES = Size(TEST.count, "episodes", is_context=True)
TASKS = Size(50, "tasks")
RECORDED = "recording --recorded recording"
TRAINER = Path(os.environ.get("ORRERY_TRAINER", BIN / "orrery-trainer"))
Make = Callable[[Bench], object]
Write = Callable[[Path, int], object]
COMMANDS: list[Job] = []


def run(bench: Bench, line: str, stdin: Path = Path(os.devnull)) -> Cost:
    return measure(bench.folder, ORRERY, *shlex.split(line), stdin=stdin)


def command(
    label: str, words: str = "", size: Size | None = None, *needs: Make, write: Write | None = None
) -> Job:
    """Runs the label and then the words, in which {n} is the size.

    `write` makes the file `input`, which is standard input too.
    """

    def work(bench: Bench, n: int) -> Cost:
        line = f"{label} {words}".replace("{n}", str(n))
        if not write:
            return run(bench, line)
        write(bench.folder / "input", n)
        return run(bench, line, bench.folder / "input")

    return add(label, size, work, *needs)


def add(label: str, size: Size | None, work: Callable[[Bench, int], Cost], *needs: Make) -> Job:
    COMMANDS.append(Job(f"`{label}`", label.partition(" -")[0], size, work, needs))
    return COMMANDS[-1]


def recording(bench: Bench) -> None:
    sizes = TRAIN.count * bench.factor, TEST.count * bench.factor
    inputs.write_recording(bench.folder / "recording", *sizes)


def datasets(bench: Bench) -> None:
    inputs.write_lines(bench.folder / "data.jsonl", inputs.questions("q", 100 * bench.factor))


def run_of(bench: Bench, job: Job) -> str:
    return str(json.loads(bench.once(job).output)["run"])


def ask_with_figures(bench: Bench, n: int) -> Cost:
    for number in range(n):
        (bench.folder / f"{number}.png").write_bytes(inputs.noise_png(number))
    return run(bench, "ask Which? --store figures" + "".join(f" --image {i}.png" for i in range(n)))


command(
    "ask", "--store ask", Size(1000, "words"), write=lambda to, n: to.write_text(inputs.prose(0, n))
)
figures = add("ask --image", Size(1, "figure"), ask_with_figures)
command(
    "grade",
    "input --json",
    Size(2000, "replies"),
    write=lambda to, n: inputs.write_lines(to, inputs.grading_cases(n)),
)


def dry_run(bench: Bench, n: int) -> Cost:
    inputs.write_table(bench.folder / "big.csv", n)
    return run(bench, "eval big.csv --dry-run --method single --store dry")


add("eval --dry-run", Size(5000, "rows of CSV"), dry_run)
mocked = command("eval", "data.jsonl --store mocked", Size(100, "questions"), datasets)
command("eval", "data.jsonl --store mocked", Size(100, "questions, all done"), mocked)
command(
    "eval",
    f"data.jsonl --limit {{n}} --orchestrator {TOOL_USER} --store tools",
    Size(20, "questions with a tool call"),
    datasets,
)
cascade = command("eval --method cascade", f"{RECORDED} --store big --json", TEST, recording)
vote = command("eval --method vote", f"{RECORDED} --store big --json", TEST, cascade)
command("profile", f"{RECORDED} --store profile", TEST, recording)
router = command("train router", f"{RECORDED} --out router.json --store router", TRAIN, recording)
command("eval --method router", f"{RECORDED} --policy router.json --store router", TEST, router)
command("curve", f"{RECORDED} --limit {{n}} --out curve --store curve", TRAIN, recording)


def search(strategy: str) -> Callable[[Bench, int], Cost]:
    def work(bench: Bench, n: int) -> Cost:
        flags = f"--config search.toml --no-tools --strategy {strategy} --store {strategy} --json"
        with searchable(bench.folder / "search.toml"):
            return run(bench, f"search data.jsonl --limit {n} {flags}")

    return work


add("search", Size(10, "trees"), search("thrifty"), datasets)
trees = add("search --strategy paper", Size(2, "trees"), search("paper"), datasets)


def forge_shards(bench: Bench) -> None:
    for shard in "1/2", "2/2":
        run(bench, f"forge --count {TASKS.count * bench.factor} --out shards --shard {shard}")


forged = command("forge", "--count {n} --out forged", TASKS)
command("forge verify", "forged", TASKS, forged)
command("forge merge", "shards --count {n} --out merged", TASKS, forge_shards)
command("forge check")


def tiny_model(bench: Bench) -> None:
    """Random weights, 100,000 of them, so that what is timed is the work around the model."""
    sys.path.append(str(ROOT / "tests/e2e"))
    model = importlib.import_module("tiny_models").TinyModel(max_position_embeddings=16384)
    model.save(bench.folder / "tiny", dtype="F32")


def chats(bench: Bench) -> None:
    def chat(number: int) -> inputs.Record:
        roles = "user", "assistant"
        return {"messages": [{"role": r, "content": inputs.prose((r, number), 50)} for r in roles]}

    inputs.write_lines(bench.folder / "chats.jsonl", map(chat, range(20 * bench.factor)))


LEFT_OUT = {}
if TRAINER.exists():
    TINY = "--model tiny:F32 --trainer precision=fp32 --store training"
    command("train agent", f"chats.jsonl {TINY} --out agent", Size(20, "chats"), tiny_model, chats)
    command(
        "train orchestrator",
        f"data.jsonl {TINY} --out lead --no-tools --rounds 0 --validation 0 --warm-up {{n}}",
        Size(2, "questions of warm-up"),
        tiny_model,
        datasets,
    )
else:
    for name in "train agent", "train orchestrator":
        LEFT_OUT[name] = "the trainer is not installed (scripts/install-trainer)"


def compare(bench: Bench, _: int) -> Cost:
    return run(bench, f"runs compare {run_of(bench, cascade)} {run_of(bench, vote)} --store big")


command("runs list", "--store big", EPISODES, vote)
command("runs show", "last --store big", EPISODES, vote)
add("runs compare", EPISODES, compare)
for form in "jsonl", "html", "recorded":
    command(f"runs export --format {form}", f"last --out out-{form} --store big", EPISODES, vote)
command("runs export --format swift", "last --store paper", trees.size, trees)
joined = command("runs merge", "big --store joined", Size(2 * TEST.count, "episodes"), vote)
command("runs regrade", "last --tolerance 0.01 --store joined", EPISODES, joined)

META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def tool_calls(bench: Bench, n: int) -> Cost:
    def call(number: int) -> inputs.Record:
        params = {"name": "molar_mass", "arguments": {"formula": f"C{number + 1}H4"}, "_meta": META}
        return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}

    inputs.write_lines(bench.folder / "input", map(call, range(n)))
    cost = run(bench, "mcp", bench.folder / "input")
    assert '"isError":false' in cost.output, cost.output
    return cost


def toolkit(bench: Bench) -> None:
    (bench.folder / "kit.py").write_text(inputs.TOOLKIT)


command("tools list")
command("tools show", "molar_mass")
command("tools graph")
command("tools call", """molar_mass '{"formula": "CuSO4"}'""")
command("tools call --toolkit", """kit.py root '{"square": 2}'""", None, toolkit)
add("mcp", Size(1000, "tool calls"), tool_calls)
command("init", "--config new.toml")
command("doctor")
command("completion", "bash")
