"""The chemistry tools against published values, in chains, and on bad input."""

import base64
import io
import json
import tomllib

import numpy as np
import pytest
from conftest import ROOT
from oracles import plain
from oracles.molecules import GROUPS, orbit_of
from PIL import Image
from pymatgen.core import Composition
from pytest import approx
from rdkit.Chem import GetPeriodicTable
from test_toolkits import edges_of

pytestmark = pytest.mark.science

HYDROGEN = {"symbols": ["H", "H"], "coordinates": [[0, 0, 0], [0, 0, "1.4 bohr"]]}


def test_the_element_and_isotope_tables_agree_with_a_library(tools):
    library = GetPeriodicTable()  # Its values are older.
    for number in {*range(1, 84), 92} - {43, 61}:
        element = tools.value("element_properties", element=number)
        assert element["atomic_weight"] == approx(library.GetAtomicWeight(number), rel=3e-4)
        table = tools.value("isotope_table", element=element["name"])
        for name, share in table["abundances"].items():
            nucleons = int(name.removesuffix(element["symbol"]))
            assert 100 * share == approx(library.GetAbundanceForIsotope(number, nucleons), abs=3)
            assert table["masses"][name] == approx(library.GetMassForIsotope(number, nucleons))
        mean = sum(share * table["masses"][name] for name, share in table["abundances"].items())
        assert mean == approx(element["atomic_weight"], rel=5e-3 if number == 3 else 5e-4)
    carbon = tools.value("isotope_table", element="C", mass_number=14)
    assert carbon["half_life"] / 3.15576e7 == approx(5700, rel=1e-3)


def test_charges_are_read_in_every_usual_form_or_refused(tools):
    forms = {
        1: ["NH4+", "Na+(aq)", "NO3-", "I3^-", "[Ag(NH3)2]+", "H₃O⁺"],
        2: ["SO4^2-", "SO₄²⁻", "SO4-2", "SO4 2-", "SO4(2-)", "Ca++", "Ca2+", "SO_4^{2-}", "CO3--"],
        3: ["Fe3+", "Fe+3", "[Fe(CN)6]3-"],
    }
    for charge, ions in forms.items():
        for ion in ions:
            found = tools.value("ionic_strength", molalities={ion: 2})
            assert found["ionic_strength"] == charge**2, ion
    for ion in ["SO42-", "O2-", "I3-", "VO2+", "Hg22+"]:
        assert "a count or a charge" in tools.error("molar_mass", formula=ion)


def test_equations_are_balanced_or_refused(tools):
    redox = tools.value("balance_equation", equation="MnO4- + Fe2+ + H+ → Mn2+ + Fe3+ + H2O")
    assert redox["equation"] == "MnO4- + 5 Fe2+ + 8 H+ -> Mn2+ + 5 Fe3+ + 4 H2O"
    half = tools.value("balance_equation", equation="Cr2O7^2-+H++e-=Cr^3++H2O")
    assert half["coefficients"] == {"Cr2O7^2-": -1, "H+": -14, "e-": -6, "Cr^3+": 2, "H2O": 7}
    assert "independent" in tools.error("balance_equation", equation="C + O2 -> CO + CO2")
    assert "missing" in tools.error("balance_equation", equation="CH4 + O2 -> CO2")
    unbalanced = {"equation": "H2 + O2 -> H2O", "masses": {"H2": 1}}
    assert "does not conserve O" in tools.error("reaction_stoichiometry", **unbalanced)


def test_equilibria_of_solids_acids_and_gases(tools):
    def solve(equations, constants, initial, **more):
        return tools.value(
            "solve_equilibrium", equations=equations, constants=constants, initial=initial, **more
        )

    salt = ["AgCl(s) = Ag+ + Cl-"]
    assert solve(salt, [1e-10], {"AgCl(s)": 1})["equilibrium"]["Ag+"] == approx(1e-5)
    dilute = {"AgCl(s)": 0, "Ag+": 1e-6, "Cl-": 1e-6}
    assert solve(salt, [1e-10], dilute)["equilibrium"] == approx(dilute)
    water = ["HA = H+ + A-", "H2O(l) = H+ + OH-"]
    for acid, base in [(0.1, 0), (1e-8, 0), (0.1, 0.1), (0.1, 0.2)]:
        exact = tools.value("buffer_ph", pka=5, acid_concentration=acid, strong_base=base)["ph"]
        assert solve(water, [1e-5, 1e-14], {"HA": acid, "OH-": base})["ph"] == approx(exact)
    gas = solve(["N2O4 = 2 NO2"], [0.15], {"N2O4": 1}, pressure=1.5)
    assert gas["equilibrium"]["NO2"] / 2 == approx((0.15 / (0.15 + 4 * 1.5)) ** 0.5)
    lime = ["CaCO3(s) = CaO(s) + CO2(g)"]
    burnt = solve(lime, [2], {"CaCO3(s)": 1, "CaO(s)": 0}, pressure=1)["equilibrium"]
    assert burnt == approx({"CaCO3(s)": 0, "CaO(s)": 1, "CO2(g)": 1})


