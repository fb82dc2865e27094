"""What holds for every built-in tool: its example works, its oracle agrees, and edges are safe."""

import json
import re

import numpy as np
import pytest
from conftest import BIN, ROOT
from oracles import ORACLES, plain

pytestmark = [
    pytest.mark.science,
    pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning:pymatgen"),
]

LISTING = json.loads((BIN / "orrery-toolkits.json").read_text())["tools"]
DECLARED = {tool["name"]: tool["_meta"]["orrery/tool"] for tool in LISTING}
# These need the user's own data or the network, and have tests of their own.
CALLABLE = sorted(set(DECLARED) - {"query_database", "pdb_fetch", "pubchem_lookup"})
NUMBERS = [0, -1, 1e-300, 1e300, -1e300, 2**31 - 1, 0.5]
TEXTS = ["", "?", "(" * 3000, "é\0", "C" * 20000]


def example_of(tools, name):
    def filled(value):
        if isinstance(value, dict):
            return {key: filled(part) for key, part in value.items()}
        if isinstance(value, list):
            return [filled(part) for part in value]
        if isinstance(value, str) and (match := re.fullmatch(r"\$(\w+)\.(\w+)", value)):
            return tools.value(match[1], **example_of(tools, match[1]))[match[2]]
        return value

    return filled(DECLARED[name]["example"])


def edges_of(value):
    """Copies of `value` with one part at an edge."""
    if isinstance(value, dict):
        yield {}
        for key, part in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: edge} for edge in edges_of(part))
    elif isinstance(value, list):
        yield from ([], value[:1], value[1:], value[:1] * len(value), value[::-1], value * 2)
        for index in {0, len(value) - 1} if value else ():
            for edge in edges_of(value[index]):
                yield [*value[:index], edge, *value[index + 1 :]]
    elif isinstance(value, bool):
        yield not value
    else:
        yield from TEXTS if isinstance(value, str) else NUMBERS


@pytest.mark.parametrize("name", sorted(name for name in ORACLES if ORACLES[name].cases))
def test_a_tool_agrees_with_its_oracle(tools, name):
    oracle = ORACLES[name]
    for seed in range(oracle.cases):
        arguments = plain(oracle.case(np.random.default_rng(seed), False))
        oracle.check(tools.value(name, **arguments), oracle.function(**arguments), arguments)


@pytest.mark.parametrize("name", CALLABLE)
def test_a_tool_runs_its_example_and_survives_edge_values(tools, name):
    example = example_of(tools, name)
    assert tools.value(name, **example)
    for arguments in edges_of(example):
        result = tools.call(name, **arguments)
        text = result["content"][0]["text"]
        if result["isError"]:
            # Not a crash or a hang, which read otherwise, nor a library's own words.
            assert re.match(rf"{name} (failed|was not run): \S", text), (arguments, text)
            assert not re.search(r"std::|boost::|_M_|bad optional|map::at|memory", text), arguments
        else:
            assert not re.search(r'"(NaN|-?Infinity)"', json.dumps(result)), arguments


def test_every_tool_that_computes_has_an_oracle():
    assert set(CALLABLE) - set(ORACLES) == {"list_files", "read_file", "write_file"}


def test_the_catalogue_page_is_current(shell):
    listed = shell.run("tools", "list", "--markdown").out
    assert listed == (ROOT / "docs/catalogue.md").read_text(), "write it anew with this command"


def test_a_law_is_refused_outside_its_range(tools):
    for name, arguments, cause in [
        ("colligative_properties", {"molality": 200}, "no dilute solution"),
        ("colligative_properties", {"freezing_depression": 300}, "no dilute solution"),
        ("colligative_properties", {"molality": 0.1, "temperature": 25}, "do not hold at 25 K"),
        ("particle_in_box", {"lengths": ["10 fm"]}, "relativistic"),
        ("kinetic_theory", {"molar_mass": 1, "temperature": 1e13}, "relativistic"),
        ("kinetic_theory", {"molar_mass": 28, "temperature": 300, "pressure": 1e9}, "not dilute"),
        ("kinetic_theory", {"molar_mass": 87, "temperature": 1e-7, "pressure": 1e-9}, "degenerate"),
        ("hall_petch", {"friction_stress": 70, "coefficient": 0.7, "grain_size": "2 nm"}, "20 nm"),
        ("hall_petch", {"friction_stress": 70, "coefficient": 0.1, "yield_strength": 5e3}, "20 nm"),
    ]:
        assert cause in tools.error(name, **arguments)


def test_a_default_wavelength_is_echoed(tools):
    for tool in LISTING:
        if "Cu Kα1 unless given" in json.dumps(tool, ensure_ascii=False):
            arguments = example_of(tools, tool["name"])
            arguments.pop("wavelength", None)
            assert tools.value(tool["name"], **arguments)["wavelength"] == pytest.approx(
                1.5406, 1e-4
            )
