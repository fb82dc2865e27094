"""The tools that look data up, against published values."""

import json

import pytest
from conftest import ROOT
from pytest import approx
from test_toolkits import edges_of

pytestmark = pytest.mark.science

# CODATA Key Values for Thermodynamics (1989): ΔfH in kJ/mol and S in J/(mol K).
KEY_VALUES = [
    ("CO", "gas", -110.53, 197.660),
    ("water", "liquid", -285.830, 69.95),
    ("H2O", "gas", -241.826, 188.835),
    ("7664-41-7", "gas", -45.94, 192.77),
    ("graphite", "solid", 0, 5.74),
    ("O", "gas", 249.18, 161.059),
    ("oxygen", "gas", 0, 205.152),
    ("MgO", "solid", -601.60, 26.95),
]


def test_formation_data_are_the_key_values_and_consistent(tools):
    def data(substance, state="gas", **more):
        return tools.value("thermochemical_data", substance=substance, state=state, **more)

    for substance, state, enthalpy, entropy in KEY_VALUES:
        found = data(substance, state)
        assert [found["formation_enthalpy"], found["entropy"]] == approx(
            [enthalpy, entropy], abs=0.1
        ), substance
    burnt = [(-1, data("CH4")), (-2, data("O2")), (1, data("CO2")), (2, data("H2O", "liquid"))]
    enthalpy, entropy, gibbs = (
        sum(count * found[name] for count, found in burnt)
        for name in ("formation_enthalpy", "entropy", "formation_gibbs_energy")
    )
    assert gibbs == approx(enthalpy - 0.29815 * entropy, abs=0.3)
    # NIST-JANAF Thermochemical Tables, at 1000 K.
    for gas, expected in {
        "N2": [32.697, 21.463, 228.170],
        "CO2": [54.308, 33.397, 269.299],
    }.items():
        hot = data(gas, temperature=1000)
        names = ["heat_capacity_at_temperature", "enthalpy_above_298", "entropy_at_temperature"]
        assert [hot[name] for name in names] == approx(expected, rel=2e-3)
    # A monatomic gas has Cp = 5R/2.
    assert data("H", temperature=1298.15)["enthalpy_above_298"] == approx(20.786, abs=1e-3)
    assert "heat_capacity" not in data("chloropentafluoroethane")
    for cause, arguments in {
        "Dimethyl ether": {"substance": "C2H6O", "state": "gas"},
        "Tin (gray)": {"substance": "Sn", "state": "solid"},
        "as a solid": {"substance": "methane", "state": "solid"},
        "has no": {"substance": "unobtainium", "state": "solid"},
        "5000 K": {"substance": "N2", "state": "gas", "temperature": 9000},
        "only gases": {"substance": "water", "state": "liquid", "temperature": 350},
    }.items():
        assert cause in tools.error("thermochemical_data", **arguments)


def test_fluids_match_the_steam_tables(tools):
    def water(**state):
        return tools.value("fluid_properties", fluid="water", **state)

    # The verification values of IAPWS-95, tables 8 and 7.
    boiling = water(temperature=450, quality=0)
    assert [boiling[name] for name in ("pressure", "density", "enthalpy", "entropy")] == approx(
        [932203.564, 890.341250, 749.161585, 2.10865845]
    )
    assert boiling["latent_heat"] == approx(2774.41078 - 749.161585)
    steam = water(temperature=500, pressure="0.999938125 MPa")
    assert [steam["density"], steam["sound_speed"]] == approx([4.532, 535.739001])
    wet = water(pressure=932203.564, entropy=(2.10865845 + 6.60921221) / 2)
    assert [wet["temperature"], wet["quality"]] == approx([450, 0.5])
    assert "specific_heat" not in wet
    cool = water(temperature="20 °C", pressure="1 atm")
    assert [
        cool[name] for name in ("viscosity", "specific_heat", "thermal_conductivity")
    ] == approx([1.0016e-3, 4184, 0.598], rel=1e-3)
    # The CRC Handbook's van der Waals constants.
    gas = tools.value("fluid_properties", fluid="carbon dioxide")
    assert [gas["a"], gas["b"]] == approx([0.3658, 4.29e-5], rel=2e-3)
    for state in [{"temperature": 700, "quality": 1}, {"temperature": 250, "pressure": 1e5}]:
        assert "no single fluid state" in tools.error("fluid_properties", fluid="water", **state)
    air = tools.value("fluid_properties", fluid="air", pressure="1 atm", quality=0)
    assert air["temperature"] == approx(78.9, abs=0.1)
    assert "solids" in tools.error("fluid_properties", fluid="CO2", temperature=220, pressure=1e8)
    assert "no known fluid" in tools.error("fluid_properties", fluid="Water&Ethanol")


@pytest.mark.parametrize("module", ["real_fluids", "thermochemistry"])
def test_look_ups_survive_edge_values(tools, module):
    [listed] = json.loads((ROOT / "data/python-tools.json").read_text())[module]
    for arguments in edges_of(listed["_meta"]["orrery/tool"]["example"]):
        text = tools.call(listed["name"], **arguments)["content"][0]["text"]
        assert "Error" not in text and "NaN" not in text, arguments
