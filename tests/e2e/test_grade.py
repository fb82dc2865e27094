"""`orrery grade`: the command, and its verdicts against labels, Pint and SymPy."""

import json
import random

import grading_examples as examples
import pint
import pytest
import sympy
from conftest import ROOT


def lines(cases):
    return "".join(json.dumps(case) + "\n" for case in cases)


def grade(shell, cases, *flags):
    out = shell.run("grade", "-", "--json", *flags, stdin=lines(cases)).out
    return [json.loads(line) for line in out.split("\n")[:-1]]


def misgraded(shell, cases, *flags):
    pairs = zip(cases, grade(shell, cases, *flags), strict=True)
    return [(case, verdict) for case, verdict in pairs if verdict["correct"] != case["correct"]]


@pytest.mark.parametrize("hidden", ["note", "kind"])
def test_labelled_cases_pass_with_and_without_their_kind(shell, hidden):
    text = (ROOT / "tests/data/grading-cases.jsonl").read_text()
    assert misgraded(shell, [json.loads(line) | {hidden: None} for line in text.splitlines()]) == []


def test_options_are_read_however_they_are_marked_and_never_guessed(shell):
    picks = [(q, reply, pick) for q, pick, replies in examples.CHOICES for reply in replies]
    verdicts = grade(shell, [q | {"gold": "A", "response": reply} for q, reply, _ in picks])
    found = [(reply, v["extracted"]) for (_, reply, _), v in zip(picks, verdicts, strict=True)]
    assert found == [(reply, pick) for _, reply, pick in picks]


@pytest.mark.parametrize(
    ("kind", "table"),
    [
        ("quantity", examples.QUANTITIES),
        ("expression", examples.EXPRESSIONS),
        ("text", examples.TEXTS),
        ("structure", examples.STRUCTURES),
    ],
)
def test_equal_answers_pass_and_others_do_not(shell, kind, table):
    cases = []
    for gold, right, wrong in table:
        case = gold if isinstance(gold, dict) and "gold" in gold else {"gold": gold}
        for reply in [case["gold"], *right, *wrong]:
            labelled = case | {"response": reply, "correct": reply not in wrong}
            cases += [labelled, labelled | {"kind": kind}]
    assert misgraded(shell, cases) == []


def test_only_what_a_judge_could_settle_is_undecided(shell):
    expected = {
        ("adrenaline", "epinephrine"): "undecided",
        ("5 m", "5 cubits"): "undecided",
        ("5 m", "5"): "undecided",
        ("5 m", "5 s"): "wrong",
        ("x^2", "x^3"): "wrong",
        ("Co", "CO"): "wrong",
        ("Fe3+", "Fe2+"): "wrong",
        ("no", "Yes, the node is visible."): "wrong",
        ("exothermic", "It is not exothermic."): "wrong",
        ("5 m", "I cannot tell."): "no_answer",
        ("5 m", None): "no_answer",
    }
    verdicts = grade(shell, [{"gold": gold, "response": reply} for gold, reply in expected])
    assert dict(zip(expected, (v["verdict"] for v in verdicts), strict=True)) == expected


def test_structures_are_scored_by_field(shell):
    gold = {"mass": "2 kg", "v": [1, 2], "phase": "solid"}
    [verdict] = grade(shell, [{"gold": gold, "response": '{"mass": "2000 g", "v": [1, 3]}'}])
    assert (verdict["verdict"], verdict["score"]) == ("wrong", 0.5)
    assert {field["path"]: field["verdict"] for field in verdict["fields"]} == {
        "/mass": "correct",
        "/v/0": "correct",
        "/v/1": "wrong",
        "/phase": "no_answer",
    }


# Where Pint spells a unit otherwise, or gives our spelling to another unit.
PINT_NAMES = {
    "Ha": "hartree", "Eh": "hartree", "AU": "au", "D": "debye", "Oe": "1000 / (4 * pi) * A/m",
    "G": "1e-4 * T", "gm": "g", "Kg": "kg", "KJ": "kJ", "KPa": "kPa", "Cal": "kcal", "Kcal": "kcal",
    "y": "year", "lbs": "lb", "hp": "horsepower", "°R": "degR", "°K": "K", "rev": "turn",
    "mcg": "ug", "kb": "1000", "bp": "1",
    "acre": "4840 * yard**2", "°N": "degree", "°E": "degree", "cycle": "turn", "Hz": "1/s",
}  # fmt: skip
OFFSET_OR_LEVEL = ("°C", "degC", "°F", "degF", "dB")


def test_unit_table_agrees_with_pint(shell):
    registry = pint.UnitRegistry()
    cases = []
    for line in (ROOT / "data/units.txt").read_text().split("# Second meanings")[0].splitlines():
        columns = [column.split() for column in line.split("|")] + [[], [], []]
        if line.startswith("#") or columns[3] == ["prefix"]:
            continue
        for word in columns[0] or columns[1]:
            if word in OFFSET_OR_LEVEL or not columns[0] and columns[2] == ["1"]:
                continue
            if word not in PINT_NAMES and word not in registry:
                continue
            base = registry.Quantity(registry(PINT_NAMES.get(word, word))).to_base_units()
            for prefix, scale in [("", 1), ("k", 1e3), ("μ", 1e-6)]:
                if not prefix or (columns[3] == ["metric"] and prefix + word != "kb"):
                    gold = f"{3 * scale * base.magnitude!r} {base.units:~}"
                    cases.append({"gold": gold, "response": f"3 {prefix}{word}", "correct": True})
    assert len(cases) > 200
    assert misgraded(shell, cases, "--tolerance", 1e-6) == []


