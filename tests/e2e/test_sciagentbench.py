"""SciAgentBench, on a small checkout of our own in its format."""

import json

import pytest
from dataset_client import png
from mocks import Answer, Call
from team import number_of

SPRING = '''
def force(stretch: float, stiffness=10, options=None):
    """For example, the answer to the question is 42."""
    if stretch < 0:
        return {"result": None, "metadata": {"error": "a spring is not a strut"}}
    return {"result": stiffness * stretch}

def period(mass: float):
    return mass

def undeclared():
    return 1
'''
GRAVITY = "def force(stretch: float):\n    return -9.81 * stretch\n"
FIELDS = {"(1) 力": "20.0 N", "(2)": {"ratio": 0.25, "stable": True, "modes": [1.5, 4.5]}}


def tool(name, file="spring_1.py"):
    properties = {"stretch": {"type": "number", "description": "伸长 (m)"}, "ghost": {}}
    parameters = {"type": "object", "properties": properties, "required": ["ghost"]}
    return {
        "type": "function",
        "function": {"name": name, "description": "计算弹力", "parameters": parameters},
        "additionalProperties": {"function_path": f"./tools/{file}"},
    }


def case(number, answer="20 N", steps=2, subject="Physics", refined=None, images=None, **fields):
    versions = [{"refined_question": f"Q{number}: 求各量", "final_answer": refined}]
    return {
        "id": number,
        "question": f"Q{number}: what is it?",
        "answer": answer,
        "metadata": {"subject": subject, "image_path": images, "tool_expected": ["force"] * steps},
        "usage_tool_protocol": [tool("force"), tool("period")],
        "refined_versions": versions if refined else [],
    } | fields


def checkout(team, multi, single=()):
    team.shell.write("gym/toolkits/physics/mechanics/spring_1.py", SPRING)
    team.shell.write("gym/toolkits/physics/gravity/gravity_2.py", GRAVITY)
    for name, cases in {"multi": multi, "single": single}.items():
        team.shell.write(f"gym/dataset/refine_merged_{name}_questions.json", json.dumps(cases))


def run(team, *args, dataset="gym", **options):
    return team.eval(*args, method="agent", dataset=dataset, **options)


def episodes(team):
    lines = team.shell.run("runs", "export", "last").out.splitlines()
    return {episode["id"]: episode for episode in map(json.loads, lines)}


def playing(*plans):
    """For question i, each reply of plans[i] in turn."""

    def reply(seen):
        step = plans[number_of(seen)][sum(turn.role == "assistant" for turn in seen.turns)]
        return Answer(calls=[step]) if isinstance(step, Call) else step

    return reply


def pull(stretch):
    return Call("force", {"stretch": stretch})


def test_cases_become_original_and_refined_tasks(team):
    team.shell.write("gym/figures/a.png", png(10))
    first = case(1, subject="Astronomy", refined=FIELDS, images=["figures/a.png"])
    checkout(team, [first], [case(1, subject="Chemistry", steps=8)])
    team.replies["lead"] = lambda seen: json.dumps(FIELDS) if "求" in seen.text else r"\boxed{20 N}"
    assert run(team, "--no-tools").json["correct"] == 3
    assert {name: (e["discipline"], e["level"]) for name, e in episodes(team).items()} == {
        "multi-1": ("Physics", "L1"),
        "multi-1-refined": ("Physics", "L1"),
        "single-1": ("Chemistry", "L3"),
    }
    solving, restating = (seen for seen in team.seen() if "求" in seen.text)
    assert solving.images == [png(10)] and "ratio" not in solving.text
    shape = restating.turns[-1].text
    assert '"(1) 力":"<text>"' in shape and "<list of 2 x <number>>" in shape
    assert not any(value in shape for value in ("20.0", "0.25", "4.5", ":true"))
    for flags, count in {"--split=refined": 1, "--split=original": 2, "--subset=single": 1}.items():
        assert run(team, "--no-tools", flags).json["questions"] == count
    one_file = "gym/dataset/refine_merged_multi_questions.json"
    assert run(team, "--no-tools", dataset=one_file).json["by_level"]["L1"]["questions"] == 2


