"""`orrery forge`, `forge verify`, `forge check` and `tools graph`."""

import json
import math
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from conftest import ROOT, Shell
from mocks import Answer, Call
from team import by_turn, delegate, submit

MECHANICS = ("--scenes", ROOT / "data/scenes/physics-mechanics.toml")

# Three relations in a ring, so that chains of any length exist and their answers have closed forms.
RING = """
[fall]
tool = "constant_acceleration"
text = "A stone falls from rest through {displacement}, at {acceleration}."
with.initial_velocity = 0
given = { displacement = "height 2..80 m", acceleration = "stated 8..11" }
find.final_velocity = { what = "its final speed", type = "speed", unit = "km/h" }

[lap]
tool = "circular_motion"
text = "A car goes round a circle of radius {radius} at {speed}."
given = { radius = "stated 1000..2000 cm", speed = "5..40" }
find.period = "the time of a lap"

[climb]
tool = "constant_acceleration"
text = "A lift starts from rest and rises for {time}, at {acceleration}."
with.initial_velocity = 0
given = { time = "2..20", acceleration = "stated 0.3..1" }
find.displacement = { what = "the height that it gains", type = "height" }

[swing]
tool = "pendulum_period"
text = "A simple pendulum of length {length} swings through small angles."
given.length = "height 2..80 m"
find.small_angle_period = "its period"
"""
SOLUTIONS = {
    r"through (.+), at (.+?)\. ": lambda height, g: math.sqrt(2 * g * height),
    r"radius (.+) at (.+?)\. ": lambda radius, speed: 2 * math.pi * radius / speed,
    r"for (.+), at (.+?)\. ": lambda time, a: a * time**2 / 2,
    r"length (.+) swings": lambda length: 2 * math.pi * math.sqrt(length / 9.80665),
}

TYPED = '''
import math
from typing import Annotated
from orrery import Type, tool

@tool(discipline="materials")
def plane_spacing(
    wavelength: Annotated[float, Type("wavelength", "nm")],
    angle: Annotated[float, Type("angle", "deg")],
    order: int = 2,
) -> Annotated[float, Type("plane_gap", "nm")]:
    """The spacing of the planes that reflect at a Bragg angle."""
    return order * wavelength / (2 * math.sin(math.radians(angle)))

@tool(discipline="materials")
def cube_volume(gap: Annotated[float, Type("plane_gap", "nm")]) -> Annotated[
    float, Type("volume", "nm^3")
]:
    """The volume of a cubic cell whose (100) planes are a gap apart."""
    return gap**3
'''


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def forge(shell, *args, count=20, out="set", **options):
    shell.run("forge", "--count", count, "--out", out, *args, **options)
    return lines(shell.folder / out / "tasks.jsonl"), lines(shell.folder / out / "traces.jsonl")


def ring(shell):
    return "--scenes", shell.write("ring.toml", RING), "--levels", "L1,L2"


def solve(question):
    """From the text alone, in SI units."""
    known = {}

    def value(words):
        number, _, unit = words.partition(" ")
        return known[words] if words in known else float(number) / (100 if unit == "cm" else 1)

    for part in question.split("\n\n"):
        for pattern, formula in SOLUTIONS.items():
            if found := re.search(pattern, part):
                result = formula(*map(value, found.groups()))
                known.update(dict.fromkeys(re.findall(r"Let (\S+) be", part), result))
    return result


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("forge"))
    return shell, *forge(shell, "--choices", 0.2, count=100, timeout=600)


def test_the_text_alone_gives_the_stored_answer(shell):
    tasks, _ = forge(shell, *ring(shell), count=60)
    assert {len(task["tool_expected"]) for task in tasks} == {1, 2, 3, 4}
    for task in tasks:
        factor = 3.6 if task["unit"] == "km/h" else 1
        assert task["answer"] == pytest.approx(solve(task["question"]) * factor, rel=1e-5)
        assert task["sub_questions"][-1]["answer"] == task["answer"]


def test_the_right_option_is_marked_and_the_others_are_well_apart(shell):
    tasks, _ = forge(shell, *ring(shell), "--choices", 1, count=80)
    ranks = Counter()
    for task in tasks:
        values = [float(option.split()[0]) for option in task["options"]]
        truth = solve(task["question"]) * (3.6 if "km/h" in task["options"][0] else 1)
        right = values.pop("ABCD".index(task["answer"]))
        assert right == pytest.approx(truth, rel=0.006)
        assert all(abs(value / truth - 1) > 0.1 for value in values)
        ranks[sum(value < right for value in values)] += 1
    assert len(ranks) == 4 and max(ranks.values()) < 40