def test_random_gas_equilibria_meet_their_constants_and_conserve_atoms(tools):
    names = ["CH4", "H2O", "CO", "CO2", "H2", "O2"]
    equations = ["CH4 + H2O = CO + 3 H2", "CO + H2O = CO2 + H2", "2 H2O = 2 H2 + O2"]
    numbers = np.array([[-1, -1, 1, 0, 3, 0], [0, -1, -1, 1, 1, 0], [0, -2, 0, 0, 2, 1]])
    atoms = np.array([[1, 0, 1, 1, 0, 0], [4, 2, 0, 0, 2, 0], [0, 1, 1, 2, 0, 2]])
    rng = np.random.default_rng(0)
    for _ in range(100):
        decades, start = rng.uniform(-30, 30, 3), rng.random(6) * [1, 0, 0, 0, 0, 1]
        given = {"constants": 10**decades, "initial": dict(zip(names, start, strict=True))}
        found = tools.value("solve_equilibrium", equations=equations, pressure=20, **plain(given))
        pressures = [found["partial_pressures"][name] for name in names]
        assert numbers @ np.log10(pressures) == approx(decades, abs=1e-8)
        assert atoms @ [found["equilibrium"][name] for name in names] == approx(atoms @ start)


def test_textbook_values(tools):
    # Standard entropies: CODATA Key Values for Thermodynamics.
    argon = tools.value("molecular_partition_function", temperature=298.15, molar_mass=39.948)
    assert argon["entropy"] == approx(154.846, abs=0.005)
    gas = {"molar_mass": 28.014, "rotational_constants": [1.9896], "symmetry_number": 2}
    for summed in (False, True):
        nitrogen = tools.value(
            "molecular_partition_function", temperature=298.15, sum_rotational_levels=summed, **gas
        )
        assert nitrogen["entropy"] == approx(191.609, abs=0.02)
    chloride = tools.value("diatomic_spectrum", atoms=["H", "35Cl"], rotational_constant=10.5934)
    assert chloride["bond_length"] == approx(127.46, abs=0.01)
    ice = {"known_temperature": 273.15, "known_pressure": 1, "enthalpy": 6.01}
    melting = tools.value("clausius_clapeyron", pressure=101, volume_change=-1.63, **ice)
    assert melting["temperature"] - 273.15 == approx(-0.74, abs=0.01)
    flask = {"concentration": 0.1, "volume": 25, "titrant_concentration": 0.1}
    for pka, titrant, ph in [([], "base", 7), ([4.76], "base", 8.73), ([9.25], "acid", 5.28)]:
        curve = tools.value("titration_curve", pka=pka, titrant=f"strong_{titrant}", **flask)
        assert curve["equivalence_ph"] == approx([ph], abs=0.01)
    caffeine = tools.value("isotope_pattern", formula="C8H10N4O2", protons=1)["monoisotopic_mz"]
    assert caffeine == approx(195.0877, abs=1e-4)
    assert tools.value("formula_from_mass", mz=caffeine, protons=1)["formulas"][0] == "C8H10N4O2"


def test_a_stiff_mechanism_gives_robertsons_solution(tools):
    rates = {"A -> B": 0.04, "2 B -> B + C": 3e7, "B + C -> A + C": 1e4}
    steps = [{"equation": text, "rate_constant": rate} for text, rate in rates.items()]
    final = tools.value("reaction_network", steps=steps, initial={"A": 1}, times=[40])["final"]
    assert final == approx({"A": 0.715827, "B": 9.18553e-6, "C": 0.284164}, rel=1e-5)


