from functools import reduce

import numpy as np
from scipy import constants, linalg

from oracles import oracle
from oracles.atomic import uniform
from oracles.quantum import PAULI


def on_sites(factors):
    from scipy import sparse

    return reduce(lambda a, b: sparse.kron(a, b, "csr"), map(sparse.csr_array, factors))


def lowest(matrix):
    from scipy.sparse.linalg import eigsh

    if matrix.shape[0] < 500:
        energies, vectors = linalg.eigh(matrix.toarray(), subset_by_index=(0, 1))
    else:
        energies, vectors = eigsh(matrix, 2, which="SA", tol=1e-10)
    return np.sort(energies), vectors[:, energies.argmin()]


def ring(sites, periodic):
    return [(site, (site + 1) % sites) for site in range(sites if periodic else sites - 1)]


def chain(rng, large):
    couplings = dict(
        zip(["jx", "jy", "jz", "field_x", "field_z"], rng.uniform(-1, 1, 5), strict=True)
    )
    return {
        "sites": 14 if large else rng.integers(3, 9),
        "periodic": rng.random() < 0.5,
    } | couplings


@oracle(chain, 1e-7, 1e-8, cases=5)
def spin_chain(sites, periodic, jx, jy, jz, field_x, field_z):
    def spins(axis, *places):
        return on_sites([PAULI[axis] / 2 if n in places else PAULI["I"] for n in range(sites)]).real

    across, along = (sum(spins(axis, site) for site in range(sites)) for axis in "XZ")
    matrix = -field_x * across - field_z * along
    for axis, coupling in zip("XYZ", (jx, jy, jz), strict=True):
        matrix += coupling * sum(spins(axis, *bond) for bond in ring(sites, periodic))
    energies, state = lowest(matrix)
    return {
        "energies": energies,
        "magnetization_x": state @ across @ state / sites,
        "magnetization_z": state @ along @ state / sites,
        "correlations": np.array(
            [0.25] + [state @ spins("Z", 0, n) @ state for n in range(1, sites)]
        ),
    }


def cluster(rng, large):
    sites = 10 if large else rng.integers(3, 7)
    up, down = (5, 4) if large else rng.integers(1, sites, 2)
    return {
        "sites": sites,
        "hopping": 1,
        "repulsion": rng.uniform(1, 8),
        "up": up,
        "down": down,
        "periodic": rng.random() < 0.6,
        "site_energies": rng.uniform(-1, 1, sites),
    }


@oracle(cluster, 1e-7, cases=5)
def hubbard_model(sites, hopping, repulsion, up, down, periodic, site_energies):
    """With Jordan and Wigner's operators."""
    from scipy import sparse

    lower = [
        on_sites([PAULI["Z"] * 1.0] * n + [np.eye(2, k=1)] + [PAULI["I"]] * (sites - n - 1))
        for n in range(sites)
    ]
    filled = np.array([(c.T @ c).diagonal() for c in lower]).T
    hops = sum(lower[a].T @ lower[b] for a, b in ring(sites, periodic))
    single = (sparse.diags_array(filled @ site_energies) - hopping * (hops + hops.T)).tocsr()
    ups, downs = (np.flatnonzero(filled.sum(1) == count) for count in (up, down))
    doubles = (filled[ups] @ filled[downs].T).ravel()
    kinetic = sparse.kronsum(single[downs][:, downs], single[ups][:, ups], "csr")
    energies, state = lowest(kinetic + sparse.diags_array(repulsion * doubles))
    weights = state.reshape(len(ups), -1) ** 2
    densities = weights.sum(1) @ filled[ups] + weights.sum(0) @ filled[downs]
    return {
        "energies": energies,
        "double_occupancy": state**2 @ doubles / sites,
        "densities": densities,
    }


def disordered(rng, large):
    sites = 400 if large else 8
    return {
        "sites": sites,
        "chain_hoppings": rng.uniform(-2, -1, 2),
        "site_energies": rng.normal(size=sites),
        "electrons": sites,
    }


@oracle(disordered)
def tight_binding(sites, chain_hoppings, site_energies, electrons):
    hops = np.diag(np.resize(chain_hoppings, sites - 1), -1)
    energies, vectors = linalg.eigh(np.diag(site_energies) + hops)
    filled = electrons // 2
    return {
        "energies": energies,
        "total_energy": 2 * energies[:filled].sum(),
        "gap": energies[filled] - energies[filled - 1],
        "inverse_participation_ratios": (vectors**4).sum(0),
    }


