from collections import Counter
from itertools import combinations, product
from math import factorial

import numpy as np
from scipy import constants, linalg

from oracles import oracle

C, E, H = constants.c, constants.e, constants.h
BOHR = constants.value("Bohr radius")
HARTREE = constants.value("Hartree energy in eV")


def uniform(**ranges):
    """A case of numbers drawn from these ranges."""
    return lambda rng, large: {name: rng.uniform(*bounds) for name, bounds in ranges.items()}


def spin_matrices(j):
    m = np.arange(j, -j - 1, -1)
    raising = np.diag(np.sqrt(j * (j + 1) - m[1:] * (m[1:] + 1)), 1)
    return (raising + raising.T) / 2, (raising - raising.T) / 2j, np.diag(m)


def spin_product(a, b):
    return sum(map(np.kron, spin_matrices(a), spin_matrices(b)))


def any_symbol(rng, large):
    def coupled(a, b):
        return rng.choice(np.arange(abs(a - b), a + b + 1))

    symbol = str(rng.choice(["clebsch_gordan", "3j", "6j", "9j"]))
    a, b, d, e = rng.integers(1, 24 if large else 7, 4) / 2
    c = coupled(a, b)
    if symbol == "6j":
        total = coupled(c, d)
        return {"symbol": symbol, "j": [a, b, c, d, total, coupled(b, d)]}
    if symbol == "9j":
        f = coupled(d, e)
        return {
            "symbol": symbol,
            "j": [a, b, c, d, e, f, coupled(a, d), coupled(b, e), coupled(c, f)],
        }
    pairs = product(np.arange(-a, a + 1), np.arange(-b, b + 1))
    m1, m2 = rng.choice([pair for pair in pairs if abs(sum(pair)) <= c])
    return {
        "symbol": symbol,
        "j": [a, b, c],
        "m": [m1, m2, (m1 + m2) * (-1 if symbol == "3j" else 1)],
    }


@oracle(any_symbol, floor=1e-14, cases=24)
def wigner_symbol(symbol, j, m=()):
    from sympy import Rational
    from sympy.physics import wigner

    function = getattr(wigner, symbol if symbol == "clebsch_gordan" else f"wigner_{symbol}")
    return {"value": float(function(*map(Rational, [*j, *m])))}


@oracle(
    lambda rng, large: {name: rng.integers(1, 12 if large else 4) / 2 for name in ("j1", "j2")},
    floor=1e-14,
    cases=4,
)
def couple_angular_momenta(j1, j2):
    totals = np.arange(j1 + j2, abs(j1 - j2) - 1, -1)
    components = [
        {
            "total": j,
            "projection": m,
            "m1": m1,
            "coefficient": wigner_symbol("clebsch_gordan", [j1, j2, j], [m1, m - m1, m])["value"],
        }
        for j in totals
        for m in np.arange(j, -j - 1, -1)
        for m1 in np.arange(j1, -j1 - 1, -1)
        if abs(m - m1) <= j2
    ]
    return {"totals": totals, "components": components}


def configuration(rng, large):
    return {"configuration": "4f7 5d1" if large else f"3d{rng.integers(1, 10)} 4p{rng.integers(3)}"}


@oracle(configuration)
def term_symbols(configuration):
    """Strikes each term's microstates from the list of them all."""
    shells = []
    for word in configuration.split():
        top = "spdf".index(word[1])
        orbitals = [complex(m, spin) for m in range(-top, top + 1) for spin in (-1, 1)]
        shells.append([sum(chosen) for chosen in combinations(orbitals, int(word[2:]))])
    left = Counter((int(z.real), int(z.imag)) for z in map(sum, product(*shells)))
    microstates, terms = left.total(), {}
    while left:
        orbital, spin = max(left)
        count = terms[f"{spin + 1}{'SPDFGHIKLMNOQRTUV'[orbital]}"] = left[orbital, spin]
        struck = product(range(-orbital, orbital + 1), range(-spin, spin + 1, 2))
        left -= dict.fromkeys(struck, count)
    return {"terms": terms, "microstates": microstates}


def radial(n, orbital, charge):
    from scipy.special import eval_genlaguerre

    k = 2 * charge / n
    scale = np.sqrt(k**3 * factorial(n - orbital - 1) / (2 * n * factorial(n + orbital)))
    return lambda r: (
        scale
        * np.exp(-k * r / 2)
        * (k * r) ** orbital
        * eval_genlaguerre(n - orbital - 1, 2 * orbital + 1, k * r)
    )


def integral(function, upper):
    from scipy.integrate import quad

    return quad(function, 0, upper, limit=500, epsabs=0, epsrel=1e-10)[0]


def any_orbital(rng, large):
    n = rng.integers(1, 30 if large else 7)
    return {
        "n": n,
        "l": rng.integers(n),
        "nuclear_charge": rng.integers(1, 4),
        "power": rng.integers(-2, 4),
        "radius": rng.uniform(0.1, 1),
    }


