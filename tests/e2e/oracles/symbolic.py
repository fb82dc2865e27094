import numpy as np

from oracles import oracle
from oracles.numerics import pick


def parsed(text):
    from sympy import Symbol, sympify

    names = {name: Symbol(name, positive=True) for name in "abxyztuv"}
    left, _, right = text.partition("=")
    return sympify(f"({left}) - ({right or 0})", names)


def value_of(text):
    point = {parsed(name): value for name, value in zip("abx", (1.3, 0.4, 0.7), strict=True)}
    return complex(parsed(text).subs(point))


def same_formulas(found, expected, _):
    for name, texts in expected.items():
        ours, theirs = (
            np.sort([value_of(text) for text in np.atleast_1d(side).tolist()]).round(10)
            for side in (found[name], texts)
        )
        np.testing.assert_allclose(np.sort(ours), np.sort(theirs), atol=1e-9, strict=True)


def one_of(*cases, key="expression", **others):
    def case(rng, large):
        return {key: pick(rng, *cases).replace("#", str(rng.integers(2, 6))), **others}

    return case


@oracle(one_of("(x + #*a)^4 - (x - b)^3", "1/(x + #) - 0.25/x"), check=same_formulas, cases=3)
def symbolic_simplify(expression):
    return {"expanded": str(parsed(expression).expand())}


@oracle(one_of("cos(x)^2 - sin(x)^2", "cos(#*x)", key="first", second="1 - 2*sin(x)^2"), cases=4)
def symbolic_equivalent(first, second):
    return {"equivalent": (parsed(first) - parsed(second)).simplify() == 0}


@oracle(one_of("x^x * atan(#*a*x)", variables=["x", "a"]), check=same_formulas, cases=2)
def symbolic_differentiate(expression, variables):
    return {"derivative": str(parsed(expression).diff(*map(parsed, variables)))}


@oracle(
    one_of("a*x^2 + #*x = b", "b = a*exp(-x/#)", "1/a = 1/x + #/b", key="equation"),
    check=same_formulas,
    cases=4,
)
def symbolic_solve(equation):
    from sympy import Symbol, solve

    unknown = Symbol("unknown", real=True)
    found = solve(parsed(equation).subs(parsed("x"), unknown), unknown)
    return {"solutions": [str(each) for each in found]}


@oracle(one_of("1/sin(#*x)", "log(1 + a*x) * exp(#*x)", order=4), check=same_formulas, cases=3)
def symbolic_series(expression, order):
    return {"series": str(parsed(expression).series(parsed("x"), 0, order + 1).removeO())}


@oracle(one_of("(1 + a/x)^(#*x)", "sqrt(x^2 + #*x) - x", to="inf"), check=same_formulas, cases=3)
def symbolic_limit(expression, to):
    return {"limit": str(parsed(expression).limit(parsed("x"), parsed(to.replace("inf", "oo"))))}


@oracle(
    one_of("x^# * exp(-a*x)", "x * cos(#*x)", "1/(x^2 + #)", to="b", **{"from": "0"}),
    check=same_formulas,
    cases=3,
)
def symbolic_integrate(expression, **span):
    found = parsed(expression).integrate((parsed("x"), parsed(span["from"]), parsed(span["to"])))
    return {"integral": str(found)}


def a_flux(rng, large):
    return {
        "position": ["u*cos(v)", "u*sin(v)", f"{rng.integers(1, 5)} - u^2"],
        "ranges": [{"variable": name, "from": "0", "to": "2"} for name in "uv"],
        "field": ["x*y", "y*z", "exp(x)"],
    }


@oracle(a_flux, rel=1e-7, cases=2)
def line_or_surface_integral(position, ranges, field):
    from scipy.integrate import nquad
    from sympy import Matrix, lambdify

    place = Matrix([parsed(each) for each in position])
    u, v = (parsed(each["variable"]) for each in ranges)
    values = Matrix([parsed(each) for each in field])
    values = values.subs(dict(zip(map(parsed, "xyz"), place, strict=True)))
    flux = lambdify((u, v), values.dot(place.diff(u).cross(place.diff(v))), "math")
    return {"value": nquad(flux, [[float(each["from"]), float(each["to"])] for each in ranges])[0]}
