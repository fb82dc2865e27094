import numpy as np
from scipy import constants

from oracles import oracle
from oracles.mechanics import draw, unit


def a_network(rng, large):
    count, frequency = 300 if large else 5, rng.choice([0, 50, 400])
    pairs = [(i, i + 1) for i in range(count - 1)] + [
        rng.choice(count, 2, replace=False) for _ in range(count)
    ]
    extras = [{}, {"inductance": 0.1}, {"voltage": 9}, {"capacitance": 2e-5}]
    elements = [
        {"name": f"e{k}", "from": str(i), "to": str(j), "resistance": rng.uniform(10, 500)}
        | extras[k % (3 if k < count else 4)]
        for k, (i, j) in enumerate(pairs)
    ]
    sources = [
        {"name": "V", "from": "0", "to": "3", "voltage": 12},
        {"name": "I", "from": "1", "to": "4", "current": 0.1},
    ]
    return {"elements": elements + sources, "frequency": frequency}


def tableau(elements, frequency):
    """Each element's voltage drop and current, with every current an unknown."""
    from scipy.sparse import coo_array
    from scipy.sparse.linalg import spsolve

    nodes = {
        name: i
        for i, name in enumerate(sorted({each[end] for each in elements for end in ("from", "to")}))
    }
    s, entries, right = 2j * np.pi * frequency, [], np.zeros(len(nodes) + len(elements), complex)
    for row, each in enumerate(elements, len(nodes)):
        ends = (nodes[each["from"]], 1), (nodes[each["to"]], -1)
        entries += [(node, row, sign) for node, sign in ends if node]
        if "current" in each or ("capacitance" in each and not s):
            entries.append((row, row, 1))
            right[row] = each.get("current", 0)
            continue
        impedance = (
            each.get("resistance", 0)
            + s * each.get("inductance", 0)
            + (1 / (s * each["capacitance"]) if "capacitance" in each else 0)
        )
        entries += [(row, node, -sign) for node, sign in ends] + [(row, row, impedance)]
        right[row] = each.get("voltage", 0)
    rows, columns, values = zip((0, 0, 1), *entries, strict=True)
    solved = spsolve(coo_array((values, (rows, columns)), dtype=complex).tocsc(), right)
    return dict(zip(nodes, solved, strict=False)), dict(
        zip([each["name"] for each in elements], solved[len(nodes) :], strict=True)
    )


@oracle(a_network, floor=1e-11)
def solve_circuit(elements, frequency):
    potentials, currents = tableau(elements, frequency)
    shown = abs if frequency else np.real
    powers = {
        each["name"]: (
            (potentials[each["from"]] - potentials[each["to"]]) * currents[each["name"]].conjugate()
        ).real
        for each in elements
    }
    return {
        "node_voltages": {name: shown(value) for name, value in potentials.items()},
        "currents": {name: shown(value) for name, value in currents.items()},
        "powers_absorbed": powers,
    }


@oracle(lambda rng, large: a_network(rng, large) | {"terminal": "2"}, floor=1e-9)
def equivalent_impedance(elements, terminal, frequency):
    """Open-circuit voltage over short-circuit current."""
    voltage = tableau(elements, frequency)[0][terminal]
    impedance = (
        voltage
        / tableau([*elements, {"name": "short", "from": terminal, "to": "0"}], frequency)[1][
            "short"
        ]
    )
    return {
        "resistance": impedance.real,
        "reactance": impedance.imag,
        "open_circuit_voltage": abs(voltage) if frequency else voltage.real,
    }


@oracle(
    lambda rng, large: {
        "segments": [
            draw(length=(0.01, 0.5), area=(1e-4, 1e-3), relative_permeability=(1, 2e3))(rng, large)
            for _ in range(3)
        ],
        "turns": 200,
        "current": rng.uniform(0.1, 5),
    }
)
def magnetic_circuit(segments, turns, current):
    length, area, relative = np.array(
        [[each[key] for key in ("length", "area", "relative_permeability")] for each in segments]
    ).T
    shape = 1 / (relative * area)
    strengths = shape * turns * current / (shape @ length)
    densities = constants.mu_0 * relative * strengths
    return {
        "field_strengths": strengths,
        "flux_densities": densities,
        "inductance": densities * strengths @ (area * length) / current**2,
    }


@oracle(
    lambda rng, large: (
        draw(
            number_density=(1e20, 1e22),
            density_gradient=(-1e26, 1e26),
            electric_field=(-1e3, 1e3),
            temperature=(200, 400),
            diffusivity=(1e-3, 1e-2),
        )(rng, large)
        | {"charge_number": rng.choice([-1, 1, 2])}
    )
)
def drift_diffusion_flux(
    number_density, density_gradient, electric_field, charge_number, temperature, diffusivity
):
    charge = charge_number * constants.e
    drive = (
        charge * electric_field / (constants.k * temperature) - density_gradient / number_density
    )
    return {"current_density": charge * diffusivity * number_density * drive}


