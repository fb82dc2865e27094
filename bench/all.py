"""Times every command and every route of the server, at one size and at ten times that.

    python bench/all.py [--only PATTERN] [--scale N] [PEER FLAGS]

It prints a Markdown table, and then what the benchmark of each given peer prints. It fails if a
command or a route is neither timed nor left out for a reason, or if a cost outgrows its job.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

import commands
import routes
from inputs import write_configuration
from jobs import Bench, Job
from processes import ORRERY, ROOT, Cost, mock

JOBS = commands.COMMANDS + routes.ROUTES
LEFT_OUT = commands.LEFT_OUT | {
    "notifications/cancelled": "it only marks a question of `/mcp` as unwanted"
}
FACTOR = 10
# Sorting and the processor's caches make linear work grow by a little more than its size.
ALLOWANCE = 1.5
NOISE_S, NOISE_MB = 0.02, 10


def commands_under(prefix: str) -> Iterator[str]:
    """Those that have no subcommands."""
    completing = [str(ORRERY), "--complete", f"orrery {prefix}"]
    names = subprocess.check_output(completing, text=True).split()
    if not names:
        yield prefix.strip()
    for name in names:
        yield from commands_under(f"{prefix}{name} ")


def routes_in_source() -> set[str]:
    """The paths, parts of paths and MCP methods that the server compares a request with."""
    files = [*ROOT.glob("src/server/**/*.cpp"), ROOT / "src/tools/mcp/server.cpp"]
    found: set[str] = set()
    for line in (line for file in files for line in file.read_text().splitlines()):
        if re.search(r"\bpath( ==|\.starts_with)", line):
            found.update(re.findall(r'"(/[^"]*)"', line))
        found.update(
            re.findall(r'(?:parts\[\d\]|\(method| method|"/method"\)) [!=]= "([a-z/]+)"', line)
        )
    assert {"/health", "episodes", "tools/call"} <= found, "the routes are now written another way"
    return found


def untimed() -> list[str]:
    covered = [job.covers for job in JOBS] + list(LEFT_OUT)
    missing = [name for name in commands_under("") if name not in covered]
    return missing + [name for name in routes_in_source() if not any(name in c for c in covered)]


def outgrows(job: Job, small: Cost, large: Cost) -> bool:
    most = ALLOWANCE * (1 if job.size and job.size.is_context else FACTOR)
    too_slow = large.cpu_s > most * small.cpu_s + NOISE_S
    return too_slow or large.peak_mb > most * small.peak_mb + NOISE_MB


def row(job: Job, scale: int, costs: list[Cost], flagged: bool) -> str:
    def cell(figure: Callable[[Cost], float]) -> str:
        return " → ".join(f"{figure(cost):,.0f}" for cost in costs)

    size = f"{job.size.count * scale:,} {job.size.unit}" if job.size else ""
    growth = f"{costs[1].cpu_s / costs[0].cpu_s:.1f}" if job.size else ""
    cells = cell(lambda c: 1e3 * c.wall_s), cell(lambda c: 1e3 * c.cpu_s), cell(lambda c: c.peak_mb)
    return f"| {' | '.join([job.label, size, *cells, growth + ' **too steep**' * flagged])} |"


def print_table(jobs: list[Job], scale: int) -> int:
    """Returns how many jobs it flagged."""
    print("| Command or route | At 1x | Wall, ms | CPU, ms | Peak, MB | CPU growth |")
    print("|---|---|--:|--:|--:|--:|")
    flagged = 0
    with tempfile.TemporaryDirectory() as name, mock() as port:
        benches = [Bench(Path(name, f"{factor}x"), factor * scale) for factor in (1, FACTOR)]
        for bench in benches:
            bench.folder.mkdir()
            write_configuration(bench.folder, port)
        for job in jobs:
            try:
                costs = [bench.once(job) for bench in benches[: 2 if job.size else 1]]
            except (AssertionError, OSError, RuntimeError):
                traceback.print_exc()
                print(f"| {job.label} | **failed** | | | | |", flush=True)
                flagged += 1
                continue
            is_steep = outgrows(job, costs[0], costs[-1])
            flagged += is_steep
            print(row(job, scale, costs, is_steep), flush=True)
    print("\nLeft out: " + "; ".join(f"`{name}`: {why}" for name, why in LEFT_OUT.items()) + ".")
    return flagged


def run_peers(given: argparse.Namespace) -> None:
    def script(python: str, name: str, *words: object) -> None:
        print(f"\n    python bench/{name} {' '.join(map(str, words))}\n", flush=True)
        subprocess.run([python, ROOT / "bench" / name, *map(str, words)], check=True)

    if given.sciorch:
        script(sys.executable, "overhead.py", "--only=start,calls,wave", "--peer", given.sciorch)
    if given.litellm:
        script(sys.executable, "serve.py", "--streams=0", "--litellm", given.litellm)
    if given.fastmcp:
        script(sys.executable, "toolkits.py", "--cpu")
    if given.math_verify:
        script(sys.executable, "grading.py", given.math_verify)
    if given.peft:
        script(given.peft, "trainer.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", metavar="PATTERN", default="", help="the rows whose names match")
    parser.add_argument("--scale", metavar="N", type=int, default=1, help="multiplies every size")
    parser.add_argument("--check", action="store_true", help="only check that nothing is untimed")
    peers = parser.add_argument_group("peers")
    peers.add_argument("--sciorch", metavar="CHECKOUT", help="the SciOrch authors' code")
    peers.add_argument("--litellm", metavar="PROGRAM", help="the LiteLLM proxy")
    peers.add_argument("--fastmcp", action="store_true", help="the tools' oracles under FastMCP")
    peers.add_argument("--math-verify", metavar="DATA", help="as bench/grading.py takes it")
    peers.add_argument("--peft", metavar="PYTHON", help="one with PEFT; it trains a real model")
    given = parser.parse_args()
    if missing := untimed():
        sys.exit(f"neither timed nor left out for a reason: {', '.join(missing)}")
    if given.check:
        return
    flagged = print_table([job for job in JOBS if re.search(given.only, job.label)], given.scale)
    run_peers(given)
    if flagged:
        sys.exit(f"{flagged} of the jobs failed, or cost more than their size explains")


if __name__ == "__main__":
    main()