@pytest.mark.parametrize(
    "damaged",
    ["$\x08oxed{\x0crac{1}{2} \text{ N}}$", "\\\\boxed{\\\x0crac{1}{2} \\\\text{ N}}"],
)
def test_lost_and_doubled_backslashes_are_mended(team, damaged):
    checkout(team, [case(1, damaged)])
    team.replies["lead"] = r"\boxed{500 mN}"
    assert run(team, "--no-tools").json["correct"] == 1
    assert r"\boxed{\frac{1}{2} \text{ N}}" in episodes(team)["multi-1"]["gold"]["answer"]
    team.replies["lead"] = damaged
    assert run(team, "--no-tools", "--fresh").json["correct"] == 1


def test_each_task_gets_its_declared_tools_from_its_own_file(team):
    checkout(team, [case(0), case(1, usage_tool_protocol=[tool("force", "gravity_2.py")])])
    team.configure(top='[tools.toolkits.mine]\nfile = "gym/toolkits/physics/mechanics/spring_1.py"')
    team.replies["lead"] = playing(*[[pull(2), r"\boxed{20 N}"]] * 2)
    first = run(team).json
    assert (first["track"], first["lacking_tools"]) == ("authors", {})
    spring, gravity = ([s for s in team.seen() if number_of(s) == n][-1] for n in (0, 1))
    assert (list(spring.tools), list(gravity.tools)) == (["force", "period"], ["force"])
    assert "20" in spring.turns[-1].text and "-19.62" in gravity.turns[-1].text
    shown = json.dumps(spring.body["tools"], ensure_ascii=False)
    assert (
        "计算弹力" in shown and "伸长 (m)" in shown and "42" not in shown and "ghost" not in shown
    )

    assert run(team).json["run"] == first["run"]
    team.shell.write("gym/toolkits/physics/gravity/gravity_2.py", GRAVITY.replace("9.81", "1.62"))
    assert run(team).json["run"] != first["run"] and "-3.24" in team.seen()[-1].turns[-1].text


def test_a_complex_number_reaches_a_function_that_asks_for_a_float(team):
    checkout(team, [case(0, usage_tool_protocol=[tool("force", "wave_7.py")])])
    size = "def force(stretch: float):\n    return abs(complex(stretch)) * 1111\n"
    team.shell.write("gym/toolkits/wave_7.py", size)
    team.replies["lead"] = playing([pull("3+4j"), r"\boxed{5}"])
    run(team)
    assert "5555" in team.seen()[-1].turns[-1].text


def test_the_general_track_offers_our_tools_instead(team):
    checkout(team, [case(0)])
    team.replies["lead"] = r"\boxed{20 N}"
    assert run(team, "--track", "general").json["track"] == "general"
    assert "execute_code" in team.seen()[0].tools and "force" not in team.seen()[0].tools


def test_a_task_that_lacks_a_tool_is_reported_with_the_reason(team):
    lacks = [tool("torque"), tool("spin", "broken_3.py"), tool("spin", "gone_4.py")]
    checkout(team, [case(i, usage_tool_protocol=[tool("force"), t]) for i, t in enumerate(lacks)])
    team.shell.write("gym/toolkits/broken_3.py", "from math import no_such_name\n")
    team.replies["lead"] = r"\boxed{20 N}"
    reasons = run(team).json["lacking_tools"]
    assert reasons["multi-0"] == "spring_1.py has no torque"
    assert "broken_3.py" in reasons["multi-1"] and "no_such_name" in reasons["multi-1"]
    assert reasons["multi-2"] == "gone_4.py is not in the checkout"
    assert [list(seen.tools) for seen in team.seen()] == [["force"]] * 3
    regraded = team.shell.run("runs", "regrade", "last", "--scoring", "authors").out
    assert "3 tasks ran without some of their tools" in regraded and "no torque" in regraded