@oracle(any_orbital, 1e-6)
def hydrogenic_state(n, nuclear_charge, power, radius, **orbital):
    from scipy.optimize import minimize_scalar

    wave, far, nm = radial(n, orbital["l"], nuclear_charge), 5 * n * (n + 10), BOHR * 1e9
    grid = np.linspace(0, 3 * n * n, 3000)
    peak = np.argmax(abs(grid * wave(grid)))
    best = minimize_scalar(lambda r: -abs(r * wave(r)), tuple(grid[peak - 1 : peak + 2]))
    return {
        "energy": -HARTREE / 2 * (nuclear_charge / n) ** 2,
        "mean_radius": integral(lambda r: r**3 * wave(r) ** 2, far) * nm,
        "most_probable_radius": best.x * nm,
        "radial_moment": integral(lambda r: r ** (2 + power) * wave(r) ** 2, far) * nm**power,
        "probability_within": integral(lambda r: (r * wave(r)) ** 2, radius / nm),
    }


def any_line(rng, large):
    n = rng.integers(1, 20 if large else 5)
    orbital = rng.integers(n)
    other = abs(orbital + rng.choice([-1, 1]))
    return {
        "upper": [n + rng.integers(1, 4), other],
        "lower": [n, orbital],
        "nuclear_charge": rng.integers(1, 4),
    }


@oracle(any_line, 1e-8)
def hydrogenic_transition(upper, lower, nuclear_charge):
    a, b = radial(*upper, nuclear_charge), radial(*lower, nuclear_charge)
    element = integral(lambda r: r**3 * a(r) * b(r), 5 * upper[0] * (upper[0] + 10))
    wavelength = 1 / (constants.Rydberg * nuclear_charge**2 * (lower[0] ** -2 - upper[0] ** -2))
    strength = 2 / 3 * H * C / wavelength / E / HARTREE * element**2 * max(upper[1], lower[1])
    classical = 2 * np.pi * E**2 / (constants.epsilon_0 * constants.m_e * C * wavelength**2)
    return {
        "wavelength": wavelength * 1e9,
        "radial_integral": element,
        "oscillator_strength": strength / (2 * lower[1] + 1),
        "einstein_a": classical * strength / (2 * upper[1] + 1),
    }


def parabolic_state(rng, large):
    n1, n2, m = rng.integers(3, size=3)
    return {"n": n1 + n2 + m + 1, "k": n1 - n2, "m": m, "field": rng.uniform(1e5, 1e7)}


@oracle(parabolic_state)
def stark_shift(n, k, m, field):
    scaled = field / constants.value("atomic unit of electric field")
    polarizability = n**4 * (17 * n**2 - 3 * k**2 - 9 * m**2 + 19) / 8
    return {"shift": (1.5 * n * k - polarizability * scaled / 2) * scaled * HARTREE}


def fine_level(rng, large):
    orbital, spin = rng.integers(1, 4), rng.integers(1, 4) / 2
    return {
        "orbital": orbital,
        "spin": spin,
        "total": orbital + spin - rng.integers(2),
        "field": rng.random(),
    }


@oracle(fine_level)
def zeeman_shift(orbital, spin, total, field):
    """Diagonalises the moment within the level."""
    values, vectors = linalg.eigh(spin_product(orbital, spin))
    wanted = (total * (total + 1) - orbital * (orbital + 1) - spin * (spin + 1)) / 2
    level = vectors[:, np.isclose(values, wanted)]
    along = [spin_matrices(j)[2].diagonal() for j in (orbital, spin)]
    moment = np.add.outer(along[0], -constants.value("electron g factor") * along[1]).ravel()
    shifts = linalg.eigvalsh(level.conj().T * moment @ level)
    return {"shifts": shifts * field * constants.value("Bohr magneton in eV/T")}


@oracle(
    lambda rng, large: {
        "nuclear_spin": rng.integers(2, 8) / 2,
        "total": rng.integers(2, 6) / 2,
        "dipole_constant": rng.uniform(50, 99),
        "quadrupole_constant": rng.uniform(-20, 20),
    }
)
def hyperfine_splitting(nuclear_spin, total, dipole_constant, quadrupole_constant):
    i, j = nuclear_spin, total
    values = linalg.eigvalsh(spin_product(i, j))
    dot = values[np.diff(values, prepend=-np.inf) > 1e-6]
    shape = (3 * dot**2 + 1.5 * dot - i * (i + 1) * j * (j + 1)) / (
        2 * i * (2 * i - 1) * j * (2 * j - 1)
    )
    return {"shifts": dipole_constant * dot + quadrupole_constant * shape}


@oracle(
    lambda rng, large: {
        "particle": str(rng.choice(["proton", "electron"])),
        "field": rng.uniform(0.1, 20),
    },
    1e-8,
)
def spin_resonance(particle, field):
    megahertz = constants.value(f"{particle} gyromag. ratio in MHz/T") * field
    ratio = np.exp(-H * megahertz * 1e6 / (constants.k * 298.15))
    return {"frequency": megahertz, "population_difference": (1 - ratio) / (1 + ratio)}