def test_smiles_lead_by_reference_to_descriptors_and_similarity(tools):
    tools.value("parse_smiles", smiles="CC(=O)Oc1ccccc1C(=O)O")
    aspirin = tools.value("molecular_descriptors", molecule="$r1.molecule")
    assert (aspirin["molar_mass"], aspirin["tpsa"]) == approx((180.16, 63.6), abs=0.01)
    tools.value("molecular_fingerprint", molecule="$r1")
    tools.value("molecular_fingerprint", molecule="OC(=O)c1ccccc1O")
    assert tools.value("fingerprint_similarity", first="$r3", second="$r4")["tanimoto"] == 13 / 29
    tools.value("molecular_fingerprint", molecule="$r1", kind="maccs")
    assert "different ways" in tools.error("fingerprint_similarity", first="$r3", second="$r6")


def test_smiles_lead_by_reference_to_a_dft_energy_and_an_entropy(tools):
    tools.value("parse_smiles", smiles="O")
    tools.value("embed_conformer", molecule="$r1.molecule")
    tools.value("optimize_conformer", conformer="$r2.conformer")
    # NWChem 7.3 gives -76.40702 and 2.09 D near its own minimum, with the spherical basis.
    found = tools.value("dft_energy", geometry="$r3.geometry", basis="6-31g*")
    assert found["energy"] == approx(-76.407, abs=3e-3) and found["dipole"] == approx(2.1, abs=0.05)
    # As the xtb program, version 6.7, gives; so too the gap and the dipole below.
    assert tools.value("xtb_optimize", geometry="$r3.geometry")["energy"] == approx(-5.070544)
    tools.value("xtb_frequencies", geometry="$r5.geometry")
    tools.value("shape_descriptors", geometry="$r5.geometry")
    assert tools.value("point_group", geometry="$r5.geometry")["point_group"] == "C2v"
    steam = tools.value(
        "molecular_partition_function",
        temperature=298.15,
        molar_mass=18.015,
        wavenumbers="$r6.wavenumbers",
        rotational_constants="$r7.rotational_constants",
        symmetry_number="$r8.symmetry_number",
    )
    assert steam["entropy"] == approx(188.835, abs=0.8)
    single = tools.value("xtb_energy", geometry="$r5.geometry")
    assert (single["gap"], single["dipole"]) == approx((14.39, 2.21), abs=0.05)


def test_quantum_chemistry_checks_charge_spin_and_size(tools):
    # NWChem 7.3 gives -1.116714.
    minimal = tools.value("dft_energy", geometry=HYDROGEN, functional="hf", basis="sto-3g")
    assert minimal["energy"] == approx(-1.1167, abs=1e-4)
    atom = {"symbols": ["H"], "coordinates": [[0, 0, 0]]}
    exact = tools.value("dft_energy", geometry=atom, functional="hf", basis="cc-pvtz")
    assert (exact["energy"], exact["spin_squared"]) == approx((-0.5, 0.75), abs=3e-4)
    for name in ["dft_energy", "xtb_energy"]:
        assert "multiplicity" in tools.error(name, geometry=HYDROGEN | {"multiplicity": 2})
        assert "charge" in tools.error(name, geometry=HYDROGEN | {"charge": 3})
    assert "orbitals" in tools.error("xtb_energy", geometry=HYDROGEN | {"charge": -4})
    big = tools.value("embed_conformer", molecule="CCCCCCCC")["conformer"]
    assert "limit is 150" in tools.error("dft_energy", geometry=big)
    assert "xtb_optimize first" in tools.error("xtb_frequencies", geometry=HYDROGEN | {"charge": 1})


def test_dft_survives_edge_values(tools):
    [listed] = json.loads((ROOT / "data/python-tools.json").read_text())["dft"]
    for arguments in edges_of(listed["_meta"]["orrery/tool"]["example"]):
        if "functional" in arguments:
            assert "Error" not in tools.call("dft_energy", **arguments)["content"][0]["text"]


@pytest.mark.parametrize("group", GROUPS)
def test_a_point_group_is_found_despite_noise(tools, group):
    rng = np.random.default_rng(1)
    geometry = orbit_of(GROUPS[group], rng)
    geometry["coordinates"] += rng.normal(0, 0.005, geometry["coordinates"].shape)
    assert tools.value("point_group", geometry=plain(geometry))["point_group"] == group


