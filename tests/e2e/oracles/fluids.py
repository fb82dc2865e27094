import numpy as np

from oracles import oracle
from oracles.mechanics import G, draw


@oracle(
    lambda rng, large: {
        "layers": [draw(density=(700, 13600), depth=(-0.2, 2))(rng, large) for _ in range(3)]
    }
)
def hydrostatic_pressure(layers):
    gauge = G * np.cumsum([layer["density"] * layer["depth"] for layer in layers])
    return {"gauge_pressure_after_each": gauge, "absolute_pressure": gauge[-1] + 101325}


@oracle(
    draw(
        distance=(0.1, 2),
        horizontal_acceleration=(-5, 5),
        upward_acceleration=(-5, 5),
        angular_speed=(0, 6),
    )
)
def accelerated_free_surface(distance, horizontal_acceleration, upward_acceleration, angular_speed):
    slope = np.polynomial.Polynomial([-horizontal_acceleration, angular_speed**2]) / (
        G + upward_acceleration
    )
    return {"rise": slope.integ()(distance), "tilt": np.degrees(np.arctan(slope(distance)))}


@oracle(
    draw(
        density=(800, 1200),
        pressure_drop=(2e4, 1e5),
        inlet_diameter=(0.1, 0.2),
        outlet_diameter=(0.02, 0.09),
        rise=(-3, 1),
        loss_coefficient=(0, 1),
    )
)
def bernoulli_flow(density, pressure_drop, inlet_diameter, outlet_diameter, rise, loss_coefficient):
    from scipy.optimize import brentq

    areas = np.pi / 4 * np.square([inlet_diameter, outlet_diameter])

    def spare_head(flow):
        return (
            pressure_drop / (density * G)
            - rise
            + (flow / areas) ** 2 @ [1, -1 - loss_coefficient] / (2 * G)
        )

    return {"flow_rate": brentq(spare_head, 0, 10, xtol=1e-15)}


def a_pipe(rng, large):
    return draw(
        length=(10, 500),
        diameter=(0.05, 0.3),
        flow_rate=(0.005, 0.1),
        density=(800, 1200),
        roughness=(0, 1e-4),
        loss_coefficient=(0, 5),
    )(rng, large) | {"viscosity": 10 ** rng.uniform(-3, 0)}


@oracle(a_pipe, cases=12)
def pipe_flow(length, diameter, flow_rate, density, viscosity, roughness, loss_coefficient):
    from scipy.special import wrightomega

    speed = flow_rate / (np.pi * diameter**2 / 4)
    reynolds = density * speed * diameter / viscosity
    # Colebrook's equation in closed form.
    a, b = 2.51 / reynolds * 2 / np.log(10), roughness / diameter / 3.7
    factor = (
        64 / reynolds
        if reynolds < 2300
        else (2 * np.log10(a * wrightomega(b / a - np.log(a)))) ** -2
    )
    return {
        "reynolds_number": reynolds,
        "darcy_friction_factor": factor,
        "pressure_drop": (factor * length / diameter + loss_coefficient) * density * speed**2 / 2,
    }


def a_channel(rng, large):
    shape = (
        draw(diameter=(1, 2))
        if rng.random() < 0.5
        else draw(bottom_width=(0, 3), side_slope=(0.5, 2))
    )
    return draw(manning_n=(0.011, 0.02), slope=(0.002, 0.01), flow_rate=(0.05, 0.6))(
        rng, large
    ) | shape(rng, large)


@oracle(a_channel)
def manning_flow(manning_n, slope, flow_rate, diameter=None, bottom_width=0, side_slope=0):
    from scipy.optimize import brentq

    def wetted(y):
        if not diameter:
            return y * (bottom_width + side_slope * y), bottom_width + 2 * np.hypot(
                y, side_slope * y
            )
        r = diameter / 2
        return r * r * np.arccos(1 - y / r) - (r - y) * np.sqrt(
            y * (diameter - y)
        ), diameter * np.arccos(1 - y / r)

    depth = brentq(
        lambda y: (
            wetted(y)[0] ** (5 / 3) / wetted(y)[1] ** (2 / 3) * slope**0.5 / manning_n - flow_rate
        ),
        1e-3,
        0.9 * (diameter or 50),
    )
    return {"depth": depth, "mean_speed": flow_rate / wetted(depth)[0]}


@oracle(
    draw(
        surface_tension=(50, 75),
        solid_energy=(20, 50),
        interface_energy=(5, 50),
        tube_radius=(1e-4, 1e-3),
        density=(800, 1200),
    )
)
def wetting_angle(surface_tension, solid_energy, interface_energy, tube_radius, density):
    pull = solid_energy - interface_energy
    return {
        "contact_angle": np.degrees(np.arccos(pull / surface_tension)),
        "capillary_rise": 2e-3 * pull / (density * G * tube_radius),
    }


def three_drops(rng, large):
    liquids = [(70, 21.8, 51), (40, 50.8, 0), (48, 29, 19)]
    return {
        "liquids": [
            {"contact_angle": angle + rng.normal(0, 4), "dispersive": d, "polar": p}
            for angle, d, p in liquids
        ]
    }


@oracle(three_drops)
def surface_energy_from_angles(liquids):
    angle, d, p = np.array(
        [[each[key] for key in ("contact_angle", "dispersive", "polar")] for each in liquids]
    ).T
    polar, dispersive = (
        np.polyfit(np.sqrt(p / d), (d + p) * np.cos(np.radians(angle / 2)) ** 2 / np.sqrt(d), 1)
        ** 2
    )
    return {"surface_energy": polar + dispersive, "polar": polar, "dispersive": dispersive}


@oracle(
    lambda rng, large: {
        name: rng.uniform(40, 110, 20000 if large else 4) for name in ("levels", "durations")
    }
)
def combine_sound_levels(levels, durations):
    from scipy.special import logsumexp

    neper = 10 / np.log(10)
    scaled = np.divide(levels, neper)
    return {
        "total_level": neper * logsumexp(scaled),
        "equivalent_level": neper * logsumexp(scaled, b=np.divide(durations, sum(durations))),
    }


@oracle(draw(level=(20, 120), distance_ratio=(0.2, 9)))
def sound_level_pressure(level, distance_ratio):
    intensity = 1e-12 * 10 ** (level / 10) / distance_ratio**2
    return {
        "intensity": intensity,
        "level": 10 * np.log10(intensity / 1e-12),
        "rms_pressure": np.sqrt(400 * intensity),
    }


@oracle(draw(frequency=(50, 5e3), source_velocity=(-99, 99), observer_velocity=(-99, 99)))
def doppler_shift(frequency, source_velocity, observer_velocity):
    """Follows a crest that leaves at 0 s, and the next, to an observer 1 km away."""
    sent = np.array([0, 1 / frequency])
    heard = (1000 + (343 - source_velocity) * sent) / (343 + observer_velocity)
    back = (1000 + (343 - observer_velocity) * heard) / (343 + source_velocity)
    return {"observed_frequency": 1 / np.ptp(heard), "echo_frequency": 1 / np.ptp(back)}
