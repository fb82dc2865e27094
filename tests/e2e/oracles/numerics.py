import numpy as np
from scipy import constants, special
from scipy import integrate as quadrature
from scipy import optimize as search

from oracles import assert_close, oracle

FUNCTIONS = vars(special) | vars(np) | {"besselj": special.jv, "binomial": special.binom}


def formula(text, *names, **known):
    """An equation is its left side minus its right."""
    left, _, right = text.replace("^", "**").replace("'", "_").partition("=")
    return eval(f"lambda {','.join(names)}: ({left}) - ({right or 0})", FUNCTIONS | known)


def some(rng, names):
    return {name: rng.uniform(0.5, 3) for name in names}


def pick(rng, *options):
    return options[rng.integers(len(options))]


def a_formula(rng, large):
    text = pick(
        rng,
        "besselj(a, 4*b) + gammainc(a, b) * betainc(a, b, 0.3)",
        "zeta(1 + a) * digamma(b) + erfinv(a / 4)",
        "ellipk(a / 4) - ellipe(b / 4) + expi(a) + binomial(30, 12) / 1e8",
    )
    return {"expression": text, "variables": some(rng, "ab")}


@oracle(a_formula)
def evaluate_expression(expression, variables):
    return {"value": formula(expression, **variables)()}


def a_sweep(rng, large):
    span = {"from": rng.uniform(0, 1), "to": 9, "points": 50000 if large else 20}
    return {"expression": "exp(-x) * cos(3*x)", **span}


@oracle(a_sweep)
def sweep_parameter(expression, points, **span):
    x = np.linspace(span["from"], span["to"], points)
    return {"x": x, "y": formula(expression, "x")(x)}


def gradient_of(expression, point):
    """By a complex step."""
    function = formula(expression, *point)
    return {n: function(**point | {n: x + 1e-40j}).imag * 1e40 for n, x in point.items()}


@oracle(lambda rng, _: {"expression": "x^y * sin(9*x*y)", "point": some(rng, "xy")}, rel=1e-8)
def differentiate(expression, point):
    return {"gradient": gradient_of(expression, point)}


def measurements(rng, large):
    values = {"m": rng.uniform(1, 2) * 1e-27, "v": rng.uniform(1, 2) * 1e5}
    spreads = {name: value / 50 for name, value in values.items()}
    return {"expression": "m * v^2 * log(v)", "values": values, "uncertainties": spreads}


@oracle(measurements, rel=1e-8)
def propagate_uncertainty(expression, values, uncertainties):
    slopes = gradient_of(expression, values)
    shifts = np.array([slopes[name] * spread for name, spread in uncertainties.items()])
    return {"uncertainty": np.linalg.norm(shifts), "maximum_error": np.abs(shifts).sum()}


def quantities():
    import pint

    return pint.get_application_registry().Quantity


def a_conversion(rng, large):
    source, target = pick(
        rng, ("kcal/mol", "kJ/mol"), ("atm", "psi"), ("degF", "K"), ("hartree", "eV")
    )
    return {"value": rng.uniform(1, 99), "from": source, "to": target}


@oracle(a_conversion, rel=1e-8)
def convert_units(value, **units):
    return {"value": quantities()(value, units["from"]).m_as(units["to"])}


def a_physical_formula(rng, large):
    text, units, unit = pick(
        rng,
        ("h / (2*m_e*E)^0.5", {"E": "eV"}, "pm"),
        ("n*R*T/V", {"n": "mmol", "T": "degC", "V": "gal"}, "torr"),
        ("k_B*T * exp(-h*c/(w*k_B*T))", {"T": "kK", "w": "um"}, "meV"),
    )
    variables = {name: f"{rng.uniform(1, 9)} {each}" for name, each in units.items()}
    return {"expression": text, "variables": variables, "unit": unit}


def in_si(variables):
    quantity = quantities()
    known = {name: quantity(1, name) for name in ("c", "m_e", "R", "k_B")}
    known["h"] = quantity(1, "planck_constant")
    for name, text in variables.items():
        known[name] = quantity(float(text.split()[0]), text.split()[1])
    return {name: value.to_base_units() for name, value in known.items()}


