from itertools import pairwise

import numpy as np

from oracles import oracle
from oracles.mechanics import draw, some


def a_space_truss(rng, large):
    count = 300 if large else 7
    nodes = [
        {
            "name": f"n{i}",
            "at": [np.cos(2 * i), np.sin(2 * i), i / 3] + rng.normal(0, 0.05, 3),
            "force": rng.normal(0, 1e3, 3),
        }
        | ({"fixed": ["x", "y", "z"]} if i % 20 < 3 else {})
        for i in range(count)
    ]
    members = [
        {
            "from": f"n{j}",
            "to": f"n{i}",
            "axial_rigidity": rng.uniform(1e7, 1e8),
            "free_elongation": rng.normal(0, 1e-4),
        }
        for i in range(count)
        for j in range(max(0, i - 4), i)
    ]
    return {"nodes": nodes, "members": members}


def displace(nodes, freedoms, elements, loads):
    """Assembles (freedoms, matrix) elements, and gives displacements and reactions by node."""
    stiffness = np.zeros((len(loads), len(loads)))
    for where, matrix in elements:
        stiffness[np.ix_(where, where)] += matrix
    free = np.array([name not in node.get("fixed", ()) for node in nodes for name in freedoms])
    moved = np.zeros(len(loads))
    moved[free] = np.linalg.solve(stiffness[free][:, free], loads[free])
    return moved, (stiffness @ moved - loads).reshape(-1, 3)


def ends_of(nodes, members):
    place = {node["name"]: index for index, node in enumerate(nodes)}
    for member in members:
        i, j = place[member["from"]], place[member["to"]]
        chord = np.subtract(nodes[j]["at"], nodes[i]["at"])
        yield (
            member,
            [3 * n + k for n in (i, j) for k in range(3)],
            chord / np.linalg.norm(chord),
            np.linalg.norm(chord),
        )


@oracle(a_space_truss, rel=1e-7, floor=1e-9)
def solve_truss(nodes, members):
    loads, bars = np.concatenate([node["force"] for node in nodes]), {}
    for member, where, line, length in ends_of(nodes, members):
        row, spring = np.concatenate([-line, line]), member["axial_rigidity"] / length
        loads[where] += spring * member["free_elongation"] * row
        bars[f"{member['from']}-{member['to']}"] = where, row, spring, member["free_elongation"]
    moved, held = displace(
        nodes, "xyz", [(where, k * np.outer(row, row)) for where, row, k, _ in bars.values()], loads
    )
    return {
        "member_forces": {
            name: k * (row @ moved[where] - free) for name, (where, row, k, free) in bars.items()
        },
        "reactions": {node["name"]: held[i] for i, node in enumerate(nodes) if "fixed" in node},
        "displacements": {node["name"]: moved[3 * i : 3 * i + 3] for i, node in enumerate(nodes)},
    }


def bending_matrix(length):
    scale = np.array([1, length, 1, length])
    return (
        np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
        * np.outer(scale, scale)
        / length**3
    )