@oracle(lambda rng, large: {"state": rng.normal(size=512 if large else 9)})
def inverse_participation_ratio(state):
    return {"inverse_participation_ratio": (linalg.norm(state, 4) / linalg.norm(state)) ** 4}


def crystal(rng, large):
    size = 8 if large else 3
    hoppings = [
        {
            "from": rng.integers(size),
            "to": rng.integers(size),
            "energy": rng.normal(),
            "cell": [1, *rng.integers(-1, 2, 2)],
        }
        for _ in range(3 * size)
    ]
    return {
        "site_energies": rng.normal(size=size),
        "hoppings": hoppings,
        "path": rng.random((2, 3)),
        "points": 1000 if large else 5,
    }


@oracle(crystal)
def band_structure(site_energies, hoppings, path, points):
    k = np.linspace(*path, points + 1)
    half = np.zeros((points + 1, len(site_energies), len(site_energies)), complex)
    for hop in hoppings:
        half[:, hop["from"], hop["to"]] += hop["energy"] * np.exp(2j * np.pi * k @ hop["cell"])
    return {"bands": np.linalg.eigvalsh(half + half.conj().mT + np.diag(site_energies)).T}


@oracle(uniform(number_density=(1e27, 2e29)))
def fermi_gas(number_density):
    energy = constants.h**2 / (8 * constants.m_e) * (3 * number_density / np.pi) ** (2 / 3)
    return {
        "fermi_energy": energy / constants.e,
        "fermi_speed": np.sqrt(2 * energy / constants.m_e),
        "pressure": 2 / 3 * number_density * 3 / 5 * energy,
    }


@oracle(
    uniform(
        band_gap=(0.6, 1.5),
        temperature=(250, 600),
        electron_mass=(0.3, 1.2),
        hole_mass=(0.3, 1),
        donors=(0, 1e16),
        acceptors=(0, 1e16),
    )
)
def semiconductor_carriers(band_gap, temperature, electron_mass, hole_mass, donors, acceptors):
    from scipy.optimize import brentq

    thermal = constants.k * temperature

    def carriers(mass, depth):
        states = 2e-6 * (2 * np.pi * mass * constants.m_e * thermal / constants.h**2) ** 1.5
        return states * np.exp(-depth * constants.e / thermal)

    def charge(level):
        return (
            carriers(hole_mass, level)
            - carriers(electron_mass, band_gap - level)
            + donors
            - acceptors
        )

    level = brentq(charge, 0, band_gap, xtol=1e-14)
    return {
        "fermi_level": level,
        "electrons": carriers(electron_mass, band_gap - level),
        "holes": carriers(hole_mass, level),
    }


def magnet(rng, large):
    field = rng.choice([0, 0.2])
    return {
        "side": 32 if large else 4,
        "temperature": rng.uniform(2.6, 4),
        "field": field,
        "sweeps": 2000,
    }


def within_errors(found, expected, _):
    for name, value in expected.items():
        assert abs(found[name] - value) < 8 * found[f"{name}_error"] < 0.3, (found, expected)


@oracle(magnet, check=within_errors, cases=3)
def ising_monte_carlo(side, temperature, field, sweeps):
    """Metropolis updates on a chequerboard."""
    rng, spins, samples = np.random.default_rng(0), np.ones((side, side)), []
    black = np.indices(spins.shape).sum(0) % 2 == 0
    after, before = np.roll(np.arange(side), 1), np.roll(np.arange(side), -1)
    for _ in range(sweeps * 6 // 5):
        for colour in (black, ~black):
            around = spins[after] + spins[before] + spins[:, after] + spins[:, before]
            chance = np.exp(-2 * spins * (around + field) / temperature)
            spins[colour & (rng.random(spins.shape) < chance)] *= -1
        energy = -(spins * (spins[after] + spins[:, after] + field)).mean()
        samples.append((energy, spins.mean() if field else abs(spins.mean())))
    energy, magnetization = np.mean(samples[-sweeps:], 0)
    return {"energy": energy, "magnetization": magnetization}
