import numpy as np
from scipy import constants
from scipy.constants import R

from oracles import oracle
from oracles.mechanics import draw


@oracle(
    draw(pressure=(1e5, 3e6), temperature=(250, 500), amount=(1, 5), a=(0.1, 0.4), b=(4e-5, 5e-5)),
    rel=1e-8,
)
def gas_state(pressure, temperature, amount, a, b):
    from scipy.integrate import quad

    roots = np.roots([pressure, -pressure * b - R * temperature, a, -a * b])
    molar = roots[roots.imag == 0].real.max()
    compression = pressure * molar / (R * temperature)
    residual = quad(lambda density: b / (1 - b * density) - a / (R * temperature), 0, 1 / molar)[0]
    return {
        "volume": molar * amount,
        "compression_factor": compression,
        "fugacity_coefficient": np.exp(residual + compression - 1) / compression,
    }


def a_process(rng, large):
    process = str(rng.choice(["isothermal", "adiabatic", "isobaric", "polytropic"]))
    state = draw(
        amount=(1, 3),
        initial_temperature=(400, 600),
        initial_volume=(0.01, 0.02),
        final_volume=(0.012, 0.025),
        molar_cv=(12, 30),
        a=(0, 0.4),
        b=(3e-5, 5e-5),
    )
    return (
        state(rng, large)
        | {"process": process}
        | ({"polytropic_index": 1.3} if process == "polytropic" else {})
    )


@oracle(a_process, rel=1e-7, floor=1e-6, cases=12)
def gas_process(
    process,
    amount,
    initial_temperature,
    initial_volume,
    final_volume,
    molar_cv,
    a=0,
    b=0,
    polytropic_index=0,
):
    from scipy.integrate import solve_ivp

    def rates(v, state):
        thermal = R * state[0] / (v - b)
        pressure, softening = thermal - a / v**2, 2 * a / v**3 - thermal / (v - b)
        warming = {"isothermal": 0, "adiabatic": -thermal / molar_cv}.get(
            process, (-polytropic_index * pressure / v - softening) * (v - b) / R
        )
        heat = molar_cv * warming + thermal
        return warming, -amount * pressure, amount * heat, amount * heat / state[0]

    end = solve_ivp(
        rates,
        np.divide([initial_volume, final_volume], amount),
        [initial_temperature, 0, 0, 0],
        "DOP853",
        rtol=1e-11,
        atol=1e-10,
    ).y[:, -1]
    return dict(
        zip(["final_temperature", "work_on_gas", "heat", "entropy_change"], end, strict=True)
    )


def an_engine(rng, large):
    heating, cooling = (str(rng.choice(["isochoric", "isobaric"])) for _ in range(2))
    steps = [
        {"process": "adiabatic", "to_temperature": rng.uniform(600, 800)},
        {"process": heating, "to_temperature": rng.uniform(1200, 1800)},
        {"process": "adiabatic"},
        {"process": cooling},
    ]
    return draw(
        pressure=(9e4, 2e5), volume=(1e-3, 0.01), temperature=(280, 320), molar_cv=(12, 30)
    )(rng, large) | {"steps": steps}


@oracle(an_engine)
def thermodynamic_cycle(pressure, volume, temperature, molar_cv, steps):
    """For two adiabats, between which heating and cooling change the entropy equally."""
    heating, cooling = (molar_cv + R * (step["process"] == "isobaric") for step in steps[1::2])
    second, third = (step["to_temperature"] for step in steps[:2])
    fourth = temperature * (third / second) ** (heating / cooling)
    heats = (
        pressure
        * volume
        / (R * temperature)
        * np.array([0, heating * (third - second), 0, cooling * (temperature - fourth)])
    )
    return {
        "temperatures": np.array([temperature, second, third, fourth]),
        "heats_into_gas": heats,
        "net_work_by_gas": heats.sum(),
        "efficiency": heats.sum() / heats[1],
    }


@oracle(
    lambda rng, large: (
        draw(
            amount=(1, 3),
            initial_temperature=(300, 400),
            heat=(-2e3, 2e4),
            inverse_square_coefficient=(-1e5, 1e5),
        )(rng, large)
        | {"coefficients": [30, rng.uniform(0, 0.05), -1e-6]}
    ),
    rel=1e-8,
)
def heat_substance(amount, initial_temperature, heat, coefficients, inverse_square_coefficient):
    from scipy.integrate import quad
    from scipy.optimize import brentq

    def capacity(t):
        return amount * (np.polyval(coefficients[::-1], t) + inverse_square_coefficient / t**2)

    end = brentq(lambda t: quad(capacity, initial_temperature, t)[0] - heat, 150, 2000)
    return {
        "final_temperature": end,
        "entropy_change": quad(lambda t: capacity(t) / t, initial_temperature, end)[0],
    }


@oracle(draw(hot_temperature=(350, 900), cold_temperature=(4, 300)))
def carnot_limit(hot_temperature, cold_temperature):
    """One joule of work, with energy and entropy both conserved."""
    hot, cold = np.linalg.solve([[1, -1], [1 / hot_temperature, -1 / cold_temperature]], [1, 0])
    return {"efficiency": 1 / hot, "cooling_performance": cold, "heating_performance": hot}


def iced_water(rng, large):
    melting = {"temperature": 273.15, "latent_heat": 334e3, "specific_heat_beyond": 4186}
    ice = {
        "mass": 10 ** rng.uniform(-2, -0.3),
        "temperature": 260,
        "specific_heat": 2100,
        "phase_change": melting,
    }
    return {
        "bodies": [{"mass": 0.5, "temperature": rng.uniform(290, 330), "specific_heat": 4186}, ice]
    }


