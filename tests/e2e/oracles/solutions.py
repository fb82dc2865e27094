"""Equilibria, acids, cells and mixtures."""

import numpy as np
from scipy import constants as c

from oracles import oracle
from oracles.chemistry import R, weight
from oracles.sampling import drawn, root, solved

FARADAY = c.value("Faraday constant")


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