@oracle(uniform(lifetime=(1e-9, 1e-6), wavelength=(200, 900), temperature=(10, 900), mass=(1, 99)))
def lifetime_linewidth(lifetime, wavelength, temperature, mass):
    deviation = np.sqrt(constants.k * temperature / (mass * constants.atomic_mass))
    return {
        "energy_width": constants.hbar / lifetime / E,
        "frequency_width": constants.hbar / lifetime / H,
        "doppler_width": 2
        * np.sqrt(np.log(4))
        * deviation
        / C
        * constants.lambda2nu(wavelength * 1e-9),
    }


@oracle(uniform(wavelength=(10, 200), work_function=(2, 5)), 1e-8)
def photoelectric_effect(wavelength, work_function):
    kinetic = H * C / E / wavelength * 1e9 - work_function
    gamma = 1 + kinetic * E / (constants.m_e * C**2)
    return {"kinetic_energy": kinetic, "speed": C * np.sqrt(1 - gamma**-2)}


@oracle(uniform(mass=(0.5, 1000), speed=(1e7, 2.99e8)))
def relativistic_particle(mass, speed):
    rapidity = np.arctanh(speed / C)
    momentum = mass * np.sinh(rapidity)
    return {
        "momentum": momentum,
        "kinetic_energy": mass * (np.cosh(rapidity) - 1),
        "wavelength": H * C / (momentum * 1e6 * E) * 1e9,
    }


def boost(rng, large):
    return uniform(frame_velocity=(-2.9e8, 2.9e8), time=(0, 1e-5), position=(-1e3, 1e3))(
        rng, large
    ) | {"velocity": rng.uniform(-1.7e8, 1.7e8, 3)}


@oracle(boost)
def lorentz_transform(frame_velocity, time, position, velocity):
    rapidity = np.arctanh(frame_velocity / C)
    matrix = linalg.expm(-rapidity * np.pad([[0, 1], [1, 0]], (0, 2)))
    event, motion = matrix @ [C * time, position, 0, 0], matrix @ [C, *velocity]
    return {
        "time": event[0] / C,
        "position": event[1],
        "velocity": C * motion[1:] / motion[0],
        "doppler_factor": np.exp(rapidity),
    }


@oracle(
    lambda rng, large: (
        uniform(projectile_mass=(0, 900), target_mass=(100, 900))(rng, large)
        | {"product_masses": rng.uniform(600, 900, 3)}
    )
)
def reaction_threshold(projectile_mass, target_mass, product_masses):
    total = (sum(product_masses) ** 2 - projectile_mass**2 - target_mass**2) / (2 * target_mass)
    return {"threshold_total_energy": total, "threshold_kinetic_energy": total - projectile_mass}


@oracle(
    lambda rng, large: {
        "parent_mass": rng.uniform(500, 900),
        "product_masses": rng.uniform(0, 240, 2),
    }
)
def two_body_decay(parent_mass, product_masses):
    squares = np.square(product_masses)
    energies = (parent_mass**2 + squares - squares[::-1]) / (2 * parent_mass)
    return {"total_energies": energies, "momentum": np.sqrt(energies[0] ** 2 - squares[0])}


@oracle(uniform(photon_energy=(10, 3000), angle=(5, 175)))
def compton_scattering(photon_energy, angle):
    turn, rest = np.exp(1j * np.radians(angle)), constants.m_e * C**2 / E / 1e3
    after = photon_energy / (1 + photon_energy / rest * (1 - turn.real))
    recoil = -np.angle(photon_energy - after * turn, deg=True)
    return {"photon_energy": after, "recoil_energy": photon_energy - after, "recoil_angle": recoil}


@oracle(uniform(half_life=(10, 1e4), remaining_fraction=(0.01, 0.99), nuclei=(1e9, 1e12)))
def radioactive_decay(half_life, remaining_fraction, nuclei):
    activity = np.log(2) / half_life * nuclei * remaining_fraction
    return {"time": -half_life * np.log2(remaining_fraction), "activity": activity}


@oracle(
    lambda rng, large: {
        "half_lives": 10 ** rng.uniform(0, 4, 20 if large else 4),
        "time": rng.uniform(10, 1e3),
    }
)
def decay_chain(half_lives, time):
    rates = np.log(2) / np.array(half_lives)
    nuclei = linalg.expm(time * (np.diag(rates[:-1], -1) - np.diag(rates)))[:, 0]
    return {"nuclei": nuclei, "activities": nuclei * rates}


@oracle(
    uniform(cross_section=(1, 50), density=(900, 9000), molar_mass=(10, 200), thickness=(0.01, 0.1))
)
def beam_attenuation(cross_section, density, molar_mass, thickness):
    coefficient = cross_section * 1e-28 * density / (molar_mass * 1e-3) * constants.N_A
    return {
        "mean_free_path": 1 / coefficient,
        "transmitted_fraction": np.exp(-coefficient * thickness),
    }
