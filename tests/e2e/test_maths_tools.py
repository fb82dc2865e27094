"""The mathematical tools on hard cases with known answers, and what they refuse."""

import math
import random
from math import e, exp, gamma, log, pi, sqrt

import numpy as np
import pytest
from pytest import approx

pytestmark = pytest.mark.science


def random_expression(draw, depth):
    if depth == 0:
        return draw.choice(["x", "y_2", "pi", "2.0", "0.5", "3e-1", "17.25"])
    a, b = (random_expression(draw, draw.randrange(depth)) for _ in range(2))
    function = draw.choice(["sqrt", "exp", "log", "log10", "sin", "tan", "acos", "erf", "gamma"])
    forms = [f"{a} {draw.choice('+-*/')} {b}", f"-{a}", f"({a})", f"{a}**{b}", f"{function}({a})"]
    return draw.choice([*forms, f"atan2({a}, {b})"])


def test_expressions_agree_with_python(tools):
    draw, variables, agreed = random.Random(1), {"x": 1.7, "y_2": 0.4}, 0
    for _ in range(400):
        expression = random_expression(draw, 5)
        try:
            expected = float(eval(expression, vars(math) | variables))
        except (ArithmeticError, ValueError, TypeError):
            tools.error("evaluate_expression", expression=expression, variables=variables)
            continue
        found = tools.value("evaluate_expression", expression=expression, variables=variables)
        assert found["value"] == pytest.approx(expected, rel=1e-9, abs=1e-300), expression
        agreed += 1
    assert agreed > 300


def test_an_expression_is_never_guessed_at(tools):
    for expression, cause in {
        "2x": "such as * for a product",
        "1,000 + 1": "an operator",
        "min(1, sqrt(-1))": "sqrt(-1) has no real value",
        "1/(1/0)": "1/0 is infinite",
        "g * 2": '"g" has no value',
        "sine(1)": "no function",
        "(" * 5000: "nested",
        "1e999": "between",
        "": "at the end",
    }.items():
        assert cause in tools.error("evaluate_expression", expression=expression)


def test_hard_integrals_and_sums_have_their_closed_forms(tools):
    for expression, expected in {
        "integral(x^4 * exp(x) / (exp(x) - 1)^2, x, 0, inf)": 4 * pi**4 / 15,
        "integral(r^2 * exp(-r / 5e-11), r, 0, inf)": 2 * 5e-11**3,
        "integral(exp(-r / 5e-11), r, 0, 1)": 5e-11,
        "integral(exp(-(x - 800)^2 / 50), x, -inf, inf)": sqrt(50 * pi),
        "integral(exp(-x^2), x, -1e6, 3e6)": sqrt(pi),
        "integral(1 / sqrt(1 - x^2), x, -1, 1)": pi,
        "integral(x^-0.9, x, 0, 1)": 10,
        "integral(x^-1.2, x, 1, inf)": 5,
        "integral(exp(-x) / sqrt(x), x, 0, inf)": gamma(0.5),
        "integral(sin(x) / x, x, -1, 1)": 1.892166140734366,
        "integral(sin(x)^2, x, 0, 500*pi)": 250 * pi,
        "integral(0.3 < x < 0.71, x, 0, 1)": 0.41,
        "integral(integral(exp(-x^2 - y^2), x, -inf, inf), y, -inf, inf)": pi,
        "integral(integral(sqrt(1 - x^2 - y^2), y, 0, sqrt(1 - x^2)), x, 0, 1)": pi / 6,
        "sum(1 / n^1.5, n, 1, inf)": 2.612375348685488,
        "sum((-1)^(n + 1) / n, n, 1, inf)": log(2),
        "sum(30^n / n!, n, 0, inf)": exp(30),
        "sum(0.9999^n, n, 0, inf)": 1e4,
        "sum(1 / (1 + n^2), n, -inf, inf)": pi / math.tanh(pi),
        "1 - product(1 - k/365, k, 0, 22)": 1 - math.perm(365, 23) / 365**23,
        "lambertw(e) + lambertw(-0.3 * exp(-0.3))": 0.7,
    }.items():
        found = tools.value("evaluate_expression", expression=expression)["value"]
        assert found == approx(expected, rel=1e-8, abs=0), expression


