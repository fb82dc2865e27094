"""Times the viewer's pages in Chromium, on a store whose one run has very many episodes.

Usage: python bench/viewer.py RECORDING [--episodes N]

The episodes are those of a real cascade over the recorded experts, repeated.
"""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright
from serve import ORRERY, first_line, running

REPEAT = """
WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n * :real < :wanted)
INSERT INTO episodes
SELECT run, question_id || '-' || n, epoch, position + n * :real, source, discipline, outcome,
       answer, cost_nanos, grading, episode
FROM copies, episodes WHERE position + n * :real < :wanted
"""


def fill(store: str, recording: str, episodes: int) -> str:
    flags = ["--recorded", recording, "--method", "cascade", "--store", store, "--json"]
    report = json.loads(subprocess.check_output([str(ORRERY), "eval", recording, *flags]))
    with closing(sqlite3.connect(Path(store, "orrery.sqlite"))) as database, database:
        database.execute(REPEAT, {"real": report["episodes"], "wanted": episodes})
    return str(report["run"])


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording")
    parser.add_argument("--episodes", type=int, default=100_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as store, sync_playwright() as playwright:
        run = fill(store, given.recording, given.episodes)
        print(f"the store has {Path(store, 'orrery.sqlite').stat().st_size >> 20} MiB")
        views = {
            "runs, the first time": "runs",
            "the run": f"runs/{run}",
            "runs again": "runs",
            "its last page": f"runs/{run}?skip={given.episodes - 50}",
            "its wrong answers": f"runs/{run}?outcome=wrong",
            "a search of its questions": f"runs/{run}?text=entropy",
            "an episode": f"runs/{run}/{given.episodes - 1}",
            "a comparison": f"compare?runs={run},{run}",
        }
        flags = ["--recorded", given.recording, "--method", "vote", "--store", store]
        with running(ORRERY, "serve", "--json", "--port", 0, *flags) as server:
            url = json.loads(first_line(server))["url"]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.set_default_timeout(0)
            for name, view in views.items():
                page.goto("about:blank")
                start, cpu = time.perf_counter(), cpu_seconds(server.pid)
                page.goto(f"{url}/#/{view}")
                page.wait_for_selector("h1")
                wall, cpu = time.perf_counter() - start, cpu_seconds(server.pid) - cpu
                print(f"{name:28} {wall:5.2f} s, with {cpu:.2f} s of the server's CPU", flush=True)


if __name__ == "__main__":
    main()
