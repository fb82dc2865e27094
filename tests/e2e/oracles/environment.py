"""Water quality and waste. But for the oxygen sag, these restate each tool's definition."""

import numpy as np

from oracles import oracle
from oracles.sampling import drawn


@oracle(
    drawn(initial_oxygen=(8, 9), final_oxygen=(1, 6), sample_volume=(2, 30), decay_rate=(0.1, 0.4))
)
def bod_from_dilution(initial_oxygen, final_oxygen, sample_volume, decay_rate):
    bod = (initial_oxygen - final_oxygen) / (sample_volume / 300)
    return {"bod": bod, "ultimate_bod": bod / (1 - np.exp(-5 * decay_rate))}


@oracle(lambda rng, large: {"influent": 250, "efficiencies": rng.uniform(0.1, 0.9, 3)})
def removal_efficiency(influent, efficiencies):
    left = influent
    for efficiency in efficiencies:
        left -= efficiency * left
    return {"effluent": left, "efficiency": (influent - left) / influent}


@oracle(lambda rng, large: {"flows": rng.uniform(1, 1e5, 3), "concentrations": rng.random(3)})
def stream_mass_balance(flows, concentrations):
    return {"concentration": np.average(concentrations, weights=flows)}


@oracle(
    drawn(
        ultimate_bod=(5, 12),
        initial_oxygen=(8, 9),
        saturation_oxygen=(9, 9.5),
        decay_rate=(0.2, 0.5),
        reaeration_rate=(0.3, 0.8),
    ),
    rel=1e-6,
)
def oxygen_sag(ultimate_bod, initial_oxygen, saturation_oxygen, decay_rate, reaeration_rate):
    from scipy.integrate import solve_ivp

    def change(_, state):
        demand, oxygen = state
        used = decay_rate * demand
        return [-used, reaeration_rate * (saturation_oxygen - oxygen) - used]

    start = [ultimate_bod, initial_oxygen]
    river = solve_ivp(change, (0, 15), start, events=lambda *at: change(*at)[1], rtol=1e-9, atol=0)
    return {"lowest_oxygen": min([initial_oxygen, *(state[1] for state in river.y_events[0])])}


def a_waste(rng, large):
    return {"masses": rng.uniform(1, 40, 6), "heating_values": rng.uniform(0, 30, 6), "ash": 0.1}


@oracle(a_waste)
def mixture_heating_value(masses, heating_values, ash):
    energy = np.dot(masses, heating_values)
    return {"as_received": energy / sum(masses), "dry_ash_free": energy / sum(masses) / (1 - ash)}


@oracle(drawn(population=(1e3, 1e6), water_use=(100, 400), infiltration=(0, 500)))
def sewer_design_flow(population, water_use, infiltration):
    root = np.sqrt(population / 1000)
    return {"peak_flow": (18 + root) / (4 + root) * population * water_use / 1000 + infiltration}


@oracle(lambda rng, large: {"mass_fraction": 10 ** rng.uniform(-9, 0)}, rel=1e-3)
def horwitz_rsd(mass_fraction):
    return {"predicted_rsd": 2 * mass_fraction**-0.1505}