def wire(source):
    """Quadrature points along a ring or a straight piece, and their length vectors."""
    if "radius" not in source:
        nodes, weights = np.polynomial.legendre.leggauss(60)
        start, end = np.array(source.get("points") or [source["at"], source["to"]])
        return start + np.outer(nodes + 1, end - start) / 2, np.outer(weights, end - start) / 2
    axis = unit(source["axis"])
    first = unit(np.cross(axis, [0.3, 0.5, 0.7]))
    turns = np.linspace(0, 2 * np.pi, 128, endpoint=False)
    arms = source["radius"] * (
        np.outer(np.cos(turns), first) + np.outer(np.sin(turns), np.cross(axis, first))
    )
    return source["at"] + arms, np.cross(axis, arms) * turns[1]


def a_ring(rng):
    return {
        "at": rng.uniform(-0.2, 0.2, 3),
        "axis": rng.normal(size=3),
        "radius": rng.uniform(0.1, 0.5),
    }


def some_charges(rng, large):
    sources = []
    for _ in range(200 if large else 1):
        rod = {"shape": "segment", "at": rng.uniform(-0.5, 0.5, 3), "to": rng.uniform(-0.5, 0.5, 3)}
        sources += [
            shape | {"charge": rng.normal(0, 1e-9)}
            for shape in (rod, a_ring(rng) | {"shape": "ring"})
        ]
    return {"sources": sources, "point": 1.2 * unit(rng.normal(size=3))}


@oracle(some_charges)
def electrostatic_field(sources, point):
    field, potential = 0, 0
    for source in sources:
        places, steps = wire(source)
        lengths, offsets = np.linalg.norm(steps, axis=1), point - places
        strengths = source["charge"] * lengths / lengths.sum() / (4 * np.pi * constants.epsilon_0)
        distances = np.linalg.norm(offsets, axis=1)
        field, potential = (
            field + strengths / distances**3 @ offsets,
            potential + strengths @ (1 / distances),
        )
    return {"field": field, "potential": potential}


def some_currents(rng, large):
    sources = []
    for _ in range(200 if large else 1):
        path = {"shape": "path", "points": rng.uniform(-0.5, 0.5, (2, 3))}
        sources += [
            shape | {"current": rng.normal()} for shape in (path, a_ring(rng) | {"shape": "loop"})
        ]
    return {"sources": sources, "point": 1.2 * unit(rng.normal(size=3))}


@oracle(some_currents)
def biot_savart_field(sources, point):
    field = 0
    for source in sources:
        places, steps = wire(source)
        field += (
            source["current"]
            * np.linalg.norm(point - places, axis=1) ** -3
            @ np.cross(steps, point - places)
        )
    return {"field": constants.mu_0 / (4 * np.pi) * field}


@oracle(
    lambda rng, large: (
        draw(radius_1=(0.1, 0.4), radius_2=(0.1, 0.4))(rng, large)
        | {"centre_2": unit(rng.normal(size=3)), "axis_2": rng.normal(size=3)}
    )
)
def mutual_inductance(radius_1, radius_2, centre_2, axis_2):
    places, steps = wire({"at": [0, 0, 0], "axis": [0, 0, 1], "radius": radius_1})
    others, other_steps = wire({"at": centre_2, "axis": axis_2, "radius": radius_2})
    distances = np.linalg.norm(places[:, None] - others, axis=2)
    return {
        "mutual_inductance": constants.mu_0
        / (4 * np.pi)
        * (steps @ other_steps.T / distances).sum()
    }


def an_ion(rng, large):
    vectors = {
        "velocity": rng.normal(0, 1e4, 3),
        "electric_field": rng.normal(0, 1e3, 3),
        "magnetic_field": rng.normal(0, 0.1, 3),
    }
    return vectors | {
        "charge": constants.e * rng.choice([-1, 1]),
        "mass": constants.m_p,
        "time": 10 ** rng.uniform(-9, -6),
    }


@oracle(an_ion)
def charged_particle_motion(charge, mass, velocity, electric_field, magnetic_field, time):
    from scipy.linalg import expm

    system = np.zeros((7, 7))
    system[:3, 3:6] = np.eye(3)
    system[3:6, 3:] = charge / mass * np.c_[np.cross(np.eye(3), magnetic_field).T, electric_field]
    state = expm(system * time) @ [0, 0, 0, *velocity, 1]
    return {"displacement": state[:3], "final_velocity": state[3:6]}