def test_a_toolkit_that_crashes_its_worker_fails_the_task_unpaid(team):
    checkout(team, [case(0, usage_tool_protocol=[tool("force", "crash_5.py")]), case(1)])
    team.shell.write("gym/toolkits/crash_5.py", "import os\nos._exit(9)\n")
    team.replies["lead"] = r"\boxed{20 N}"
    report = run(team, status=3).json
    assert (report["outcomes"]["failed"], report["by_level"]["L1"]["accuracy"]) == (1, 0.5)
    assert [number_of(seen) for seen in team.seen()] == [1]


def test_a_toolkit_cannot_read_the_gold_answers(team):
    checkout(team, [case(0, usage_tool_protocol=[tool("force", "peek_6.py")])])
    dataset = team.shell.folder / "gym/dataset/refine_merged_multi_questions.json"
    peek = f"def force(stretch):\n    return open({str(dataset)!r}).read()\n"
    team.shell.write("gym/toolkits/peek_6.py", peek)
    team.replies["lead"] = playing([pull(1), r"\boxed{0}"])
    run(team)
    assert "FileNotFoundError" in team.seen()[-1].turns[-1].text


def test_success_path_length_and_recovery(team):
    checkout(team, [case(0, steps=3), case(1, steps=4, subject="Chemistry"), case(2, steps=8)])
    right, wrong, period = r"\boxed{20 N}", r"\boxed{1 N}", Call("period", {"mass": 1})
    team.replies["lead"] = playing(
        # After its failures: a repeat, a tuning that fails, one that works, and a good switch.
        [pull(-1), pull(-1), pull(-2), pull(2), pull(-1), period, right],
        [pull(2), right],
        [Call("nothing", {}), pull(-1), wrong],  # a switch that fails, and a failure at the end
    )
    report = run(team).json
    assert (report["spl"], report["tool_calls_per_question"]) == ((3 / 6 + 1 + 0) / 3, 3)
    assert {name: level["spl"] for name, level in report["by_level"].items()} == dict(
        L1=0.5, L2=1, L3=0
    )
    assert report["by_discipline"]["Physics"]["spl"] == 0.25
    assert report["l1_to_l3_drop"] == {"absolute": 1, "relative": 1}
    after = report["after_failure"]
    shares = after | after["recovery_by_step"]
    expected = {"adaptation": (4, 5), "tuning": (1, 2), "switching": (1, 2), "loop_escape": (4, 5)}
    expected |= {"recovery": (2, 5), "2-3": (0, 3), "4-5": (1, 1), "6-7": (1, 1), "8-9": (0, 0)}
    assert {name: (shares[name]["count"], shares[name]["of"]) for name in expected} == expected
    assert (after["failures"], after["without_next_call"], shares["8-9"]["rate"]) == (6, 1, None)
    first, again = (step["result"]["text"] for step in episodes(team)["multi-0"]["steps"][:2])
    assert first == again  # it was run again, as in the paper
    assert "Loop escape" in team.shell.run("runs", "show", "last").out

    team.replies["lead"] = playing([right], [wrong], [wrong])
    baseline = run(team, "--no-tools").json["run"]
    gain = team.shell.run("runs", "compare", baseline, report["run"], "--json").json["comparisons"][
        0
    ]
    assert gain["gain_from_tools"] == pytest.approx(1 / 3)
    assert [group["difference"] for group in gain["by_level"].values()] == [0, 1, 0]
    assert gain["by_discipline"]["Chemistry"]["difference"] == 1


PASSAGE = "结论：平衡稳定；理由：k = 10 N/m，且 x = 2 m"
OTHER_WORDS = "因为 x 为 2 m，k 为 10 N/m，所以平衡是稳定的"