def test_the_default_set_has_the_benchmarks_shares_and_replays(starter):
    shell, tasks, traces = starter
    wanted = {"L1": 21, "L2": 49, "L3": 30, "physics": 42, "chemistry": 31, "materials": 14}
    counts = Counter(task[key] for task in tasks for key in ("level", "discipline"))
    assert {name: counts[name] for name in wanted} == pytest.approx(wanted, abs=2)
    assert len({task["discipline"] for task in tasks if task["level"] == "L3"}) == 4
    for task in tasks:
        steps = len(task["tool_expected"])
        assert task["level"] == ("L1" if steps <= 3 else "L2" if steps <= 7 else "L3")
        assert not any("_" in tool and tool in task["question"] for tool in task["tool_expected"])
    assert len({task["question"] for task in tasks}) == len(traces) == 100
    held_out, trained = ({t["shape"] for t in tasks if t["split"] == s} for s in ("test", "train"))
    assert held_out and not held_out & trained
    assert shell.run("forge", "verify", "set", "--json").json["verified"] == 100


def test_the_default_set_runs_in_eval_and_search(starter, team):
    shell, tasks, _ = starter
    path = shell.folder / "set/tasks.jsonl"

    def lead(seen):
        [task] = [task for task in tasks if task["question"] in seen.turns[0].text]
        return by_turn(delegate(), submit(f"{task['answer']} {task['unit']}"))(seen)

    team.replies["lead"] = lead
    report = team.eval("--split", "test", method="orchestrator", dataset=path).json
    assert report["correct"] == sum(task["split"] == "test" for task in tasks)
    team.shell.run("search", path, "--limit", 2, "--out", "samples.jsonl")
    assert max(sample["return"] for sample in lines(team.shell.folder / "samples.jsonl")) == 1


def test_every_built_in_scene_runs(shell):
    assert "thrown_ball: 12 trials ran" in shell.run("forge", "check", timeout=600).out


def test_a_seed_gives_the_same_bytes_at_any_concurrency(shell):
    def made(*args):
        forge(shell, *MECHANICS, *args, count=30)
        return [(shell.folder / f"set/{name}.jsonl").read_bytes() for name in ("tasks", "traces")]

    tasks, traces = made("--concurrency", 1)
    assert made("--concurrency", 5) == [tasks, traces]
    assert made("--seed", 1)[0] != tasks
    same_tasks, flawless = made("--recovery", 0)
    assert same_tasks == tasks and b'"weight":0' in traces and b'"weight":0' not in flawless


def test_only_failed_calls_are_not_to_be_learned(shell):
    _, traces = forge(shell, *MECHANICS, "--recovery", 1, count=40)
    mended_by = set()
    for messages in (trace["messages"] for trace in traces if trace["recovery"]):
        [at] = [i for i, message in enumerate(messages) if message.get("weight") == 0]
        failed = [i for i, m in enumerate(messages) if m["content"].startswith("The tool failed")]
        assert failed == [at + 1]
        slip, mend = (messages[i]["tool_calls"][0]["function"] for i in (at, at + 2))
        mended_by.add("arguments" if slip["name"] == mend["name"] else "tool")
    assert mended_by == {"arguments", "tool"}