def test_what_diverges_gets_no_value(tools):
    integrals = ["1/x, x, 0, 1", "1/x, x, -1, 1", "1/x, x, 1, inf", "1/(x - 0.3)^2, x, 0, 1"]
    for text in [*integrals, "tan(x), x, 0, pi", "sin(x), x, 0, inf", "exp(x), x, 0, inf"]:
        assert "integra" in tools.error("evaluate_expression", expression=f"integral({text})")
    for term in ["1/n", "(-1)^n", "2^n", "1/sqrt(n)"]:
        tools.error("sum_series", term=term, **{"from": 1})
    tools.error("sum_series", term="(-40)^n / n!", **{"from": 0})


def test_odes_may_be_stiff_implicit_or_discontinuous(tools):
    robertson = ["a' = -0.04*a + 1e4*b*c", "b' = 0.04*a - 1e4*b*c - 3e7*b^2", "c' = 3e7*b^2"]
    found = tools.value("solve_ode", equations=robertson, initial=dict(a=1, b=0, c=0), to=1e11)
    assert found["final"]["a"] == approx(0.2083340149701255e-7, rel=1e-5)  # Hairer and Wanner
    kicked = ["2e-30*y'' + 2e-30*y = 2e-30*heaviside(t - 1)"]
    found = tools.value("solve_ode", equations=kicked, initial={"y": 0, "y'": 0}, to=4)
    assert found["final"]["y"] == approx(1 - math.cos(3))
    growth = dict(equations=["y' = y"], initial={"y": 1}, to=9, event="y = 5", stop_at_event=True)
    assert tools.value("solve_ode", **growth)["final"] == approx({"t": log(5), "y": 5})
    for equation in ["y' = y^2", "y' = 1/(1.01 - t)"]:
        assert "blows up" in tools.error("solve_ode", equations=[equation], initial={"y": 1}, to=2)
    assert "linear" in tools.error("solve_ode", equations=["y'^2 = y"], initial={"y": 2}, to=1)
    well = dict(equations=["y'' + k*y = 0"], at_start=["y = 0", "y' = 1"], at_end=["y = 0"], to=1)
    found = tools.value("solve_boundary_value", guess={"k": 8}, **well, **{"from": 0})
    assert found["start"]["k"] == approx(pi**2)


def test_a_formula_checks_its_dimensions(tools):
    found = tools.value("evaluate_formula", expression="e^2/(4*pi*epsilon_0*a_0)", unit="eV")
    assert found["value"] == approx(27.211386246)
    work = "integral(1[mol] * R * T / V, V, 1[L], e_ * 1[L])"
    found = tools.value("evaluate_formula", expression=work, variables={"T": "0 °C", "e_": e})
    assert (found["value"], found["unit"]) == (approx(2271.095464), "kg m^2 s^-2")
    variables = {"x": "3 m", "t": {"value": 2, "unit": "s"}, "a": "30°"}
    found = tools.value(
        "evaluate_formula", expression="x*sin(a)/t", variables=variables, unit="km/h"
    )
    assert found["value"] == approx(2.7)
    for expression, cause in {
        "x + t": "t is s",
        "ln(x)": "must be a pure number",
        "e^(-2)": "elementary charge",
        "x * g": '"g" has no value',
        "x * t": "the result is m s",
    }.items():
        arguments = {"expression": expression, "variables": variables, "unit": "m"}
        assert cause in tools.error("evaluate_formula", **arguments)


def test_a_conversion_is_never_off_by_a_zero_point_or_a_turn(tools):
    warming = tools.value("convert_units", value=9, to="K", difference=True, **{"from": "°F"})
    assert warming["value"] == approx(5)
    assert "cannot convert" in tools.error("convert_units", value=1, to="s", **{"from": "kg"})
    assert "2π" in tools.error("convert_units", value=50, to="rad/s", **{"from": "Hz"})


