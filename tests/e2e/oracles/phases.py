import numpy as np
from scipy import constants, optimize, special

from oracles import oracle
from oracles.crystals import any_cell, lattice_of


def drawn(**ranges):
    """Cases whose arguments are drawn from the tuples, and are otherwise as given."""
    return lambda rng, _: {
        name: rng.uniform(*value) if isinstance(value, tuple) else value
        for name, value in ranges.items()
    }


def balance(overall, *phases):
    return np.linalg.solve([phases, [1, 1]], [overall, 1])


@oracle(drawn(overall=(30, 60), first_phase=(60, 99), second_phase=(0, 30)))
def lever_rule(overall, first_phase, second_phase):
    first, second = balance(overall, first_phase, second_phase)
    return {"first_fraction": first, "second_fraction": second}


def a_tie_triangle(rng, large):
    phases = 100 * rng.dirichlet([1, 1, 1], 3)
    return {"overall": rng.dirichlet([1, 1, 1]) @ phases, "phases": phases}


@oracle(a_tie_triangle)
def ternary_lever_rule(overall, phases):
    return {"fractions": np.linalg.solve(np.transpose(phases), overall)}


@oracle(lambda rng, _: {"components": int(rng.integers(2, 6)), "phases": int(rng.integers(1, 4))})
def gibbs_phase_rule(components, phases):
    variables, equations = 2 + phases * (components - 1), components * (phases - 1)
    return {"degrees_of_freedom": variables - equations}


@oracle(drawn(overall=(20, 90), alpha=(1, 20), eutectic=(40, 60), beta=(90, 100)))
def eutectic_fractions(overall, alpha, eutectic, beta):
    return {
        "primary_fraction": balance(overall, alpha if overall < eutectic else beta, eutectic)[0],
        "beta_fraction": balance(overall, alpha, beta)[1],
    }


@oracle(lambda rng, _: {"amounts": {"Fe": 70, "Ni": rng.uniform(1, 30)}, "basis": "weight"}, 1e-4)
def convert_alloy_composition(amounts, basis):
    from pymatgen.core import Composition

    moles = Composition.from_weight_dict(amounts)
    return {"atomic_percent": {name: 100 * moles.get_atomic_fraction(name) for name in amounts}}


@oracle(drawn(interface_energy=(0.1, 0.5), driving_force=(1e8, 1e9), contact_angle=(20, 180)), 1e-6)
def nucleation_barrier(interface_energy, driving_force, contact_angle):
    cosine = np.cos(np.radians(contact_angle))

    def gain(nanometres):  # of a spherical cap, in attojoules
        radius, height = nanometres, nanometres * (1 - cosine)
        volume = np.pi * height**2 * (radius - height / 3)
        area = 2 * np.pi * radius * height - cosine * np.pi * height * (2 * radius - height)
        return driving_force * 1e-9 * volume - interface_energy * area

    top = optimize.minimize_scalar(gain, bounds=(0, 20), options={"xatol": 1e-9})
    return {"critical_radius": top.x, "barrier": -top.fun * 1e-18}


@oracle(lambda rng, _: {"times": [50, 90, 200], "fractions": np.sort(rng.uniform(0.01, 0.99, 3))})
def avrami_kinetics(times, fractions):
    n, log_k = np.polyfit(np.log(times), np.log(np.log(1 / np.subtract(1, fractions))), 1)
    return {"exponent": n, "half_time": (np.log(2) / np.exp(log_k)) ** (1 / n)}


@oracle(lambda rng, _: {"cell": any_cell(rng), "vector": [0.5, 0.5, 1]})
def burgers_vector(cell, vector):
    return {"length": np.linalg.norm(lattice_of(cell).get_cartesian_coords(vector))}


@oracle(drawn(burgers_length=(0.2, 0.3), spacing=(2, 50)))
def low_angle_boundary(burgers_length, spacing):
    return {"misorientation": np.degrees(np.arccos(1 - (burgers_length / spacing) ** 2 / 2))}


@oracle(lambda rng, _: {"energies": rng.uniform(0.6, 1, 3)}, rel=1e-6)
def junction_energy_balance(energies):
    def net_force(directions):
        force = np.dot(energies, np.exp(1j * np.array([0, *directions])))
        return force.real, force.imag

    second, third = np.degrees(optimize.fsolve(net_force, [2.1, 4.2]))
    return {"angles": np.array([third - second, 360 - third, second])}


@oracle(drawn(formation_energy=(0.7, 2), temperature=(300, 1200), defects=2))
def vacancy_concentration(formation_energy, temperature, defects):
    exponent = formation_energy * constants.eV / (constants.k * temperature)
    return {"fraction": np.exp(-exponent) ** (1 / defects)}


@oracle(drawn(prefactor=(1e-6, 1e-4), activation_energy=(80, 300), temperature=(500, 1500)))
def solid_diffusivity(prefactor, activation_energy, temperature):
    return {"diffusivity": prefactor * np.exp(-1e3 * activation_energy / constants.R / temperature)}


@oracle(drawn(surface=1.2, initial=0.2, concentration=(0.3, 1.1), depth=0.5, diffusivity=2e-11))
def diffusion_profile(surface, initial, concentration, depth, diffusivity):
    z = special.erfinv((surface - concentration) / (surface - initial))
    return {"time": (depth / 1e3 / z) ** 2 / 4 / diffusivity}


@oracle(drawn(yield_strength=(150, 400), friction_stress=(10, 90), coefficient=(0.1, 0.7)))
def hall_petch(yield_strength, friction_stress, coefficient):
    def excess(size):
        return friction_stress + coefficient * (size / 1e6) ** -0.5 - yield_strength

    return {"grain_size": optimize.brentq(excess, 1e-3, 1e4)}


@oracle(drawn(shear_modulus=(20, 80), burgers_length=0.25, dislocation_density=(1e12, 1e15)))
def obstacle_strengthening(shear_modulus, burgers_length, dislocation_density):
    pascals = 0.5 * shear_modulus * 1e9 * burgers_length * 1e-9 * dislocation_density**0.5
    return {"taylor_stress": pascals / 1e6}


@oracle(lambda rng, _: {"load": rng.normal(size=3), "plane": [1, 1, 1], "direction": [0, -1, 1]})
def schmid_factor(load, plane, direction):
    load, plane, direction = (np.divide(v, np.linalg.norm(v)) for v in (load, plane, direction))
    return {"schmid_factor": abs(direction @ np.outer(load, load) @ plane)}