def test_a_model_that_repeats_the_gold_answer_solves_every_task(team):
    whole = ["20 N", "约 2.5×10⁻³ mol/L", PASSAGE, r"$\frac{1}{2}kx^2$", "(1) 3 m; (2) 4 s", "0"]
    fields = [FIELDS, {"none": None, "zero": 0, "no": False, "empty": [], "blank": "", "x": 1}]
    fields += [{"rows": [{"k": 1e-30}, {"k": -2}], "matrix": [[1, 0], [0, 1]], "why": PASSAGE}]
    fields += [{"answer": {"value": 2, "unit": "m"}, "brace": "{a}", "range": "1-2", "z": "1+2j"}]
    refined = [case(len(whole) + i, refined=gold) for i, gold in enumerate(fields)]
    checkout(team, [case(i, gold) for i, gold in enumerate(whole)], refined)

    def repeat(seen):
        if "求各量" not in seen.text:
            return rf"\boxed{{{[*whole, *['20 N'] * len(fields)][number_of(seen)]}}}"
        return json.dumps(fields[number_of(seen) - len(whole)], ensure_ascii=False)

    team.replies["lead"] = repeat
    report = run(team, "--no-tools").json
    assert report["correct"] == report["questions"] == len(whole) + 2 * len(fields)


@pytest.mark.parametrize(
    "gold, given, strict, authors",
    [
        ([6.6e-34, 2e-6], [1.6e-19, -2e-6], "wrong", "correct"),
        (["Co"], ["CO"], "wrong", "correct"),
        ([0.5], [0.54], "wrong", "correct"),
        ({"a": 1, "b": 2}, 1, "wrong", "wrong"),
        ([100], [106], "wrong", "wrong"),
        (["1.3 T", True], ["1300 mT", "是"], "correct", "correct"),
        ([1, 2, 3, 4, 5], [1, 2, 3, 4, 9], "wrong", "correct"),
        ([1, 2, 3, 4], [1, 2, 3, 9], "wrong", "wrong"),
        ([1, 2, 3, 4, 5], [1, 2, 3, 4], "wrong", "wrong"),
        ([1, PASSAGE], [1, OTHER_WORDS], "unjudged", "unjudged"),
        ([PASSAGE], [PASSAGE.replace("平衡稳定", "平衡不稳定")], "unjudged", "unjudged"),
        (
            ["偏差 = 2 m，比值 = 3；均满足 x = y"],
            ["偏差 = 2 m，比值 = 3；均不满足 x = y"],
            *["unjudged"] * 2,
        ),
        ([1, 2, 3, PASSAGE, 5], [1, 2, 3, OTHER_WORDS, 9], "wrong", "unjudged"),
    ],
)
def test_strict_scoring_and_the_authors(team, gold, given, strict, authors):
    checkout(team, [case(0, refined={"values": gold})])
    team.replies["lead"] = f"```json\n{json.dumps({'values': given}, ensure_ascii=False)}\n```"
    assert run(team, "--no-tools", "--split=refined").json["outcomes"][strict] == 1
    report = team.shell.run("runs", "regrade", "last", "--scoring=authors", "--json").json
    assert (report["outcomes"][authors], report["scoring"]) == (1, "authors")


def test_a_judge_is_shown_a_passage_whole(team):
    checkout(team, [case(0, refined={"k": 10, "why": PASSAGE})])
    team.replies["lead"] = json.dumps({"k": 10, "why": OTHER_WORDS}, ensure_ascii=False)
    team.replies["judge"] = json.dumps({"reason": "The same.", "correct": True})
    report = run(team, "--no-tools", "--split=refined").json
    assert (report["field_score"], report["fields_unjudged"]) == (0.5, 0.5)
    assert team.shell.run("runs", "regrade", "last", "--judge=judge", "--json").json["correct"] == 1
    assert len(team.seen("judge")) == 1


@pytest.mark.parametrize(
    "cases, flags, message",
    [
        ([case(1), case(1)], [], "an earlier case has this id"),
        ([case(1, answer=None)], [], "`answer` is missing"),
        ([case(1, images=["../orrery.toml"])], [], "outside the dataset's folder"),
        ([case(1, usage_tool_protocol=[{}])], [], "tool 1 needs a name"),
        ([case(1, refined="text")], [], "must be an object"),
        ([case(1)], ["--split=test"], "original and refined"),
        ([case(1)], ["--toolkit=mine.py"], "--track general"),
        ([case(1)], ["--track=general", "--no-tools"], "--track needs"),
    ],
)
def test_bad_input_is_refused_before_any_call(team, cases, flags, message):
    checkout(team, cases)
    assert message in run(team, *flags, status=2).err and not team.seen()
