"""What the tests of shards and of Ray share: a job with some of everything, and a store's rows."""

import json
import re
import sqlite3
from contextlib import closing

from PIL import Image
from team import delegate, finding, number_of, submit

WATER = {"action": "call_tool", "reasoning": "Weigh it.", "tool": "molar_mass"}
# It has so few values that the same question is often drawn twice.
SCENES = """
[lap]
tool = "circular_motion"
text = "A car goes round a circle of radius {radius} at {speed}."
given = { radius = [10, 20, 30, 40, 50], speed = [5, 6, 7, 8, 9] }
find.period = "the time of a lap"
"""
FORGE = ("--scenes", "scenes.toml", "--levels", "L1", "--count", 16, "--choices", 0.3, "--json")


def busy_team(team, count):
    """Each episode delegates, calls a tool and submits. Every third answer is wrong."""

    def lead(seen):
        number = number_of(seen)
        return [
            delegate(instruction=f"Q{number}: which?"),
            json.dumps(WATER | {"arguments": {"formula": f"C{number + 1}H4"}}),
            submit("B" if number % 3 else "C"),
        ][min(2, len(re.findall(r"^Step \d+\. ", seen.text, re.M)))]

    team.replies = {"lead": lead, "*": lambda seen: finding("B" if number_of(seen) % 3 else "C")}
    for i in range(count):
        Image.new("RGB", (8, 8), (i, 0, 0)).save(team.shell.folder / f"{i}.png")
    team.dataset(count, images=lambda i: [f"{i}.png"])


def query(store, sql):
    with closing(sqlite3.connect(store / "orrery.sqlite")) as database, database:
        return database.execute(sql).fetchall()


def contents(store):
    """All that a store holds, but for times and the numbers that it gives to pieces."""
    tables = ("episodes", "trees", "blobs", "tool_results", "failures")
    rows = {table: sorted(query(store, f"SELECT * FROM {table}")) for table in tables}
    rows["runs"] = sorted(query(store, "SELECT id, salt, command, title, settings FROM runs"))
    pieces = dict(query(store, "SELECT id, json FROM pieces"))
    rows["pieces"] = sorted(pieces.values())
    rows["calls"] = []
    columns = "key, run, question_id, epoch, model, cost_nanos, reply, request"
    for *call, text in query(store, f"SELECT {columns} FROM calls ORDER BY key"):
        request = json.loads(text)
        parts = [[pieces[part] for part in message["parts"]] for message in request["messages"]]
        rows["calls"].append((*call, parts, pieces.get(request.get("schema"))))
    return rows


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