def test_molecules_have_their_known_point_groups(tools):
    known = {"C": "Td", "N": "C3v", "c1ccccc1": "D6h", "CC": "D3d", "C=C=C": "D2d", "C#N": "C∞v"}
    for smiles, group in (known | {"O=C=O": "D∞h", "FC(Cl)Br": "C1"}).items():
        rough = tools.value("search_conformers", molecule=smiles, count=1)["geometry"]
        geometry = tools.value("xtb_optimize", geometry=rough)["geometry"]
        assert tools.value("point_group", geometry=geometry)["point_group"] == group, smiles


def test_a_planar_start_gives_the_idealised_point_group(tools):
    # Free, these are pyramidal, twisted and helical.
    known = {"N": "D3h", "c1ccccc1-c1ccccc1": "D2h", "c1ccc2c(c1)ccc1ccc3ccccc3c12": "C2v"}
    for smiles, group in (known | {"F/C=C/F": "C2h", "F/C=C\\F": "C2v"}).items():
        flat = tools.value("embed_conformer", molecule=smiles, planar=True)["conformer"]
        geometry = tools.value("optimize_conformer", conformer=flat)["geometry"]
        assert tools.value("point_group", geometry=geometry)["point_group"] == group, smiles
    assert "4 neighbours" in tools.error("embed_conformer", molecule="CO", planar=True)


def test_a_reaction_needs_only_the_data_for_what_is_asked(tools):
    equation = "2 NO2(g) -> N2O4(g)"
    entropies = {"NO2(g)": 240.1, "N2O4(g)": 304.4}
    found = tools.value("reaction_enthalpy", equation=equation, entropies=entropies)
    assert found == {"entropy": approx(304.4 - 2 * 240.1)}
    assert "give formation_enthalpies" in tools.error("reaction_enthalpy", equation=equation)


def test_every_sample_smiles_is_a_molecule_and_bad_ones_are_refused(tools):
    types = tomllib.loads((ROOT / "data/types/chemistry.toml").read_text())
    for smiles in types["smiles"]["samples"]:
        formula = tools.value("parse_smiles", smiles=smiles)["formula"]
        weight = tools.value("molecular_descriptors", molecule=smiles)["molar_mass"]
        assert tools.value("molar_mass", formula=formula)["molar_mass"] == approx(weight)
    causes = {
        "C1CC": "ring closures",
        "C(C)(C)(C)(C)C": "valence",
        "c1cccc1": "kekul",
        "C O": "space",
    }
    for smiles, cause in causes.items():
        assert cause in tools.error("parse_smiles", smiles=smiles)


def test_a_molecule_is_drawn_in_its_elements_colours(tools):
    _, picture = tools.call("draw_molecule", molecule="NCC(=O)O")["content"]
    image = Image.open(io.BytesIO(base64.b64decode(picture["data"]))).convert("RGB")
    assert {(255, 0, 0), (0, 0, 255), (0, 0, 0)} <= {
        colour for _, colour in image.getcolors(1 << 20)
    }


def test_an_equilibrium_in_water_includes_its_ionisation(tools):
    def ph(equations, constants, initial, **more):
        given = {"equations": equations, "constants": constants, "initial": initial}
        return tools.value("solve_equilibrium", **given, **more).get("ph")

    def by_charge_balance(ka, acid, kw=1e-14):
        return -np.log10(np.roots([1, ka, -kw - ka * acid, -ka * kw]).real.max())

    expected = by_charge_balance(6.2e-10, 1e-6)
    for equation in ["HCN = H+ + CN-", "HCN + H2O(l) = H3O+(aq) + CN-"]:
        assert ph([equation], [6.2e-10], {"HCN": 1e-6}) == approx(expected)
    warm = by_charge_balance(6.2e-10, 1e-6, 1e-13)
    assert ph(["HA = H+ + A-"], [6.2e-10], {"HA": 1e-6}, pkw=13) == approx(warm)
    implied = ["HA = H+ + A-", "A- + H2O(l) = HA + OH-"]
    assert ph(implied, [6.2e-10, 1e-13 / 6.2e-10], {"HA": 1e-6}) == approx(warm)
    ammonia = ph(["NH3 + H2O(l) = NH4+ + OH-"], [1.8e-5], {"NH3": 1e-7})
    assert ammonia == approx(14 - by_charge_balance(1.8e-5, 1e-7))


