"""Each built-in tool on the usual Python library: the oracle in tests, and the peer in bench/.

A function here has its tool's name and arguments, in the declared units, and returns a dict of
outputs. Libraries that are slow to import are imported inside the functions that use them.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass
class Oracle:
    function: Callable
    case: Callable
    check: Callable
    cases: int
    shared_library: bool


ORACLES = {}


def plain(value):
    """As JSON, with complex numbers as tools write them."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, complex):
        return {"real": value.real, "imag": value.imag} if value.imag else value.real
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return {k: plain(v) for k, v in value.items()} if isinstance(value, dict) else value


def array(value):
    """The NumPy array for a tool's nested lists, which may hold complex numbers."""
    if isinstance(value, dict):
        return complex(value.get("real", 0), value.get("imag", 0))
    return np.array([array(item) for item in value]) if isinstance(value, list) else value


def assert_close(found, expected, rel=1e-9, floor=0.0, place=""):
    """An array's numbers may differ by `rel` times its largest, and any number by `floor`."""
    if isinstance(expected, dict):
        for key, part in expected.items():
            assert key in found, f"{place}.{key} is missing"
            assert_close(found[key], part, rel, floor, f"{place}.{key}")
    elif isinstance(expected, np.ndarray) and expected.dtype.kind in "fc":
        bound = rel * np.abs(expected).max(initial=0) + floor
        np.testing.assert_allclose(array(found), expected, 0, bound, False, place, strict=False)
        assert np.shape(array(found)) == expected.shape, place
    elif isinstance(expected, list | tuple | np.ndarray):
        assert len(found) == len(expected), place
        for index, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
            assert_close(ours, theirs, rel, floor, f"{place}[{index}]")
    elif isinstance(expected, float | complex):
        assert abs(array(found) - expected) <= rel * abs(expected) + floor, (place, found, expected)
    else:
        assert found == expected, (place, found, expected)


def oracle(case, rel=1e-9, floor=0.0, check=None, cases=8, shared_library=False):
    """Registers a tool's oracle.

    `case(rng, large)` gives arguments from a NumPy generator; with `large`, a job as big as users
    bring, for the benchmark. `check(found, expected, arguments)` replaces the comparison where
    results are not unique. `shared_library` says that both sides spend their time in one library.
    """

    def register(function):
        compare = check or (lambda found, expected, _: assert_close(found, expected, rel, floor))
        ORACLES[function.__name__] = Oracle(function, case, compare, cases, shared_library)
        return function

    return register


for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")
