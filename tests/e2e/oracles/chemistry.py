"""Composition, reactions, equilibria, phases and kinetics."""

import re

import numpy as np
from scipy import constants as c

from oracles import assert_close, oracle

R = c.R / 1000
FARADAY = c.value("Faraday constant")
OLDER_WEIGHTS = 5e-4  # how far pymatgen's atomic weights are from those of 2021
FORMULAS = ["H2O", "C6H12O6", "Ca3(PO4)2", "K4[Fe(CN)6]", "ZnSe", "LiAlH4", "C8H10N4O2", "UF6"]
EQUATIONS = [
    "C8H18 + O2 -> CO2 + H2O",
    "Fe2O3 + CO -> Fe + CO2",
    "KMnO4 + HCl -> KCl + MnCl2 + H2O + Cl2",
    "Cu + HNO3 -> Cu(NO3)2 + NO + H2O",
    "Ca3(PO4)2 + SiO2 + C -> CaSiO3 + P4 + CO",
]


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


def complexes(rng, large):
    """Metals that bind one ligand in steps, with constants over many decades."""
    metals = range(8 if large else 2)
    equations = [f"M{m}L{n} + L -> M{m}L{n + 1}" for m in metals for n in range(4)]
    initial = {f"M{m}L0": 10 ** rng.uniform(-6, -1) for m in metals}
    return {
        "equations": equations,
        "constants": 10 ** rng.uniform(-3, 12, len(equations)),
        "initial": initial | {"L": 10 ** rng.uniform(-4, 0)},
    }


@oracle(complexes, rel=1e-7, cases=40)
def solve_equilibrium(equations, constants, initial):
    """By the binding polynomial, which leaves one unknown: the free ligand."""
    totals = np.array([amount for name, amount in initial.items() if name != "L"])
    overall = np.cumprod(np.insert(np.reshape(constants, (-1, 4)), 0, 1, axis=1), axis=1)

    def bound(free):
        weights = overall * free ** np.arange(5)
        return totals[:, None] * weights / weights.sum(axis=1, keepdims=True)

    def surplus(log_free):
        return np.exp(log_free) + (bound(np.exp(log_free)) @ np.arange(5)).sum() - initial["L"]

    free = np.exp(root(surplus, -100, 1))
    forms = {f"M{m}L{n}": amount for (m, n), amount in np.ndenumerate(bound(free))}
    return {"equilibrium": forms | {"L": free}}


def forms_at(ph, pka):
    weights = np.cumprod([1, *10.0 ** (ph - np.array(pka))])
    return weights / weights.sum()


def neutral_ph(acids, cations):
    """Where the charges balance, for neutral acids and the cations of their salts."""

    def charge(ph):
        anions = sum(total * forms_at(ph, pka) @ range(len(pka) + 1) for total, pka in acids)
        return cations + 10**-ph - 10 ** (ph - 14) - anions

    return root(charge, -1, 15)


@oracle(
    drawn(pka=(1, 12), acid_concentration=(0, 1), base_concentration=(0, 1), strong_acid=(0, 0.2))
)
def buffer_ph(pka, acid_concentration, base_concentration, strong_acid):
    acids = [(acid_concentration + base_concentration, [pka])]
    return {"ph": neutral_ph(acids, base_concentration - strong_acid)}


def salts(rng, large):
    def solute():
        pka = np.sort(rng.uniform(1, 13, 3))
        removed = rng.integers(4)
        return {"concentration": 10 ** rng.uniform(-8, -1), "pka": pka, "protons_removed": removed}

    return {"solutes": [solute() for _ in range(50 if large else 2)]}


@oracle(salts, rel=1e-7)
def acid_base_speciation(solutes):
    sodium = sum(solute["concentration"] * solute["protons_removed"] for solute in solutes)
    ph = neutral_ph([(solute["concentration"], solute["pka"]) for solute in solutes], sodium)
    return {"ph": ph, "fractions": np.array([forms_at(ph, solute["pka"]) for solute in solutes])}


def a_titration(rng, large):
    return {
        "pka": np.sort(rng.uniform(2, 11, 2)),
        "concentration": 0.05,
        "volume": 25,
        "titrant_concentration": 0.1,
        "titrant_volumes": np.linspace(0, 40, 500 if large else 9),
    }