def test_the_default_spin_is_the_ground_states(tools):
    oxygen = tools.value("embed_conformer", molecule="O=O")["conformer"]
    found = tools.value("dft_energy", geometry=oxygen, functional="hf", basis="sto-3g")
    assert (found["multiplicity"], found["spin_squared"]) == approx((3, 2), abs=0.01)
    assert tools.value("xtb_optimize", geometry=oxygen)["geometry"]["multiplicity"] == 3
    assert tools.value("xtb_energy", geometry=oxygen | {"multiplicity": 1})["multiplicity"] == 1
    for smiles, multiplicity in {"[C]": 3, "[N]": 4, "[CH]": 2, "[Mg]": 1, "N#N": 1}.items():
        geometry = tools.value("embed_conformer", molecule=smiles)["conformer"]
        assert tools.value("xtb_energy", geometry=geometry)["multiplicity"] == multiplicity
    iron = {"symbols": ["Fe"], "coordinates": [[0, 0, 0]]}
    for name in ["dft_energy", "xtb_energy"]:
        assert "give the geometry a multiplicity" in tools.error(name, geometry=iron)


def test_a_fraction_may_be_a_percentage(tools):
    for half in ["50 %", "50%", {"value": 50, "unit": "%"}, 0.5]:
        assert tools.value("beer_lambert", transmittance=half)["absorbance"] == approx(np.log10(2))
    tools.value("convert_units", value=0.005, to="%", **{"from": "1"})
    assert tools.value("beer_lambert", transmittance="$r5.value")["transmittance"] == approx(0.005)
    assert "at most 1" in tools.error("beer_lambert", transmittance=50)


def test_isotopes_and_abbreviations_are_not_taken_for_atoms(tools):
    assert "isotope" in tools.error("molar_mass", formula="[13C]H4")
    assert "actinium" in tools.error("molar_mass", formula="Pd(OAc)2")


@pytest.mark.parametrize("formula", ["C12H22O11", "C20H42", "C13H12", "C20H40", "C27H46O"])
def test_an_analysis_and_a_molar_mass_give_the_formula_back(tools, formula):
    compound = Composition(formula)
    masses = {str(e): round(100 * compound.get_wt_fraction(e), 2) for e in compound}
    found = tools.value("empirical_formula", masses=masses, molar_mass=round(compound.weight))
    assert found["molecular_formula"] == formula


def test_a_rate_constant_in_another_unit_is_refused(tools):
    decay = {"order": 1, "initial_concentration": 1, "time": "10 min"}
    for unit, outcome in ("1/min", tools.error), ("1/s", tools.text):
        given = {"expression": "ln(2)/t", "variables": {"t": "10 min"}, "unit": unit}
        reference = tools.text("evaluate_formula", **given).split()[0]
        said = outcome("rate_law", **decay, rate_constant=reference)
        assert ("is in 1/min" if unit == "1/min" else "concentration = 0.5 ") in said


def test_a_reversible_step_needs_both_rate_constants(tools):
    steps = [{"equation": "A <=> B", "rate_constant": 1}]
    assert "goes both ways" in tools.error(
        "reaction_network", steps=steps, initial={"A": 1}, times=[1]
    )


@pytest.mark.parametrize(("smiles", "group"), [("FS(F)(F)(F)(F)F", "Oh"), ("FI(F)(F)(F)F", "C4v")])
def test_a_crowded_centre_gets_its_shape(tools, smiles, group):
    geometry = tools.value("embed_conformer", molecule=smiles)["conformer"]
    relaxed = tools.value("xtb_optimize", geometry=geometry)["geometry"]
    assert tools.value("point_group", geometry=relaxed)["point_group"] == group


def test_a_rough_analysis_gives_a_multiple_of_the_simplest_formula(tools):
    for masses, molar_mass, formula in [
        ({"C": 86, "H": 14}, 280, "CH2"),
        ({"C": 38.4, "H": 4.8, "Cl": 56.8}, 62500, "C2H3Cl"),
    ]:
        found = tools.value("empirical_formula", masses=masses, molar_mass=molar_mass)
        assert found["empirical_formula"] == formula
    tools.error("empirical_formula", masses={"C": 82.66, "H": 17.34}, molar_mass=72)
