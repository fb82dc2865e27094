"""Composition, reactions and their heats."""

import re

import numpy as np
from scipy import constants as c

from oracles import oracle
from oracles.sampling import drawn, pick

R = c.R / 1000
OLDER_WEIGHTS = 5e-4  # how far pymatgen's atomic weights are from those of 2021
FORMULAS = ["H2O", "C6H12O6", "Ca3(PO4)2", "K4[Fe(CN)6]", "ZnSe", "LiAlH4", "C8H10N4O2", "UF6"]
EQUATIONS = [
    "C8H18 + O2 -> CO2 + H2O",
    "Fe2O3 + CO -> Fe + CO2",
    "KMnO4 + HCl -> KCl + MnCl2 + H2O + Cl2",
    "Cu + HNO3 -> Cu(NO3)2 + NO + H2O",
    "Ca3(PO4)2 + SiO2 + C -> CaSiO3 + P4 + CO",
]


def parsed(formula):
    from pymatgen.core import Composition

    return Composition(formula)


def weight(formula):
    return float(parsed(formula).weight)


def terms(equation):
    for sign, side in zip((-1, 1), equation.split(" -> "), strict=True):
        for term in side.split(" + "):
            count, name = re.fullmatch(r"(?:(\d+) )?(.+)", term).groups()
            yield name, sign * int(count or 1)


@oracle(lambda rng, large: {"formula": pick(rng, FORMULAS)}, rel=OLDER_WEIGHTS)
def molar_mass(formula):
    compound = parsed(formula)
    shares = {str(element): float(compound.get_wt_fraction(element)) for element in compound}
    return {"molar_mass": float(compound.weight), "mass_fractions": shares}


def an_analysis(rng, large):
    known = molar_mass(pick(rng, ["C6H12O6", "C8H10N4O2", "C9H8O4", "Fe3O4", "P4O10"]))
    masses = {name: round(100 * share, 2) for name, share in known["mass_fractions"].items()}
    return {"masses": masses, "molar_mass": known["molar_mass"]}


@oracle(an_analysis)
def empirical_formula(masses, molar_mass):
    counts = {s: round(m / 100 * molar_mass / weight(s)) for s, m in masses.items()}
    return {"molecular_formula": parsed(counts).hill_formula.replace(" ", "")}


@oracle(drawn(molar_mass=(2, 500), mass=(0.1, 50), volume=(0.01, 2)))
def amount_of_substance(molar_mass, mass, volume):
    moles = mass / molar_mass
    return {"amount": moles, "molecules": moles * c.N_A, "concentration": moles / volume}


# Tables differ on the electronegativities of the sixth period.
ELEMENTS = ["H", "Li", "N", "F", "Mg", "Si", "Cl", "Ti", "Fe", "Cu", "Br", "Ag", "I"]


@oracle(lambda rng, large: {"element": pick(rng, ELEMENTS)}, rel=5e-3, cases=14)
def element_properties(element):
    from pymatgen.core import Element

    found = Element(element)
    return {
        "atomic_number": found.Z,
        "group": found.group,
        "period": found.row,
        "atomic_weight": float(found.atomic_mass),
        "electronegativity": found.X,
        "ionization_energy": found.ionization_energies[0],
        "melting_point": float(found.melting_point),
    }


@oracle(lambda rng, large: {"element": pick(rng, ELEMENTS)}, rel=1e-7)
def isotope_table(element):
    from rdkit import Chem

    table = Chem.GetPeriodicTable()
    natural = [n for n in range(1, 240) if table.GetAbundanceForIsotope(element, n)]
    return {"masses": {f"{n}{element}": table.GetMassForIsotope(element, n) for n in natural}}


@oracle(lambda rng, large: {"equation": pick(rng, EQUATIONS)})
def balance_equation(equation):
    import sympy

    names, signs = zip(*terms(equation), strict=True)
    atoms = [parsed(name).get_el_amt_dict() for name in names]
    matrix = sympy.Matrix([[int(part.get(e, 0)) for part in atoms] for e in set().union(*atoms)])
    [ratios] = matrix.nullspace()
    whole = ratios * sympy.lcm([ratio.q for ratio in ratios]) * sympy.sign(ratios[0]) * signs[0]
    return {"coefficients": dict(zip(names, map(int, whole), strict=True))}