def test_singular_and_degenerate_matrices_are_told_apart(tools):
    scaled = tools.value("solve_linear_system", matrix=[[1e-20, 0], [0, 1]], right_side=[1, 1])
    assert scaled["solution"] == approx([1e20, 1])
    for singular in ([[0]], [[1, 2], [2, 4]], [[1, 2, 3], [4, 5, 6], [7, 8, 9]]):
        assert "singular" in tools.error("invert_matrix", matrix=singular)
        assert tools.value("matrix_properties", matrix=singular)["determinant"] == 0
    assert "row [1]" in tools.error("invert_matrix", matrix=[[1, 2], [3]])
    assert not tools.value("eigen_decompose", matrix=[[1, 1], [0, 1]])["diagonalisable"]
    ring = {"rows": [*range(199), 0], "columns": [*range(1, 200), 199], "values": [-1] * 200}
    found = tools.value("sparse_lowest_eigenpairs", size=200, count=3, **ring)
    assert found["eigenvalues"] == approx(-2 * np.cos(np.array([0, 1, 1]) * pi / 100), rel=1e-10)


def test_exact_answers_match_the_textbooks(tools):
    for arguments, expected in [
        (("x^2 * exp(-x^2)", "-inf", "inf"), sqrt(pi) / 2),
        (("sqrt(4 - x^2)", "0", "1"), pi / 3 + sqrt(3) / 2),
        (("x * log(x)", "0", "1"), -1 / 4),
        (("x * sin(pi*x)^2", "0", "1"), 1 / 4),
        (("1 / (x * (x + 1))", "1", "inf"), log(2)),
        (("exp(-x) * sin(2*x)", "0", "inf"), 2 / 5),
        (("x / (1 + x^2)^2", "0", "inf"), 1 / 2),
    ]:
        given = dict(zip(("expression", "from", "to"), arguments, strict=True))
        assert tools.value("symbolic_integrate", **given)["value"] == approx(expected), given
    tools.error("symbolic_integrate", expression="1/x^2", to=1, **{"from": -1})
    for expression, to, limit in [("(tan(x) - x)/x^3", 0, "1/3"), ("(1 + 1/x)^x", "inf", "e")]:
        assert tools.value("symbolic_limit", expression=expression, to=to)["limit"] == limit
    for expression in ["abs(x)/x", "1/x", "sin(1/x)", "exp(-1/x)"]:
        assert "no limit" in tools.error("symbolic_limit", expression=expression, to=0)
    cubic = tools.value("symbolic_solve", equation="x^3 - 2*x^2 - 2*x + 4")
    assert cubic["real_values"] == approx([-sqrt(2), sqrt(2), 2])
    assert "no solution" in tools.error("symbolic_solve", equation="sqrt(x) = -2")
    assert tools.value("symbolic_simplify", expression="0.1 + 1/5")["simplified"] == "3/10"
    found = tools.value("symbolic_differentiate", expression="E*I*x^2", variables=["x", "I"])
    assert found["derivative"] in ("2*E*x", "2*x*E")
    for huge in ["9^9^9", "(a + b + c + d)^900", "(10^9)!"]:
        tools.error("symbolic_simplify", expression=huge)


def test_a_result_brings_its_unit_into_a_formula(tools):
    tools.value("photon_convert", energy="2 eV")
    tools.value("solve_formula", equation="2*x = 6[m]", unknown="x", unit="cm")
    for energy in ("$r1.energy", {"value": "$r1.energy", "unit": "J"}):
        found = tools.value("evaluate_formula", expression="E/k_B", variables={"E": energy})
        assert (found["value"], found["unit"]) == (approx(2 * 11604.518), "K")
    length = {"x": "$r2.solutions[0]"}
    assert tools.value("evaluate_formula", expression="x", variables=length)["value"] == approx(3)
    mislabelled = {"E": {"value": "$r1.energy", "unit": "nm"}}
    assert "cannot convert" in tools.error(
        "evaluate_formula", expression="E", variables=mislabelled
    )