def a_building(rng, large):
    bays, floors = (10, 30) if large else (2, 3)
    nodes = [
        {
            "name": f"n{i}",
            "at": [4 * (i % bays), 3 * (i // bays)] + rng.normal(0, 0.3, 2),
            "force": rng.normal(0, 1e3, 2),
            "couple": rng.normal(0, 1e3),
        }
        | ({"fixed": ["x", "y", "rotation"]} if i < bays else {})
        for i in range(bays * floors)
    ]
    pairs = [(i - bays, i) for i in range(bays, len(nodes))] + [
        (i, i - 1) for i in range(bays, len(nodes)) if i % bays
    ]
    members = [
        {
            "from": f"n{i}",
            "to": f"n{j}",
            "bending_rigidity": rng.uniform(1e6, 1e7),
            "axial_rigidity": rng.uniform(1e8, 1e9),
            "load": rng.normal(0, 1e3, 2),
            "hinge_at_from": i > j and rng.random() < 0.4,
            "hinge_at_to": i > j and rng.random() < 0.4,
        }
        for i, j in pairs
    ]
    return {"nodes": nodes, "members": members}


@oracle(a_building, rel=1e-7, floor=1e-8)
def solve_frame(nodes, members):
    loads, parts = np.concatenate([[*node["force"], node["couple"]] for node in nodes]), {}
    for member, where, (c, s), length in ends_of(nodes, members):
        turn = np.kron(np.eye(2), [[c, s, 0], [-s, c, 0], [0, 0, 1]])
        local = np.zeros((6, 6))
        local[::3, ::3] = member["axial_rigidity"] / length * np.array([[1, -1], [-1, 1]])
        local[np.ix_([1, 2, 4, 5], [1, 2, 4, 5])] = member["bending_rigidity"] * bending_matrix(
            length
        )
        p, q = turn[:2, :2] @ member["load"] * length / 2
        share = np.array([p, q, q * length / 6, p, q, -q * length / 6])
        for hinge in [k for k, end in ((2, "from"), (5, "to")) if member[f"hinge_at_{end}"]]:
            column = local[:, hinge] / local[hinge, hinge]
            share, local = share - column * share[hinge], local - np.outer(column, local[hinge])
        loads[where] += share @ turn
        parts[f"{member['from']}-{member['to']}"] = where, turn, local @ turn, share
    moved, held = displace(
        nodes,
        ["x", "y", "rotation"],
        [(where, turn.T @ k) for where, turn, k, _ in parts.values()],
        loads,
    )
    ends = {name: k @ moved[where] - share for name, (where, _, k, share) in parts.items()}
    kinds = {
        "axial_forces": (0, [-1, 1]),
        "shear_forces": (1, [1, -1]),
        "bending_moments": (2, [-1, 1]),
    }
    return {
        kind: {name: forces[k::3] * signs for name, forces in ends.items()}
        for kind, (k, signs) in kinds.items()
    } | {
        "reactions": {node["name"]: held[i, :2] for i, node in enumerate(nodes) if "fixed" in node},
        "displacements": {node["name"]: moved[3 * i : 3 * i + 2] for i, node in enumerate(nodes)},
    }


def a_beam(rng, large):
    length = 60 if large else 10
    places = rng.permutation(length + 1).tolist()
    start, end = sorted(places[4:6])
    return {
        "length": length,
        "supports": [{"kind": str(rng.choice(["pin", "fixed"])), "at": at} for at in places[:3]],
        "point_loads": [
            {
                "at": at,
                "downward_force": rng.normal(0, 1e4),
                "anticlockwise_couple": rng.normal(0, 1e4),
            }
            for at in places[2 : length // 2]
        ],
        "distributed_loads": [
            {
                "from": start,
                "to": end,
                "downward_intensity": rng.normal(0, 1e3),
                "intensity_at_end": rng.normal(0, 1e3),
            }
        ],
        "youngs_modulus": 200,
        "second_moment": 1e-4,
        "positions": list(range(length + 1)),
    }


@oracle(a_beam, rel=1e-7, floor=1e-9)
def solve_beam(
    length, supports, point_loads, distributed_loads, youngs_modulus, second_moment, positions
):
    """Hermite finite elements, which are exact at their nodes: here, the positions."""
    size = 2 * len(positions)
    stiffness, loads, free = np.zeros((size, size)), np.zeros(size), np.ones(size, bool)
    for i, (a, b) in enumerate(pairwise(positions)):
        h, where = b - a, slice(2 * i, 2 * i + 4)
        stiffness[where, where] += youngs_modulus * 1e9 * second_moment * bending_matrix(h)
        for load in distributed_loads:
            if load["from"] <= a < load["to"]:
                p, q = np.interp(
                    [a, b],
                    [load["from"], load["to"]],
                    [load["downward_intensity"], load["intensity_at_end"]],
                )
                loads[where] -= (
                    h
                    / 60
                    * np.array(
                        [21 * p + 9 * q, h * (3 * p + 2 * q), 9 * p + 21 * q, -h * (2 * p + 3 * q)]
                    )
                )
    for load in point_loads:
        i = 2 * positions.index(load["at"])
        loads[i : i + 2] += -load["downward_force"], load["anticlockwise_couple"]
    held = np.array([2 * positions.index(support["at"]) for support in supports])
    free[held] = False
    free[held + 1] = [support["kind"] != "fixed" for support in supports]
    moved = np.zeros(size)
    moved[free] = np.linalg.solve(stiffness[free][:, free], loads[free])
    reactions = (stiffness @ moved - loads) * ~free
    return {
        "reactions": reactions[held],
        "reaction_couples": reactions[held + 1],
        "deflections": moved[::2],
        "slopes": moved[1::2],
    }


def a_section(rng, large):
    turns = np.linspace(0, 2 * np.pi, 500 if large else 7, endpoint=False)[:: rng.choice([1, -1])]
    outline = rng.uniform(0.2, 0.3, (len(turns), 1)) * np.c_[np.cos(turns), np.sin(turns)]
    return {
        "parts": [
            {"shape": "polygon", "vertices": outline},
            {"shape": "circle", "diameter": 0.1, "centre": rng.normal(0, 0.02, 2), "weight": -1},
            {
                "shape": "rectangle",
                "width": 0.3,
                "height": 0.05,
                "centre": [0.1, 0.4],
                "weight": rng.uniform(1, 9),
            },
        ]
    }


@oracle(a_section)
def section_properties(parts):
    total = np.zeros((3, 3))  # the integral of the outer product of (1, x, y)
    for part in parts:
        if part["shape"] == "polygon":
            a = np.insert(part["vertices"], 0, 1, axis=1)
            b, c = np.roll(a, -1, 0), np.array([1, 0, 0])
            areas = (a[:, 1] * b[:, 2] - a[:, 2] * b[:, 1]) / 2
            own = (
                (sum((v.T * areas) @ v for v in (a, b, a + b + c)) + np.outer(c, c) * areas.sum())
                / 12
                * np.sign(areas.sum())
            )
        else:
            w, h = (part.get(side, part.get("diameter")) for side in ("width", "height"))
            area, share = (w * h, 12) if part["shape"] == "rectangle" else (np.pi * w * h / 4, 16)
            own = area * (
                np.outer([1, *part["centre"]], [1, *part["centre"]])
                + np.diag([0, w * w, h * h]) / share
            )
        total += part.get("weight", 1) * own
    area, centroid = total[0, 0], total[0, 1:] / total[0, 0]
    central = total[1:, 1:] - area * np.outer(centroid, centroid)
    return {
        "area": area,
        "centroid": centroid,
        "second_moment_x": central[1, 1],
        "second_moment_y": central[0, 0],
        "product_moment": central[0, 1],
        "least_second_moment": np.linalg.eigvalsh(central)[0],
    }


@oracle(
    draw(
        moment=(-1e4, 1e4), section_modulus=(1e-5, 1e-3), axial_force=(-1e5, 1e5), area=(1e-3, 1e-2)
    )
)
def bending_stress(moment, section_modulus, axial_force, area):
    top, bottom = (axial_force / area + moment / section_modulus * np.array([-1, 1])) / 1e6
    return {"top_stress": top, "bottom_stress": bottom}


def some_bars(rng, large):
    bar = draw(
        length=(1, 3), area=(1e-4, 1e-3), youngs_modulus=(70, 210), thermal_expansion=(1e-5, 2e-5)
    )
    return {
        "members": [bar(rng, large) for _ in range(3)],
        "arrangement": str(rng.choice(["series", "parallel"])),
        "elongation": rng.normal(0, 1e-3),
        "temperature_change": rng.normal(0, 50),
    }


@oracle(some_bars)
def axial_members(members, arrangement, elongation, temperature_change):
    length, area, modulus, expansion = np.array(
        [
            [bar[key] for key in ("length", "area", "youngs_modulus", "thermal_expansion")]
            for bar in members
        ]
    ).T
    give, growth = length / (area * modulus * 1e9), expansion * temperature_change * length
    forces = (
        (elongation - growth) / give
        if arrangement == "parallel"
        else np.full(len(give), (elongation - growth.sum()) / give.sum())
    )
    return {
        "forces": forces,
        "stresses": forces / area / 1e6,
        "elongations": forces * give + growth,
    }


@oracle(
    draw(
        diameter=(0.05, 0.1),
        inner_diameter=(0, 0.04),
        torque=(100, 5e3),
        length=(1, 3),
        shear_modulus=(25, 80),
    )
)
def shaft_torsion(diameter, inner_diameter, torque, length, shear_modulus):
    from scipy.integrate import quad

    polar = quad(lambda r: 2 * np.pi * r**3, inner_diameter / 2, diameter / 2)[0]
    rate = torque / (polar * shear_modulus * 1e9)
    return {
        "shear_stress": shear_modulus * 1e3 * rate * diameter / 2,
        "twist": np.degrees(rate * length),
    }


def a_column(rng, large):
    return draw(length=(1, 9), youngs_modulus=(70, 210), second_moment=(1e-6, 1e-4))(rng, large) | {
        "ends": str(rng.choice(["pinned-pinned", "fixed-free", "fixed-pinned", "fixed-fixed"]))
    }


@oracle(a_column, cases=12)
def column_buckling(length, youngs_modulus, second_moment, ends):
    from scipy.optimize import brentq

    condition, lower, upper = {
        "pinned-pinned": (np.sin, 1, 4),
        "fixed-free": (np.cos, 1, 2),
        "fixed-pinned": (lambda x: np.tan(x) - x, 4, 4.7),
        "fixed-fixed": (lambda x: np.sin(x / 2), 1, 7),
    }[ends]
    return {
        "critical_load": (brentq(condition, lower, upper) / length) ** 2
        * youngs_modulus
        * 1e9
        * second_moment
    }


def from_lame(first, shear):
    return {
        "youngs_modulus": shear * (3 * first + 2 * shear) / (first + shear),
        "shear_modulus": shear,
        "bulk_modulus": first + 2 * shear / 3,
        "poisson_ratio": first / (2 * (first + shear)),
    }


@oracle(lambda rng, large: some(rng, 2, from_lame(*rng.uniform(30, 90, 2))), rel=1e-7, cases=20)
def elastic_constants(
    youngs_modulus=None, shear_modulus=None, bulk_modulus=None, poisson_ratio=None
):
    given = {name: value for name, value in locals().items() if value is not None}
    from scipy.optimize import fsolve

    lame = fsolve(
        lambda pair: [from_lame(*pair)[key] / value - 1 for key, value in given.items()],
        [50, 50],
        xtol=1e-11,
    )
    return from_lame(*lame) | {"lame_lambda": lame[0]}


STRESSES = ["normal_x", "normal_y", "normal_z", "shear_xy", "shear_yz", "shear_zx"]


@oracle(draw(angle=(0, 180), **dict.fromkeys(STRESSES, (-99, 99))))
def transform_stress(normal_x, normal_y, normal_z, shear_xy, shear_yz, shear_zx, angle):
    tensor = np.array(
        [
            [normal_x, shear_xy, shear_zx],
            [shear_xy, normal_y, shear_yz],
            [shear_zx, shear_yz, normal_z],
        ]
    )
    c, s = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    traction = tensor @ [c, s, 0]
    return {
        "principal_stresses": np.linalg.eigvalsh(tensor)[::-1],
        "von_mises": np.sqrt(1.5) * np.linalg.norm(tensor - np.eye(3) * tensor.trace() / 3),
        "normal_on_plane": traction @ [c, s, 0],
        "shear_on_plane": traction @ [-s, c, 0],
    }


@oracle(
    draw(
        youngs_modulus=(70, 210),
        poisson_ratio=(0.1, 0.45),
        stress_x=(-99, 99),
        strain_y=(-1e-3, 1e-3),
        strain_z=(-1e-3, 1e-3),
    )
)
def stress_strain_3d(youngs_modulus, poisson_ratio, stress_x, strain_y, strain_z):
    shear = youngs_modulus * 500 / (1 + poisson_ratio)
    first = 2 * shear * poisson_ratio / (1 - 2 * poisson_ratio)
    strains = np.array(
        [(stress_x - first * (strain_y + strain_z)) / (first + 2 * shear), strain_y, strain_z]
    )
    return {"strains": strains, "stresses": first * strains.sum() + 2 * shear * strains}


def a_vessel(rng, large):
    return draw(pressure=(1, 50), inner_diameter=(0.1, 2), thickness=(0.01, 0.1))(rng, large) | {
        "shape": str(rng.choice(["cylinder", "sphere"]))
    }


@oracle(a_vessel)
def pressure_vessel_stress(shape, pressure, inner_diameter, thickness):
    power, walls = (3, 2) if shape == "sphere" else (2, 1)
    decay = (inner_diameter / 2 + np.array([0, thickness])) ** -power
    mean, swing = np.linalg.solve(np.c_[[1, 1], -decay], [-pressure, 0])
    inner, outer = mean + swing * decay / walls
    return {
        "inner_hoop": inner,
        "outer_hoop": outer,
        "thin_wall_hoop": pressure * inner_diameter / (2 * walls * thickness),
    }