@oracle(a_titration)
def titration_curve(pka, concentration, volume, titrant_concentration, titrant_volumes):
    shares = np.array(titrant_volumes) / (volume + np.array(titrant_volumes))
    curve = [
        neutral_ph([(concentration * (1 - s), pka)], titrant_concentration * s) for s in shares
    ]
    return {"ph": np.array(curve)}


def a_cell(rng, large):
    ranges = {"standard_potential": (1, 1.1), "reaction_quotient": (0.01, 9), "potential": (1, 1.1)}
    return drawn(list(ranges), **ranges)(rng, large) | {"electrons": rng.integers(1, 4)}


@oracle(a_cell)
def nernst_potential(electrons, standard_potential=None, reaction_quotient=None, potential=None):
    def residual(standard_potential, reaction_quotient, potential):
        volts = c.k * 298.15 / (electrons * c.e)
        return standard_potential - volts * np.log(reaction_quotient) - potential

    given = {"standard_potential": standard_potential, "potential": potential}
    return solved(residual, 1e-9, 1e9, reaction_quotient=reaction_quotient, **given)


def a_plating(rng, large):
    ranges = {"current": (0.1, 5), "time": (60, 7200), "mass": (0.1, 5)}
    return drawn(list(ranges), molar_mass=(20, 200), **ranges)(rng, large) | {"electrons": 2}


@oracle(a_plating)
def electrolysis(molar_mass, electrons, current=None, time=None, mass=None):
    def residual(current, time, mass):
        return current * time / c.e - electrons * mass / molar_mass * c.N_A

    return solved(residual, 0, 1e9, current=current, time=time, mass=mass)


def a_salt(rng, large):
    molality = rng.uniform(1e-4, 0.02)
    return {"molalities": {"La^3+": molality, "Cl^1-": 3 * molality}}


@oracle(a_salt, rel=3e-3)
def ionic_strength(molalities):
    """With the textbook constants for water: A = 0.509, and 0.304 nm at unit strength."""
    charges = np.array([int(ion[-2]) for ion in molalities])
    strength = charges**2 @ list(molalities.values()) / 2
    davies = strength**0.5 / (1 + strength**0.5) - 0.3 * strength
    return {
        "ionic_strength": strength,
        "debye_length": 0.304 / strength**0.5,
        "mean_activity_coefficient": 10 ** (-0.509 * charges.prod() * davies),
    }


@oracle(
    drawn(
        ["temperature", "pressure", "enthalpy"],
        known_temperature=(300, 340),
        known_pressure=(0.2, 0.5),
        temperature=(360, 400),
        pressure=(1, 3),
        enthalpy=(25, 45),
    )
)
def clausius_clapeyron(
    known_temperature, known_pressure, temperature=None, pressure=None, enthalpy=None
):
    def residual(temperature, pressure, enthalpy):
        slope = enthalpy / R
        return np.log(pressure / known_pressure) + slope / temperature - slope / known_temperature

    return solved(
        residual, 1e-3, 1e4, temperature=temperature, pressure=pressure, enthalpy=enthalpy
    )


def a_binary_liquid(rng, large):
    share = rng.uniform(0.3, 0.7)
    pure = [rng.uniform(4, 6), rng.uniform(0.1, 0.25)]
    return {"vapor_pressures": pure, "mole_fractions": [share, 1 - share], "pressure": 1}


@oracle(a_binary_liquid)
def raoult_mixture(vapor_pressures, mole_fractions, pressure):
    """By the lever rule."""
    liquid = np.linalg.solve([vapor_pressures, [1, 1]], [pressure, 1])
    vapor = liquid * vapor_pressures / pressure
    return {
        "bubble_pressure": np.dot(vapor_pressures, mole_fractions),
        "fraction_vaporized": (mole_fractions[0] - liquid[0]) / (vapor[0] - liquid[0]),
        "liquid_fractions": liquid,
        "vapor_fractions": vapor,
    }