@oracle(a_physical_formula, rel=1e-8)
def evaluate_formula(expression, variables, unit):
    return {"value": formula(expression, **in_si(variables))().m_as(unit)}


def a_gas(rng, large):
    variables = {"p": f"{rng.uniform(1, 9)} atm", "T": "25 degC", "b": "43 mL/mol"}
    return {"equation": "p*(V - b) = R*T", "unknown": "V", "unit": "L/mol", "variables": variables}


@oracle(a_gas)
def solve_formula(equation, unknown, unit, variables):
    function = formula(equation, unknown, **{n: q.m for n, q in in_si(variables).items()})
    scale = quantities()(1, unit).to_base_units().m
    return {"solutions": [search.brentq(lambda x: function(x * scale), 1e-6, 1e6)]}


CONSTANTS = {
    "h": "Planck constant",
    "k_B": "Boltzmann constant",
    "electron mass": "electron mass",
    "Stefan-Boltzmann constant": "Stefan-Boltzmann constant",
    "epsilon_0": "vacuum electric permittivity",
    "mu_N": "nuclear magneton",
}


@oracle(lambda rng, _: {"name": pick(rng, *CONSTANTS)}, cases=16)
def physical_constant(name):
    return {"value": constants.value(CONSTANTS[name])}


def an_integral(rng, large):
    ball = [("x", "0", "a"), ("y", "0", "sqrt(a^2 - x^2)"), ("z", "0", "x + y")]
    text, ranges = pick(
        rng,
        ("x^3 * exp(-a*x)", [("x", "0", "inf")]),
        ("log(x) * cos(a*x)", [("x", "0", "pi")]),
        ("exp(-a*x*y)", ball[:2]),
    )
    text, ranges = ("exp(-x*y*z)", ball) if large else (text, ranges)
    ranges = [dict(zip(("variable", "from", "to"), each, strict=True)) for each in ranges]
    return {"expression": text, "ranges": ranges, "parameters": some(rng, "a")}


@oracle(an_integral, rel=1e-7)
def integrate(expression, ranges, parameters):
    names = [each["variable"] for each in reversed(ranges)]
    bounds = []
    for depth, each in enumerate(reversed(ranges), 1):
        ends = [formula(each[end], *names[depth:], **parameters) for end in ("from", "to")]
        bounds.append(lambda *outer, ends=ends: [end(*outer) for end in ends])
    return {"value": quadrature.nquad(formula(expression, *names, **parameters), bounds)[0]}


def a_series(rng, large):
    term = pick(rng, "1 / (n^2 + a)", "(-1)^n / (n + a)", "n^2 / (1 + a)^n")
    return {"term": term, "from": "1", "parameters": some(rng, "a")}


@oracle(a_series)
def sum_series(term, parameters, **span):
    import mpmath

    first = int(span["from"])
    return {"sum": float(mpmath.nsum(formula(term, "n", **parameters), [first, mpmath.inf]))}


def sampled(text, parameters, span):
    function = formula(text, "x", **parameters)
    x = np.linspace(float(span["from"]), float(span["to"]), 2001)
    return function, x, function(x)


def a_wave(key):
    span = {"from": "0.1", "to": "9"}
    return lambda rng, _: {key: "cos(a*x) - x/7", "parameters": some(rng, "a"), **span}


@oracle(a_wave("equation"))
def find_root(equation, parameters, **span):
    function, x, y = sampled(equation, parameters, span)
    crossings = np.flatnonzero(y[1:] * y[:-1] < 0)
    return {"roots": [search.brentq(function, x[at], x[at + 1]) for at in crossings]}


@oracle(a_wave("expression"), rel=1e-6)
def find_extrema(expression, parameters, **span):
    function, x, y = sampled(expression, parameters, span)
    found = {}
    for name, sign in (("minimum", 1), ("maximum", -1)):
        at = np.argmin(sign * y)
        ends = x[np.clip([at - 1, at + 1], 0, 2000)]
        best = search.minimize_scalar(
            lambda x, sign=sign: sign * function(x), bounds=ends, options={"xatol": 1e-12}
        )
        found |= {f"{name}_at": best.x, name: function(best.x)}
    return found