def a_charge_of_reactants(rng, large):
    masses = {"Fe2O3": rng.uniform(50, 200), "CO": rng.uniform(20, 120)}
    return {"equation": "Fe2O3 + 3 CO -> 2 Fe + 3 CO2", "masses": masses}


@oracle(a_charge_of_reactants, rel=OLDER_WEIGHTS)
def reaction_stoichiometry(equation, masses):
    grams = {name: abs(count) * weight(name) for name, count in terms(equation)}
    extent, limiting = min((mass / grams[name], name) for name, mass in masses.items())
    return {"limiting_reagent": limiting, "masses": {n: extent * g for n, g in grams.items()}}


def a_gas(rng, large):
    shares = dict(zip(["N2", "O2", "CO2", "CH4"], rng.uniform(1, 50, 4), strict=True))
    return {"composition": shares, "pressure": rng.uniform(0.5, 5), "temperature": 350}


@oracle(a_gas, rel=OLDER_WEIGHTS)
def gas_mixture(composition, pressure, temperature):
    from scipy.stats import entropy

    shares = list(composition.values())
    mean = np.average([weight(name) for name in composition], weights=shares)
    return {
        "molar_mass": mean,
        "density": pressure * c.bar * mean * c.gram / (c.R * temperature),
        "mixing_entropy": c.R * entropy(shares),
    }


def formation_data(rng, large):
    equation = "CH4(g) + 2 O2(g) -> CO2(g) + 2 H2O(l)"
    values = {name: rng.uniform(-400, 100) for name, _ in terms(equation)}
    return {"equation": equation, "formation_enthalpies": values}


@oracle(formation_data)
def reaction_enthalpy(equation, formation_enthalpies):
    enthalpy = sum(count * formation_enthalpies[name] for name, count in terms(equation))
    gas = sum(count for name, count in terms(equation) if "(g)" in name)
    return {"enthalpy": enthalpy, "internal_energy": enthalpy - gas * R * 298.15}


@oracle(
    drawn(
        enthalpy=(-100, 100),
        equilibrium_constant=(0.01, 100),
        temperature=(250, 900),
        heat_capacity_change=(-40, 40),
    )
)
def reaction_thermodynamics(enthalpy, equilibrium_constant, temperature, heat_capacity_change):
    from scipy.integrate import quad

    def van_t_hoff(kelvin):
        return (enthalpy + heat_capacity_change * (kelvin - 298.15) / 1000) / (R * kelvin**2)

    constant = equilibrium_constant * np.exp(quad(van_t_hoff, 298.15, temperature)[0])
    return {"equilibrium_constant": constant, "gibbs_energy": -R * temperature * np.log(constant)}


def combustions(rng, large):
    known = ["C + O2 -> CO2", "2 H2 + O2 -> 2 H2O", "2 C2H6 + 7 O2 -> 4 CO2 + 6 H2O"]
    reactions = [{"equation": text, "enthalpy": rng.uniform(-3000, -300)} for text in known]
    return {"target": "2 C + 3 H2 -> C2H6", "reactions": reactions}


def stoichiometric_matrix(equations):
    rows = [dict(terms(equation)) for equation in equations]
    names = sorted(set().union(*rows))
    return names, np.array([[row.get(name, 0) for name in names] for row in rows], float)


@oracle(combustions)
def hess_law(target, reactions):
    _, matrix = stoichiometric_matrix([step["equation"] for step in reactions] + [target])
    multipliers = np.linalg.lstsq(matrix[:-1].T, matrix[-1])[0]
    enthalpy = multipliers @ [step["enthalpy"] for step in reactions]
    return {"multipliers": multipliers, "enthalpy": enthalpy}


def bonds(rng, large):
    table = dict(zip(["C-H", "O=O", "C=O", "O-H"], rng.uniform(400, 800, 4), strict=True))
    return {
        "broken": {"C-H": 4, "O=O": 2},
        "formed": {"C=O": 2, "O-H": 4},
        "bond_enthalpies": table,
    }


@oracle(bonds)
def bond_enthalpy_estimate(broken, formed, bond_enthalpies):
    net = [(broken.get(b, 0) - formed.get(b, 0)) * h for b, h in bond_enthalpies.items()]
    return {"enthalpy": sum(net)}