@oracle(iced_water)
def thermal_equilibrium(bodies):
    """Reads the temperature off the mixture's enthalpy curve; one body melts."""
    other, solid = bodies
    change = solid["phase_change"]
    temperatures = change["temperature"] + np.array([-200, 0, 0, 200])
    melted = np.array([0, 0, 1, 1]) * (
        change["latent_heat"]
        + (change["specific_heat_beyond"] - solid["specific_heat"])
        * (temperatures - change["temperature"])
    )
    enthalpy = solid["mass"] * melted + sum(
        body["mass"] * body["specific_heat"] * (temperatures - body["temperature"])
        for body in bodies
    )
    end = np.interp(0, enthalpy, temperatures)
    heat = other["mass"] * other["specific_heat"] * (end - other["temperature"])
    return {"temperature": end, "heats_absorbed": np.array([heat, -heat])}


def some_levels(rng, large):
    count = 20000 if large else 5
    return {
        "energies": rng.uniform(-0.1, 0.1, count),
        "degeneracies": rng.integers(1, 6, count),
        "temperature": rng.uniform(100, 1000),
    }


@oracle(some_levels)
def boltzmann_population(energies, degeneracies, temperature):
    from scipy.special import rel_entr, softmax

    reduced = np.subtract(energies, min(energies)) * constants.e / (constants.k * temperature)
    shares = softmax(np.log(degeneracies) - reduced)
    return {
        "populations": shares,
        "molar_entropy": -R * rel_entr(shares, degeneracies).sum(),
        "molar_heat_capacity": R * (shares @ reduced**2 - (shares @ reduced) ** 2),
    }


@oracle(
    lambda rng, large: (
        draw(temperature=(1e3, 2e4), wavelength=(300, 3e3))(rng, large)
        | {"band": [400, rng.uniform(500, 5e3)]}
    ),
    rel=1e-7,
)
def blackbody_radiation(temperature, wavelength, band):
    from scipy.integrate import quad

    def radiance(nanometres):
        x, h, c = nanometres * 1e-9, constants.h, constants.c
        return 2e-9 * h * c * c / x**5 / np.expm1(h * c / (x * constants.k * temperature))

    return {
        "spectral_radiance": radiance(wavelength),
        "band_exitance": np.pi * quad(radiance, *band)[0],
        "exitance": constants.sigma * temperature**4,
        "peak_wavelength": constants.Wien / temperature * 1e9,
    }


def layered(material, **ranges):
    def case(rng, large):
        geometry = str(rng.choice(["planar", "cylindrical", "spherical"]))
        layers = [
            {"thickness": rng.uniform(0.01, 0.1), material: rng.uniform(1, 9)} for _ in range(3)
        ]
        return (
            draw(**ranges)(rng, large)
            | {"geometry": geometry, "layers": layers}
            | ({} if geometry == "planar" else {"inner_radius": 0.05})
        )

    return case


def shells(geometry, layers, inner_radius):
    """The surfaces' areas, and each layer's integral of dr / area."""
    from scipy.integrate import quad

    factor, power = {"planar": (1, 0), "cylindrical": (2 * np.pi, 1), "spherical": (4 * np.pi, 2)}[
        geometry
    ]
    radii = np.cumsum([inner_radius] + [layer["thickness"] for layer in layers])
    return factor * radii**power, np.array(
        [quad(lambda r: r**-power / factor, *radii[i : i + 2])[0] for i in range(len(layers))]
    )


@oracle(
    layered(
        "conductivity",
        inner_temperature=(300, 600),
        outer_temperature=(250, 300),
        inner_convection=(5, 99),
        outer_convection=(5, 99),
    )
)
def heat_conduction(
    geometry,
    layers,
    inner_temperature,
    outer_temperature,
    inner_convection,
    outer_convection,
    inner_radius=0,
):
    areas, lengths = shells(geometry, layers, inner_radius)
    sums = np.cumsum(
        [
            1 / (inner_convection * areas[0]),
            *lengths / [layer["conductivity"] for layer in layers],
            1 / (outer_convection * areas[-1]),
        ]
    )
    flow = (inner_temperature - outer_temperature) / sums[-1]
    return {"heat_flow": flow, "surface_temperatures": inner_temperature - flow * sums[:-1]}


@oracle(layered("relative_permittivity", voltage=(1, 99)))
def layered_capacitor(geometry, layers, voltage, inner_radius=0):
    areas, lengths = shells(geometry, layers, inner_radius)
    permittivities = constants.epsilon_0 * np.array(
        [layer["relative_permittivity"] for layer in layers]
    )
    capacitance = 1 / (lengths / permittivities).sum()
    return {
        "capacitance": capacitance,
        "fields_at_outer_faces": capacitance * voltage / (permittivities * areas[1:]),
    }


@oracle(
    lambda rng, large: (
        draw(
            molar_mass=(2, 99), temperature=(200, 900), pressure=(1, 1e6), cross_section=(0.2, 0.9)
        )(rng, large)
        | {"speed_range": np.sort(rng.uniform(0, 900, 2))}
    )
)
def kinetic_theory(molar_mass, temperature, pressure, cross_section, speed_range):
    from scipy.stats import maxwell

    mass, thermal, area = (
        molar_mass / 1e3 / constants.N_A,
        constants.k * temperature,
        cross_section * 1e-18,
    )
    scale = np.sqrt(thermal / mass)
    return {
        "mean_speed": maxwell.mean(scale=scale),
        "fraction_in_range": np.ptp(maxwell.cdf(speed_range, scale=scale)),
        "wall_flux": pressure / np.sqrt(2 * np.pi * mass * thermal),
        "viscosity": 5 / 16 * np.sqrt(np.pi * mass * thermal) / area,
        "self_diffusivity": 3 / 8 * np.sqrt(np.pi * thermal**3 / mass) / (pressure * area),
    }