def a_system(rng, large):
    equations = ["x^3 + y = 4 + a", "exp(y) - x = a"]
    return {"equations": equations, "guess": {"x": 1, "y": 1}, "parameters": some(rng, "a")}


@oracle(a_system, rel=1e-7)
def solve_nonlinear_system(equations, guess, parameters):
    sides = [formula(each, *guess, **parameters) for each in equations]
    found = search.root(lambda at: [side(*at) for side in sides], list(guess.values()))
    return {"solution": dict(zip(guess, found.x, strict=True))}


def a_programme(rng, large):
    return {
        "expression": "(a - x)^2 + 10*(y - x^2)^2 + exp(z)",
        "guess": {"x": 1, "y": 1, "z": 1},
        "constraints": ["x + y + z = 2", "x <= 1.2"],
        "parameters": some(rng, "a"),
    }


@oracle(a_programme, rel=1e-5, floor=1e-5)
def optimize(expression, guess, constraints, parameters):
    def of_vector(text, sign=1):
        function = formula(text.replace("<", ""), *guess, **parameters)
        return lambda at: sign * function(*at)

    limits = [{"type": "ineq" if "<" in c else "eq", "fun": of_vector(c, -1)} for c in constraints]
    start = list(guess.values())
    found = search.minimize(of_vector(expression), start, constraints=limits, tol=1e-13)
    return {"optimum": dict(zip(guess, found.x, strict=True)), "value": found.fun}


def second_order(equation, variable, parameters):
    right = formula(equation.split("=")[1], variable, "y", "y_", **parameters)
    return lambda t, state: [state[1], right(t, *state)]


def an_oscillator(rng, large):
    return {
        "equations": ["y'' = a*(1 - y^2)*y' - y + sin(t)/9"],
        "initial": {"y": 2, "y'": 0},
        "to": "100" if large else "6",
        "event": "y = 1",
        "parameters": some(rng, "a"),
    }


@oracle(an_oscillator, rel=1e-7, cases=3)
def solve_ode(equations, initial, to, event, parameters):
    crossing = formula(event, "y", "y_")
    found = quadrature.solve_ivp(
        second_order(equations[0], "t", parameters),
        (0, float(to)),
        list(initial.values()),
        "DOP853",
        np.linspace(0, float(to), 11),
        events=lambda _, state: crossing(*state),
        rtol=1e-10,
        atol=1e-12,
    )
    return {"solution": dict(zip(initial, found.y, strict=True)), "event_times": found.t_events[0]}


def two_ends(rng, large):
    ends = {"from": "0", "to": "1", "at_start": ["y = 1"], "at_end": ["y' + y = 2"]}
    return {"equations": ["y'' = a*sin(y) + x"], "parameters": some(rng, "a"), **ends}


@oracle(two_ends, rel=1e-6, cases=3)
def solve_boundary_value(equations, at_start, at_end, parameters, **span):
    first, last = (formula(each[0], "y", "y_") for each in (at_start, at_end))
    x = np.linspace(float(span["from"]), float(span["to"]), 11)
    slopes = second_order(equations[0], "x", parameters)
    found = quadrature.solve_bvp(
        slopes, lambda a, b: [first(*a), last(*b)], x, np.zeros((2, 11)), tol=1e-8
    )
    return {"solution": {"y": found.sol(x)[0]}}


def a_rod(rng, large):
    ends = some(rng, pick(rng, [], ["left"], ["right"], ["left", "right"]))
    return {"initial": "x^2", "diffusivity": 0.7, "length": 2, "time": 0.3, **ends}


def alike_on_a_grid(found, expected, _):
    assert_close(found, expected, rel=3e-4)


@oracle(a_rod, check=alike_on_a_grid, cases=5)
def solve_heat_equation(initial, diffusivity, length, time, left=None, right=None):
    """By finite differences."""
    x = np.linspace(0, length, 101)
    rates = np.eye(101, k=1) + np.eye(101, k=-1) - 2 * np.eye(101)
    u = formula(initial, "x")(x)
    for end, inner, value in ((0, 1, left), (-1, -2, right)):
        rates[end, inner] = 2
        if value is not None:
            rates[end], u[end] = 0, value
    from scipy.linalg import expm

    return {"u": (expm(rates * diffusivity * time / x[1] ** 2) @ u)[::10]}
