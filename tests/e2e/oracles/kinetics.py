"""Rates of reactions."""

import numpy as np
from scipy import constants as c

from oracles import assert_close, oracle
from oracles.chemistry import R, stoichiometric_matrix
from oracles.sampling import drawn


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
