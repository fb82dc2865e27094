"""Roots, optima and differential equations on hard cases with known answers."""

from math import exp, pi, sqrt

import numpy as np
import pytest
from pytest import approx

pytestmark = pytest.mark.science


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


def test_a_solution_may_be_far_smaller_than_its_guess(tools):
    for product in 6e-37, 1e-52:
        found = tools.value(
            "solve_nonlinear_system",
            equations=[f"a*b={product}", "a=b"],
            guess={"a": 1e-3, "b": 1e-3},
        )
        assert found["solution"]["a"] == approx(sqrt(product), rel=1e-6, abs=0)


def test_a_root_is_found_beside_a_pole(tools):
    for k in 1e6, 1e8:
        roots = tools.value("find_root", equation=f"(2*x)^2/((1-x)*(2-x)) = {k}")["roots"]
        assert roots == approx(sorted(np.roots([4 - k, 3 * k, -2 * k])), rel=1e-10)


def test_an_ode_keeps_what_dips_and_recovers(tools):
    found = tools.value("solve_ode", equations=["y' = (t - 20)*y"], initial={"y": 1}, to=40)
    assert found["final"]["y"] == approx(1, rel=1e-5)  # exp(t²/2 - 20 t)


def test_an_ode_event_may_happen_twice_within_a_step(tools):
    thrown = {"equations": ["y'' = -9.81"], "initial": {"y": 0, "y'": 20}}
    times = tools.value("solve_ode", **thrown, to=500, event="y = 20")["event_times"]
    assert times == approx(sorted(np.roots([-9.81 / 2, 20, -20])))
    wave = {"equations": ["y' = cos(t)"], "initial": {"y": 0}}
    assert len(tools.value("solve_ode", **wave, to=100, event="y = 0.999")["event_times"]) == 32


def test_a_gap_in_a_function_is_no_root(tools):
    assert "no root" in tools.error("find_root", equation="1/(x-2) = 4/(x^2-4)")


@pytest.mark.parametrize(
    ("equation", "initial", "end", "exact"),
    [
        ("y' = sign(sin(t))", {"y": 0}, 100, 32 * pi - 100),
        ("y' = (if(mod(t, 2) < 1, 5, 0) - y)/2", {"y": 0}, 40, 5 / (1 + exp(0.5))),
        ("y'' + 3*y' + 2*y = 1 + heaviside(t - 40)", {"y": 0, "y'": 1}, 80, 1),
        ("y' = if(t < 1, -1, if(t < 2, 0, 1))", {"y": 1}, 3, 1),
    ],
)
def test_an_ode_steps_over_no_switch(tools, equation, initial, end, exact):
    found = tools.value("solve_ode", equations=[equation], initial=initial, to=end)
    assert found["final"]["y"] == approx(exact, rel=1e-5)
