"""Drawing cases, and solving for the argument that a case leaves out."""


def pick(rng, items):
    return items[rng.integers(len(items))]


def drawn(leave_out=(), **ranges):
    """A case with each argument drawn from its range, but for one of `leave_out`."""

    def case(rng, large):
        absent = pick(rng, leave_out) if leave_out else None
        return {name: rng.uniform(*ends) for name, ends in ranges.items() if name != absent}

    return case


def root(function, low, high):
    from scipy.optimize import brentq

    return brentq(function, low, high, xtol=1e-300, rtol=1e-14)


def solved(residual, low, high, **values):
    """`values`, with the one that is None set so that the residual vanishes."""
    [name] = [name for name, value in values.items() if value is None]
    return values | {name: root(lambda x: residual(**values | {name: x}), low, high)}