def test_a_doublet_is_fitted_as_one_peak(tools):
    x = np.linspace(80, 92, 121)
    y = 5 + 40 / (1 + ((x - 84) / 0.6) ** 2) + 30 / (1 + ((x - 87.67) / 0.6) ** 2)
    spectrum = {"x": list(x), "y": list(y), "centres": [84.3], "width": 1, "shape": "lorentzian"}
    found = tools.value("fit_peaks", **spectrum, doublet_splitting=3.67, doublet_ratio=0.75)
    assert found["centres"] + found["widths"] + found["areas"] == approx([84, 1.2, 24 * pi])
    assert "and its ratio" in tools.error("fit_peaks", **spectrum, doublet_splitting=3.67)


def test_a_derivative_sees_features_of_any_width(tools):
    def slope(expression, x):
        return tools.value("differentiate", expression=expression, point={"x": x})["gradient"]["x"]

    line = "exp(-((x - 656) / 0.01)^2)"
    for expression, x, expected in [
        (line, 656.01, -200 / e),
        (f"x^2 + 1e-3 * {line}", 656.01, 1312.02 - 0.2 / e),
        (f"(x - 656) * {line}", 656, 1),
        (f"integral(t * {line}, t, 0, 2)", 656.01, -400 / e),
        ("exp(-((x - 1e-15) / 1e-15)^2)", 0, 2e15 / e),
        ("exp(x)", 1e-14, 1),
        ("x * abs(x)", 0, 0),
        ("if(x < 1, x^2, 2*x - 1)", 1, 2),
    ]:
        assert slope(expression, x) == approx(expected, rel=1e-7), expression
    for corner in ["x > 1", "floor(x)", "max(x, 1)", "sqrt((x - 1)^2)", "mod(x, 1)"]:
        assert "no derivative" in tools.error("differentiate", expression=corner, point={"x": 1})
    flank = {"expression": line, "values": {"x": 656.01}}
    found = tools.value("propagate_uncertainty", uncertainties={"x": 1e-4}, **flank)
    assert found["uncertainty"] == approx(0.02 / e)
    for x, spread in [(656.01, 1), (656, 0.005)]:
        given = {"expression": line, "values": {"x": x}, "uncertainties": {"x": spread}}
        assert "far from linear" in tools.error("propagate_uncertainty", **given)


def test_every_rule_of_differentiation_agrees_with_mpmath(tools):
    import mpmath

    names = """sqrt cbrt exp expm1 ln log log10 log1p sin cos tan sec csc cot asin acos atan sinh
    cosh tanh sech csch coth asinh atanh erf erfc gamma zeta ellipk lambertw radians"""
    formulas = [f"{name}(x * y)" for name in names.split()]
    formulas += ["acosh(x + y)", "log(x, y)", "atan2(x, y)", "hypot(x, y)", "-x**y / (x - y)"]
    same = {
        "log2(x * y)": "log(x * y, 2)",
        "normal_cdf(x * y)": "ncdf(x * y)",
        "mod(9 * x, y)": "fmod(9 * x, y)",
        "hypot(x, y, x * y)": "norm([x, y, x * y])",
    }
    for ours, theirs in ({text: text for text in formulas} | same).items():
        function = eval(f"lambda x, y: {theirs}", dict(vars(mpmath)))
        expected = [float(mpmath.diff(function, (0.4, 1.3), by)) for by in [(1, 0), (0, 1)]]
        found = tools.value("differentiate", expression=ours, point={"x": 0.4, "y": 1.3})
        assert list(found["gradient"].values()) == approx(expected, rel=1e-8), ours