@oracle(drawn(molality=(0.001, 0.1), van_t_hoff_factor=(1, 3)), rel=2e-3)
def colligative_properties(molality, van_t_hoff_factor):
    """From water's enthalpies of fusion and vaporisation, 6.01 and 40.66 kJ/mol."""
    ratio = molality * van_t_hoff_factor * weight("H2O") / 1000
    return {
        "freezing_depression": R * 273.15**2 / 6.01 * ratio,
        "boiling_elevation": R * 373.15**2 / 40.66 * ratio,
        "osmotic_pressure": c.R * 298.15 * ratio / 18.07e-6 / c.bar,
        "vapor_pressure_lowering": ratio / (1 + ratio),
    }


@oracle(
    drawn(
        ["rate_constant", "time"],
        order=(0, 3),
        initial_concentration=(0.5, 1),
        concentration=(0.05, 0.4),
        rate_constant=(0.001, 0.1),
        time=(1, 100),
    )
)
def rate_law(order, initial_concentration, concentration, rate_constant=None, time=None):
    from scipy.integrate import quad

    product = quad(lambda left: left**-order, concentration, initial_concentration)[0]
    return {"time": product / rate_constant} if rate_constant else {"rate_constant": product / time}


def initial_rates(rng, large):
    table = rng.uniform(0.01, 1, (500 if large else 6, 2))
    rates = 0.3 * table[:, 0] * table[:, 1] ** 2 * rng.lognormal(0, 0.02, len(table))
    return {"concentrations": table, "rates": rates}


@oracle(initial_rates)
def fit_reaction_orders(concentrations, rates):
    design = np.insert(np.log(concentrations), 0, 1, axis=1)
    intercept, *orders = np.linalg.lstsq(design, np.log(rates))[0]
    return {"orders": orders, "rate_constant": np.exp(intercept)}


def an_arrhenius_plot(rng, large):
    kelvins = np.linspace(280, 400, 1000 if large else 5)
    rates = 1e9 * np.exp(-70 / (R * kelvins)) * rng.lognormal(0, 0.05, len(kelvins))
    return {"temperatures": kelvins, "rate_constants": rates}


@oracle(an_arrhenius_plot, rel=1e-7)
def fit_arrhenius(temperatures, rate_constants):
    from scipy.stats import linregress

    line = linregress(1 / np.array(temperatures), np.log(rate_constants))
    return {
        "activation_energy": -line.slope * R,
        "activation_energy_error": line.stderr * R,
        "prefactor": np.exp(line.intercept),
    }


@oracle(
    drawn(
        temperature=(280, 400),
        activation_energy=(20, 150),
        rate_constant=(1e-4, 1),
        other_temperature=(280, 400),
    )
)
def arrhenius_rate(temperature, activation_energy, rate_constant, other_temperature):
    gain = np.exp(activation_energy / R * (1 / temperature - 1 / other_temperature))
    return {"other_rate_constant": rate_constant * gain}


@oracle(drawn(temperature=(250, 500), enthalpy=(30, 120), entropy=(-150, 50)))
def eyring_rate(temperature, enthalpy, entropy):
    prefactor = c.value("kelvin-hertz relationship") * temperature * np.exp(entropy / c.R)
    return {"rate_constant": prefactor * np.exp(-enthalpy / (R * temperature))}


def a_mechanism(rng, large):
    equations = [f"S{n} + E -> S{n + 1}" for n in range(30 if large else 2)] + ["2 S1 -> D"]
    steps = [{"equation": text, "rate_constant": 10 ** rng.uniform(-1, 2)} for text in equations]
    return {"steps": steps, "initial": {"S0": 0.1, "E": 1}, "times": np.linspace(1, 10, 10)}


@oracle(a_mechanism, check=lambda found, expected, _: assert_close(found, expected, 1e-5, 1e-9))
def reaction_network(steps, initial, times):
    from scipy.integrate import odeint

    names, numbers = stoichiometric_matrix([step["equation"] for step in steps])
    rates, orders = np.array([step["rate_constant"] for step in steps]), np.maximum(-numbers, 0)

    def change(state, _):
        return rates * np.prod(state**orders, axis=1) @ numbers

    start = [initial.get(name, 0) for name in names]
    curves = odeint(change, start, [0, *times], rtol=1e-9, atol=1e-13)[1:]
    return {"concentrations": dict(zip(names, curves.T, strict=True))}