def test_a_trace_is_what_the_agent_is_shown_in_an_evaluation(team):
    tasks, traces = forge(team.shell, *MECHANICS, "--recovery", 0.5, "--choices", 0.3, count=12)
    by_question = {trace["messages"][1]["content"]: trace for trace in traces}
    shown = []

    def follow(seen):
        trace, sent = by_question[seen.turns[0].text], seen.body["messages"]
        tools = trace["tools"][: trace["tools_shown"][len(sent) // 2 - 1]]
        expected = [message["content"] for message in trace["messages"][: len(sent)]]
        shown.append([m["content"] for m in sent] == expected and seen.body["tools"] == tools)
        turn = trace["messages"][len(sent)]
        calls = [Call(**call["function"]) for call in turn.get("tool_calls", [])]
        return Answer(turn["content"], calls=calls)

    team.replies["lead"] = follow
    report = team.eval(method="agent", dataset="set/tasks.jsonl").json
    assert report["correct"] == 12 and all(shown)
    assert any("search_tools" in json.dumps(trace["messages"][2:]) for trace in traces)
    assert set(report["by_level"]) == {task["level"] for task in tasks}


@pytest.mark.parametrize(
    ("file", "pattern", "replacement", "complaint"),
    [
        ("tasks", r'"answer":', '"answer":1', "not its task's answer"),
        ("tasks", r'"question":"', '"question":"So: ', "does not ask"),
        ("traces", r"(\$r1\.\w+ = )", r"\g<1>7", "now gives"),
        ("traces", r"(boxed\{)(\d)", r"\g<1>9\2", "last reply"),
        ("traces", r".*\n$", "", "has no trace"),
    ],
)
def test_verify_finds_what_was_changed(shell, file, pattern, replacement, complaint):
    forge(shell, *ring(shell), "--recovery", 0, count=1)
    path = shell.folder / f"set/{file}.jsonl"
    path.write_text(re.sub(pattern, replacement, path.read_text(), count=1))
    error = shell.run("forge", "verify", "set", status=1).err
    assert complaint in error and "line 1" in error


def test_a_step_that_does_not_matter_is_never_linked(shell):
    scenes = """
    [heavy]
    tool = "moment_of_inertia"
    text = "Two point masses are of {a} and {b}."
    with.parts = [{ shape = "point", mass = "{a}" }, { shape = "point", mass = "{b}" }]
    given = { a = "1..9 kg", b = "1..9 kg" }
    find.mass = "their total mass"
    [slide]
    tool = "incline_forces"
    text = "A block of mass {mass} is on a smooth slope of {slope}."
    find.acceleration = { what = "its acceleration", magnitude = true }
    find.normal_force = "the normal force"
    """
    tasks, _ = forge(shell, "--scenes", shell.write("s.toml", scenes), "--levels", "L1", count=80)
    assert {task["unit"] for task in tasks if len(task["scenes"]) == 2} == {"N"}


def test_a_figure_holds_what_the_text_leaves_out(shell):
    plain, _ = forge(shell, *MECHANICS, "--levels", "L1", count=100)
    assert not any("images" in task for task in plain)
    tasks, traces = forge(shell, *MECHANICS, "--levels", "L1", "--figures", count=100)
    task, trace = next(pair for pair in zip(tasks, traces, strict=True) if "images" in pair[0])
    assert (shell.folder / "set" / task["images"][0]).read_bytes().startswith(b"\x89PNG")
    assert trace["messages"][1]["content"][0]["image_url"]["url"].startswith("data:image/png")
    shell.run("forge", "verify", "set")


@pytest.mark.parametrize(
    ("rewrite", "complaint"),
    [
        (lambda text: "Picture this. " + text, None),
        (lambda text: re.sub(r"\d", "", text), "does not state"),
        (lambda text: text + " Use circular_motion.", "names circular_motion"),
        (lambda text: f"{text} Expect about {solve(text):.3g}.", "gives away"),
    ],
)
def test_a_writers_question_is_checked(team, rewrite, complaint):
    team.replies["alpha"] = lambda seen: rewrite(seen.turns[0].text)
    scenes = ("--scenes", team.shell.write("s.toml", RING.replace("km/h", "m/s")), "--levels", "L1")
    plain, _ = forge(team.shell, *scenes, count=3)
    tasks, _ = forge(team.shell, *scenes, "--writer", "alpha", count=3)
    prefix = "" if complaint else "Picture this. "
    assert [task["question"] for task in tasks] == [prefix + task["question"] for task in plain]
    assert len(team.seen()) == (6 if complaint else 3)
    assert not complaint or complaint in team.seen()[-1].text
    forge(team.shell, *scenes, "--writer", "alpha", count=3)
    assert len(team.seen()) == (6 if complaint else 3)


def test_typed_python_tools_need_no_scenes(shell):
    toolkit = ("--toolkit", shell.write("lab.py", TYPED))
    tasks, _ = forge(shell, *toolkit, "--levels", "L1", count=12)
    assert {task["shape"] for task in tasks} == {"plane_spacing", "cube_volume(plane_spacing)"}
    for task in tasks:
        found = re.search(r"is (\S+) nm.* is (\S+)°. The order is (\d)", task["question"])
        wavelength, angle, order = map(float, found.groups())
        gap = order * wavelength / (2 * math.sin(math.radians(angle)))
        assert task["answer"] == pytest.approx(gap ** (1 if task["unit"] == "nm" else 3), rel=1e-5)
    shell.run("forge", "verify", "set", *toolkit)
    error = shell.run("forge", "--out", "more", *toolkit, status=2).err
    assert "L2 takes 4 to 7 steps" in error and "has 2" in error
    assert shell.run("tools", "graph", "cube_volume", *toolkit, "--json").json["edges"] == [
        {"from": "plane_spacing", "to": "cube_volume", "types": ["plane_gap"]}
    ]


def test_a_toolkit_without_types_is_told_what_it_lacks(shell):
    shell.write("plain.py", 'def double(x: float) -> float:\n    """Twice."""\n    return 2 * x\n')
    error = shell.run("forge", "--out", "set", "--toolkit", "plain.py", status=2).err
    assert "the input x of double has no type" in error and "Type(" in error


def test_when_no_scene_runs_one_error_gives_the_cause(shell):
    shell.write(
        "ring.toml", re.sub(r"^(find\.(\w+).*)", r'\1\nkeep.\2 = "-2..-1"', RING, flags=re.M)
    )
    error = shell.run("forge", "--out", "set", "--scenes", "ring.toml", status=2).err
    assert "no scene runs; in climb, " in error and len(error.splitlines()) == 1


def test_a_set_is_never_padded_with_duplicates(shell):
    shell.write("s.toml", RING[RING.index("[swing]") :].replace('"height 2..80 m"', "[2, 3, 5]"))
    few = ("--scenes", "s.toml", "--levels", "L1")
    tasks, _ = forge(shell, *few, count=3)
    assert len({task["answer"] for task in tasks}) == 3
    assert "too few" in shell.run("forge", "--out", "set", "--count", 4, *few, status=2).err
    assert lines(shell.folder / "set/tasks.jsonl") == tasks


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("pendulum_period", "pendulum_perod", 'did you mean "pendulum_period"'),
        ("find.small_angle_period", "find.swing", "an output of pendulum_period"),
        ('2..80 m"\nfind', '80..2 m"\nfind', "a range"),
        ('2..80 m"\nfind', '2..80 kg"\nfind', "kg is not a unit of length"),
        ("given.length", 'with.amplitude = "{amplitude}"\ngiven.length', "is not in the text"),
        ("small angles", "{wide}", "needs a range"),
    ],
)
def test_a_faulty_scene_is_refused_with_its_line(shell, old, new, complaint):
    shell.write("s.toml", RING.replace(old, new))
    error = shell.run("forge", "check", "--scenes", "s.toml", status=2).err
    assert complaint in error and "s.toml, line " in error