def test_an_integral_finds_narrow_peaks_on_a_baseline(tools):
    line = "exp(-((x - 656.3) / 0.01)^2)"
    cases = {
        f"integral(1 + {line}, x, 1000, 0)": -1000 - 0.01 * sqrt(pi),
        f"integral(exp(-x) + {line}, x, 0, inf)": 1 + 0.01 * sqrt(pi),
        "integral(1 + (656.3 < x < 656.31), x, 0, 1000)": 1000.01,
        "integral(1 + 1e30 * x^2 * exp(-x / 1e-10), x, 0, 1)": 3,
        "integral(1 + exp(-(ln(x / 70) / 1e-5)^2), x, 1, 101)": 100 + 7e-4 * sqrt(pi),
        "integral(integral(1 + 1e6 * exp(-1e6 * ((x - 0.3)^2 + (y - 0.6)^2)), x, 0, 1), y, 0, 1)": (
            1 + pi
        ),
    }
    draw = random.Random(2)
    for _ in range(20):
        centre, width = draw.uniform(-90, 90), 10 ** draw.uniform(-6, 0)
        peak = f"exp(-((x - {centre}) / {width})^2) / {width}"
        cases[f"integral(1 + x / 200 + {peak}, x, -100, 100)"] = 200 + sqrt(pi)
    for expression, expected in cases.items():
        found = tools.value("evaluate_expression", expression=expression)["value"]
        assert found == approx(expected, rel=1e-8), expression


def test_exact_answers_hold_at_every_scale(tools):
    def same(first, second):
        return tools.value("symbolic_equivalent", first=first, second=second)["equivalent"]

    for first, second in [
        ("abs(x - 1000)", "1000 - x"),
        ("sqrt((x - 6e23)^2)", "6e23 - x"),
        ("sqrt(x^2 - 2000*x + 1e6)", "1000 - x"),
        ("abs(x - 1e-20)", "x - 1e-20"),
        ("abs(a - 500*b)", "500*b - a"),
        ("exp(-5000/T)", "exp(-6000/T)"),
        ("1/(1 + exp(-5000/T))", "1"),
        ("asin(sin(x/100))", "x/100"),
    ]:
        assert not same(first, second), first
    for first, second in [
        ("sqrt(cosh(x)^2 - sinh(x)^2)", "1"),
        ("1/(1 + exp(-5000/T)) + 1/(1 + exp(5000/T))", "1"),
        ("sqrt(x^2 - 2000*x + 1e6)", "abs(x - 1000)"),
        ("log(1 + exp(x))", "x + log(1 + exp(-x))"),
    ]:
        assert same(first, second), first
    for expression in ["exp((a - 100)*x)", "atan((a - 100)*x)", "(a - 100)*x", "(a/100)^x"]:
        assert "sign" in tools.error("symbolic_limit", expression=expression, to="inf")
    assert tools.value("symbolic_limit", expression="exp(-(a + 1)*x)", to="inf")["limit"] == "0"
    for expression, to in [("1/(x - 100)^2", "b"), ("exp((a - 100)*x)", "inf")]:
        tools.error("symbolic_integrate", expression=expression, to=to, **{"from": 0})
    tools.error("symbolic_integrate", expression="1e-30 * sec(x)^2", to=3, **{"from": 0})
    [root] = tools.value("symbolic_solve", equation="sqrt(x) = a - 100")["solutions"]
    assert same(root, "(a - 100)^2")


def test_a_formula_never_confuses_turns_with_radians(tools):
    for expression, given, unit, cause in [
        ("x", "3000 rpm", "Hz", "2π"),
        ("2*pi*x", "3000 rpm", "rad/s", "2π"),
        ("1/x", "0.02 s", "rpm", "2π"),
        ("x * 3000[rev/min]", "1 s", "", "2π"),
        ("x", "50 Hz", "rad/s", "2*pi*f"),
        ("x - 1[kHz]", "50 rad/s", "1/s", "2*pi*f"),
    ]:
        arguments = {"expression": expression, "variables": {"x": given}, "unit": unit}
        assert cause in tools.error("evaluate_formula", **arguments)
    mains = {"expression": "2*pi*f", "variables": {"f": "50 Hz"}, "unit": "rad/s"}
    assert tools.value("evaluate_formula", **mains)["value"] == approx(100 * pi)