def test_compound_units_agree_with_pint_in_each_spelling(shell):
    registry = pint.UnitRegistry()
    names = ["km", "cm", "mg", "ns", "h", "kJ", "eV", "kcal", "mmol", "K", "L", "Pa", "bar", "mA"]
    names += ["kV", "ohm", "uF", "ft", "hp", "angstrom"]
    rng = random.Random(1)
    cases = []
    for _ in range(150):
        quantity = registry.Quantity(round(rng.uniform(1, 9), 3))
        for name in rng.sample(names, 3):
            quantity = quantity * registry(name) ** rng.choice([-2, -1, 1, 2])
        base = quantity.to_base_units()
        gold = f"{base.magnitude!r} {base.units:~}"
        for style in ("~", "~P", "~L", "~C", ""):
            for factor in (1, 1.001):
                reply = f"{quantity.magnitude * factor!r} {quantity.units:{style}}"
                cases.append({"gold": gold, "response": reply, "correct": factor == 1})
    for kelvin in (77.0, 255.0, 1811.0):
        for scale in ("degC", "degF", "degR"):
            reply = f"{registry.Quantity(kelvin, 'K').to(scale):~P}"
            cases.append({"gold": f"{kelvin} K", "response": reply, "correct": True})
    assert misgraded(shell, cases, "--tolerance", 1e-6) == []


def random_expression(rng, depth):
    if depth == 0:
        symbols = sympy.symbols("x y M omega k_1", positive=True)
        return rng.choice([*symbols, sympy.Integer(rng.randint(2, 5)), sympy.pi])
    a, b = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    return rng.choice([a + b, a - 2 * b, a * b, a / (b**2 + 1), (a + b) ** 2, b * sympy.sin(a),
                       sympy.sqrt(a**2 + 1), a * sympy.log(b**2 + 1)])  # fmt: skip


@pytest.mark.filterwarnings("ignore::DeprecationWarning:mpmath")
def test_expressions_agree_with_sympy(shell):
    rng = random.Random(2)
    cases = []
    for _ in range(80):
        expression = random_expression(rng, 3)
        gold = sympy.latex(expression, ln_notation=True)
        for change, equal in [(0, True), (expression / 100 + sympy.Rational(1, 1000), False)]:
            other = sympy.expand(expression + change)
            for reply in (sympy.latex(other, ln_notation=True), str(other).replace("log", "ln")):
                cases.append({"kind": "expression", "gold": gold, "response": f"\\boxed{{{reply}}}",
                              "correct": equal})  # fmt: skip
    assert misgraded(shell, cases) == []


def test_table_ends_with_a_total_and_shows_no_control_characters(shell):
    cases = [{"id": "q1", "gold": 2, "response": "2.06"}, {"gold": "x", "response": "\x1b[2Jy"}]
    path = shell.write("cases.jsonl", "\ufeff" + lines(cases).replace("\n", "\r\n\r\n"))
    out = shell.run("grade", path).out
    assert out.splitlines()[1].split()[:3] == ["q1", "correct", "2.06"]
    assert "1 of 2 correct (50.0%)" in out and "\x1b" not in out
    assert "0 of 2 correct" in shell.run("grade", path, "--tolerance", 0.01).out


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"gold": r"\frac{3}{"}, "unbalanced braces"),
        ({"gold": r"\frac{3}"}, "lacks an argument"),
        ({"gold": None}, "is empty"),
        ({"gold": "1e999"}, "not one finite quantity"),
        ({"gold": "blue", "kind": "quantity"}, "not one finite quantity"),
        ({"gold": "x +", "kind": "expression"}, "not an expression"),
        ({"gold": "", "options": ["x", "y"]}, "not a letter from A to B"),
        ({"gold": 1, "options": ["x", "y"]}, "not a letter from A to B"),
        ({"gold": "AB", "options": ["x", "y"]}, '"multiple"'),
        ({"gold": "A", "kind": "choice"}, "needs options"),
        ({"gold": "A", "options": "x, y"}, "must be a list"),
        ({"gold": "A", "kind": "essay"}, "is not one of"),
        ({}, 'no "gold"'),
    ],
)
def test_a_case_that_cannot_be_graded_is_named_and_nothing_is_printed(shell, case, message):
    cases = [{"gold": 1, "response": "1"}, case | {"response": "A"}]
    result = shell.run("grade", shell.write("cases.jsonl", lines(cases)), status=2)
    assert "cases.jsonl, line 2" in result.err and message in result.err
    assert result.out == ""


def test_what_only_looks_like_a_number_or_a_word_is_compared_for_what_it_is(shell):
    interval = {"question": "Find the interval of convergence."}
    cases = [
        ({"gold": "(110)"}, "(111)", "wrong"),
        ({"gold": "(110)"}, "110", "correct"),
        ({"gold": "[111]"}, "[112]", "wrong"),
        ({"gold": "Aabb"}, "aabb", "wrong"),
        (interval | {"gold": "[-1, 1]"}, "(-1, 1)", "wrong"),
        (interval | {"gold": "[-1, 1]"}, "[-1,1]", "correct"),
        ({"gold": r"1 \pm \sqrt{2}"}, r"1-\sqrt2, 1+\sqrt2", "correct"),
        ({"gold": r"x = \pm 2"}, "x = -2, 3", "wrong"),
        ({"gold": "2, -2"}, r"\pm 2", "correct"),
        ({"gold": r"\frac{3}{2}k_B T"}, r"\frac{3}{2}kT", "undecided"),
    ]
    verdicts = grade(shell, [case | {"response": rf"\boxed{{{said}}}"} for case, said, _ in cases])
    assert [v["verdict"] for v in verdicts] == [verdict for *_, verdict in cases]


def test_a_table_with_semicolons_has_decimal_commas(shell):
    shell.write("cases.csv", "gold;response\n1,250;1.25\n")
    assert shell.run("grade", "cases.csv", "--json").json["correct"]
