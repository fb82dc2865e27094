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


def test_roots_are_found_at_any_scale_and_poles_are_not(tools):
    def roots(equation, low="-inf", high="inf"):
        return tools.value("find_root", equation=equation, to=high, **{"from": low})["roots"]

    assert roots("tan(x)", 1, "2*pi") == approx([pi, 2 * pi])
    assert roots("(x - 1e-20) * (x + 3e18)") == approx([-3e18, 1e-20], abs=0)
    assert roots("(x - 1.2345)^2") == approx([1.2345])
    assert roots("(x - 1.2345) * (x - 1.2346)") == approx([1.2345, 1.2346])
    assert roots("sqrt(x - 1.01) = 1e-3") == approx([1.010001])
    assert roots("x^3 = x") == approx([-1, 0, 1])
    for equation in ["1/(x - 2)", "exp(-x)", "x^2 + 1", "heaviside(x - 1) - 0.5"]:
        assert "no root" in tools.error("find_root", equation=equation)
    tools.error("find_extrema", expression="1/(x - 0.7771)", to=2, **{"from": 0})
    planck = tools.value("find_extrema", expression="x^3/(exp(x) - 1)", to=20, **{"from": 0})
    assert planck["maximum_at"] == approx(2.821439372)
    tools.error("find_extrema", expression="sin(x)/x^2", to=2, **{"from": 0})
    tools.error("differentiate", expression="abs(x)", point={"x": 0})
    for equations in (["x + y = 1", "x + y = 2"], ["x + y = 1", "2*x + 2*y = 2"]):
        tools.error("solve_nonlinear_system", equations=equations, guess={"x": 1, "y": 3})


def test_an_optimum_respects_its_constraints_or_is_refused(tools):
    guess = {"x": 1, "y": 1, "z": 1}
    box = ["2*x*z + 2*y*z + x*y = 12"]
    found = tools.value("optimize", expression="x*y*z", guess=guess, maximize=True, constraints=box)
    assert found["value"] == approx(4)
    corner = ["x + y <= 4", "x + 3*y <= 6", "x >= 0", "y >= 0"]
    plane = {"x": 0, "y": 0}
    found = tools.value("optimize", expression="-2*x - 3*y", guess=plane, constraints=corner)
    assert found["optimum"] == approx({"x": 3, "y": 1})
    for expression in ["x^2 - y^2", "x + y", "exp(x) + y^2"]:
        assert "no optimum" in tools.error("optimize", expression=expression, guess=plane)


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