def test_a_formula_tells_readings_from_differences_of_temperature(tools):
    known = {"C": "2 J/K", "T1": "20 °C", "T2": "80 °C", "dT": "9 °F", "x": "10 °C", "Q": "30 J"}
    known |= {"cold": "-300 °C"}

    def given(formula, **more):
        return {"variables": {name: known[name] for name in known if name in formula}, **more}

    for expression, unit, expected in [
        ("C * dT", "J", 10),
        ("C * (T2 - T1)", "J", 120),
        ("1 - T1 / T2", "", 60 / 353.15),
        ("(T1 + T2) / 2", "°C", 50),
        ("T1 - dT + Q / C", "°C", 30),
        ("k_B * T1", "J", 1.380649e-23 * 293.15),
    ]:
        arguments = given(expression, expression=expression, unit=unit)
        assert tools.value("evaluate_formula", **arguments)["value"] == approx(expected, 1e-9, 0)
    for expression, unit, cause in [
        ("C * x", "J", "283.15 K if it is a reading"),
        ("T1 + x", "°C", "reading or a difference"),
        ("Q / C", "°C", "ask for K"),
        ("(T2 - T1) / 2", "°C", "ask for K"),
        ("k_B * cold", "J", "below absolute zero"),
        ("T1 - 100 * dT", "°C", "below absolute zero"),
    ]:
        arguments = given(expression, expression=expression, unit=unit)
        assert cause in tools.error("evaluate_formula", **arguments), expression
    for equation, unknown, expected in [("Q = C * (T - T1)", "T", 35), ("Q = C * ΔT", "ΔT", 15)]:
        arguments = given(equation, equation=equation, unknown=unknown, unit="°C")
        assert tools.value("solve_formula", **arguments)["solutions"] == approx([expected])
    assert "absolute zero" in tools.error("convert_units", value=-300, to="K", **{"from": "°C"})


def test_an_energy_converts_between_a_particle_and_a_mole(tools):
    from scipy.constants import N_A, electron_volt

    molar = tools.value("convert_units", value=1, to="kJ/mol", **{"from": "eV"})["value"]
    assert molar == approx(electron_volt * N_A / 1000)
    single = tools.value("convert_units", value=molar, to="eV", **{"from": "kJ/mol"})["value"]
    assert single == approx(1)
    assert "cannot convert" in tools.error("convert_units", value=1, to="g/mol", **{"from": "g"})
    assert "convert_units" in tools.error("photon_convert", energy="200 kJ/mol")
    assert "N_A" in tools.error("evaluate_formula", expression="1[eV]", unit="kJ/mol")


def test_a_remainder_of_a_rounded_number_is_refused(tools):
    assert tools.value("evaluate_expression", expression="mod(2^50, 7)")["value"] == 2**50 % 7
    tools.error("evaluate_expression", expression="mod(3^40, 10)")


def test_a_length_is_positive_either_way_round(tools):
    circle = {"position": ["cos(t)", "sin(t)"]}
    back = [{"variable": "t", "from": "2*pi", "to": "0"}]
    (length,) = tools.value("line_or_surface_integral", **circle, ranges=back).values()
    assert length == approx(2 * pi)


def test_an_exchanger_is_no_change_of_temperature(tools):
    given = {"G": "20 W/K", "T_exchanger": "80 °C", "T_air": "293.15 K"}
    found = tools.value(
        "evaluate_formula", expression="G*(T_exchanger - T_air)", variables=given, unit="W"
    )
    assert found["value"] == approx(1200)


def test_a_factorial_is_exact(tools):
    assert tools.value("evaluate_expression", expression="mod(18!, 19)")["value"] == 18