@pytest.mark.parametrize(
    ("flag", "shares", "complaint"),
    [
        ("--levels", "L4", "no level L4"),
        ("--levels", "L1=x", "NAME=WEIGHT"),
        ("--levels", "L1=0", "above 0"),
        ("--disciplines", "geology", "can name physics"),
    ],
)
def test_bad_shares_are_refused(shell, flag, shares, complaint):
    assert complaint in shell.run("forge", "--out", "set", *MECHANICS, flag, shares, status=2).err


@pytest.mark.parametrize(
    ("goal", "steps", "level"),
    [
        ("molecular_descriptors", 2, "L1"),
        ("fingerprint_similarity", 3, "L1"),
        ("dft_energy", 4, "L2"),
    ],
)
def test_a_goals_tools_give_its_level(shell, goal, steps, level):
    graph = shell.run("tools", "graph", goal, "--from", "smiles", "--json").json
    assert (graph["steps"], graph["level"]) == (steps, level)
    assert graph["tools"][:: steps - 1] == ["parse_smiles", goal]


def test_the_graph_follows_subtypes_one_way_and_is_drawn(shell):
    graph = shell.run("tools", "graph", "--discipline", "physics", "--out", "g.svg", "--json").json
    edges = {(edge["from"], edge["to"]): edge["types"] for edge in graph["edges"]}
    assert edges["stellar_luminosity", "carnot_limit"] == ["stellar_temperature"]
    assert ("thermal_equilibrium", "saha_ratio") not in edges
    picture = ElementTree.parse(shell.folder / "g.svg")
    assert {text.text for text in picture.iterfind("{*}text")} == {
        n["name"] for n in graph["nodes"]
    }
    assert len(picture.findall("{*}g/{*}path")) == len(edges)
