from functools import reduce

import numpy as np
from scipy import constants, linalg

from oracles import array, oracle

HBAR = constants.hbar / constants.e * 1e15  # eV fs
KINETIC = constants.hbar**2 / (2 * constants.m_e * constants.e) * 1e18  # eV nm²
PAULI = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}


def gaussian(rng, *shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def hermitian(rng, size):
    matrix = gaussian(rng, size, size)
    return matrix + matrix.conj().T


def any_state(rng, size, mixed=None):
    if not (rng.random() < 0.5 if mixed is None else mixed):
        return gaussian(rng, size)
    factor = gaussian(rng, size, size)
    return factor @ factor.conj().T


def normalised(state):
    state = array(state)
    return state / (linalg.norm(state) if state.ndim == 1 else np.trace(state))


def density(state):
    state = normalised(state)
    return np.outer(state, state.conj()) if state.ndim == 1 else state


def populations(state):
    return abs(state) ** 2 if state.ndim == 1 else state.diagonal().real


def transformed(matrix, state):
    return matrix @ state if state.ndim == 1 else matrix @ state @ matrix.conj().T


def words(rng, letters, length, form):
    terms = [
        f"{rng.uniform(-1, 1):.6f}*" + form.format("".join(rng.choice(list(letters), length)))
        for _ in range(3 * length)
    ]
    return {"expression": " + ".join(terms)}


def sum_of_words(expression, factors):
    terms = (term.split("*") for term in expression.split(" + "))
    return sum(float(c) * reduce(np.kron, [factors[x] for x in w.strip("|>")]) for c, w in terms)


@oracle(lambda rng, large: words(rng, "01+-", 9 if large else 3, "|{}>"))
def make_state(expression):
    rows = np.array([[1, 0], [0, 1], [0.5**0.5, 0.5**0.5], [0.5**0.5, -(0.5**0.5)]])
    state = normalised(sum_of_words(expression, dict(zip("01+-", rows, strict=True))))
    return {"state": state, "probabilities": populations(state)}


def pauli_sum(rng, large):
    return words(rng, "IXYZ", 6 if large else 3, "{}")


@oracle(pauli_sum)
def make_operator(expression):
    matrix = sum_of_words(expression, PAULI)
    return {"operator": matrix, "is_hermitian": True, "eigenvalues": linalg.eigvalsh(matrix)}


@oracle(pauli_sum)
def make_hamiltonian(expression):
    return {"hamiltonian": sum_of_words(expression, PAULI)}


def with_operator(name):
    def case(rng, large):
        size = 64 if large else int(rng.integers(2, 7))
        return {name: hermitian(rng, size), "state": any_state(rng, size)}

    return case


@oracle(with_operator("operator"))
def expectation_value(operator, state):
    matrix, rho = array(operator), density(state)
    mean = np.trace(rho @ matrix).real
    return {"value": mean, "uncertainty": np.sqrt(np.trace(rho @ matrix @ matrix).real - mean**2)}


@oracle(with_operator("observable"))
def measure_state(state, observable):
    values, vectors = linalg.eigh(array(observable))
    weights = populations(transformed(vectors.conj().T, normalised(state)))
    return {"outcomes": values, "probabilities": weights}


def on_qubits(gate, qubits, tensor):
    count = len(qubits)
    axes = (range(count, 2 * count), qubits)
    return np.moveaxis(
        np.tensordot(gate.reshape([2] * 2 * count), tensor, axes), range(count), qubits
    )


def through(gate, qubits, state):
    count = len(state).bit_length() - 1
    tensor = on_qubits(gate, qubits, state.reshape([2] * count * state.ndim))
    if state.ndim == 2:
        tensor = on_qubits(gate.conj(), [qubit + count for qubit in qubits], tensor)
    return tensor.reshape(state.shape)


def circuit(rng, large):
    count = 9 if large else 3
    gates = [
        {"gate": linalg.qr(gaussian(rng, 2**k, 2**k))[0], "qubits": rng.permutation(count)[:k]}
        for k in rng.integers(1, 3, 200 if large else 5)
    ]
    return {"state": any_state(rng, 2**count, False if large else None), "gates": gates}


@oracle(circuit)
def apply_gates(state, gates):
    state = normalised(state)
    for step in gates:
        state = through(array(step["gate"]), step["qubits"], state)
    return {"state": state, "probabilities": populations(state)}


def noise(rng, large):
    isometry = linalg.qr(gaussian(rng, 6, 2), mode="economic")[0]
    state = any_state(rng, 64 if large else 8)
    return {
        "state": state,
        "kraus_operators": isometry.reshape(3, 2, 2),
        "qubits": [rng.integers(3)],
    }


@oracle(noise)
def apply_channel(state, kraus_operators, qubits):
    before = density(state)
    rho = sum(through(matrix, qubits, before) for matrix in array(kraus_operators))
    return {"state": rho, "purity": np.trace(rho @ rho).real}


def entropy(rho):
    from scipy import stats

    return stats.entropy(linalg.eigvalsh(rho).clip(0), base=2)


def two_parts(rng, large):
    sizes = [8, 8] if large else [2, 2] if rng.random() < 0.5 else rng.integers(2, 5, 2)
    return {"state": any_state(rng, np.prod(sizes)), "dimensions": sizes}


@oracle(lambda rng, large: two_parts(rng, large) | {"keep": [rng.integers(2)]})
def partial_trace(state, keep, dimensions):
    rho = np.einsum(["abcb", "babc"][keep[0]], density(state).reshape(dimensions * 2))
    return {"state": rho, "purity": np.trace(rho @ rho).real, "entropy": entropy(rho)}


@oracle(two_parts, floor=1e-7)
def entanglement_measures(state, dimensions):
    rho = density(state)
    tensor = rho.reshape(dimensions * 2)
    first, second = entropy(np.einsum("abcb", tensor)), entropy(np.einsum("babc", tensor))
    norm = linalg.svdvals(tensor.swapaxes(0, 2).reshape(rho.shape)).sum()
    found = {"entropy": first, "mutual_information": first + second - entropy(rho)}
    if dimensions == [2, 2]:
        flip = np.kron(PAULI["Y"], PAULI["Y"])
        roots = np.sqrt(abs(linalg.eigvals(rho @ flip @ rho.conj() @ flip)))
        found["concurrence"] = max(0.0, 2 * roots.max() - roots.sum())
    return found | {"negativity": (norm - 1) / 2, "logarithmic_negativity": np.log2(norm)}


@oracle(
    lambda rng, large: {k: any_state(rng, 64 if large else 3) for k in ("state", "other")}, 1e-6
)
def state_fidelity(state, other):
    a, b = density(state), density(other)
    root = np.sqrt(abs(linalg.eigvals(a @ b))).sum()
    return {"fidelity": root**2, "trace_distance": linalg.svdvals(a - b).sum() / 2}


@oracle(lambda rng, large: {"state": any_state(rng, 2)})
def bloch_vector(state):
    x, y, z = vector = np.array([np.trace(density(state) @ PAULI[axis]).real for axis in "XYZ"])
    polar = np.degrees(np.arccos(z / linalg.norm(vector)))
    return {"vector": vector, "polar_angle": polar, "azimuth": np.degrees(np.arctan2(y, x))}


@oracle(with_operator("generator"), 1e-7)
def quantum_fisher_information(state, generator):
    rho, matrix = density(state), array(generator)
    change = -1j * (matrix @ rho - rho @ matrix)
    pure = array(state).ndim == 1
    derivative = 2 * change if pure else linalg.solve_continuous_lyapunov(rho, 2 * change)
    return {"fisher_information": np.trace(change @ derivative).real}


def any_hamiltonian(rng, large):
    return {"hamiltonian": hermitian(rng, 128 if large else 5) / 20}


@oracle(any_hamiltonian)
def quantum_eigenstates(hamiltonian):
    energies, vectors = linalg.eigh(array(hamiltonian))
    states = (vectors / np.sign(vectors[0])).T[:16]
    return {"energies": energies, "states": states, "gap": energies[1] - energies[0]}


@oracle(lambda rng, large: any_hamiltonian(rng, large) | {"temperature": rng.uniform(300, 3000)})
def thermal_state(hamiltonian, temperature):
    matrix, thermal = array(hamiltonian), constants.k / constants.e * temperature
    weights = linalg.expm(-matrix / thermal)
    total = np.trace(weights).real
    return {
        "state": weights / total,
        "mean_energy": np.trace(weights @ matrix).real / total,
        "free_energy": -thermal * np.log(total),
    }


def evolution(rng, large):
    size = 64 if large else 3
    case = {"hamiltonian": hermitian(rng, size) / 20, "duration": 30, "points": 200 if large else 4}
    if not large and rng.random() < 0.4:
        case["decays"] = [{"jump": gaussian(rng, size, size), "rate": 1e13} for _ in range(2)]
    return case | {"state": any_state(rng, size, False if large else None)}


@oracle(evolution, 1e-8)
def evolve_state(hamiltonian, state, duration, points, decays=()):
    from scipy.integrate import solve_ivp

    matrix, times = array(hamiltonian) / HBAR, np.linspace(0, duration, points)
    if not decays:
        step, states = linalg.expm(-1j * matrix * times[1]), [normalised(state)]
        for _ in times[1:]:
            states.append(transformed(step, states[-1]))
        return {"times": times, "states": np.array(states)}
    jumps = [array(decay["jump"]) * np.sqrt(decay["rate"] * 1e-15) for decay in decays]

    def change(_, flat):
        rho = flat.reshape(matrix.shape)
        total = -1j * (matrix @ rho - rho @ matrix)
        for jump in jumps:
            loss = jump.conj().T @ jump
            total += transformed(jump, rho) - (loss @ rho + rho @ loss) / 2
        return total.ravel()

    start = density(state).ravel()
    path = solve_ivp(change, (0, duration), start, "DOP853", times, rtol=1e-11, atol=1e-12)
    return {"times": times, "states": path.y.T.reshape(points, *matrix.shape)}


def well(rng, large):
    return {
        "potential": f"{rng.uniform(2, 6):.3f}*x^2 + {rng.uniform(1, 3):.3f}*x^4 + sin(3*x)",
        "lower": -3,
        "upper": 3,
        "mass": rng.uniform(0.5, 3),
        "count": 20 if large else 3,
    }


@oracle(well, 1e-7, cases=4)
def solve_schrodinger(potential, lower, upper, mass, count):
    """Colbert and Miller's sinc basis."""
    x, step = np.linspace(lower, upper, 301, retstep=True)
    values = eval(potential.replace("^", "**"), {"x": x, "sin": np.sin})
    apart = np.arange(1, len(x))
    kinetic = linalg.toeplitz(np.r_[np.pi**2 / 3, 2 * (-1.0) ** apart / apart**2])
    matrix = KINETIC / mass / step**2 * kinetic + np.diag(values)
    energies, vectors = linalg.eigh(matrix, subset_by_index=(0, count - 1))
    weights = vectors.T**2
    return {
        "energies": energies,
        "mean_positions": weights @ x,
        "position_uncertainties": np.sqrt(weights @ x**2 - (weights @ x) ** 2),
        "mean_potentials": weights @ values,
    }


def barrier(rng, large):
    layers = [
        {"height": rng.uniform(-1, 3), "width": rng.uniform(0.05, 0.4)}
        for _ in range(40 if large else 3)
    ]
    energies = rng.uniform(0.3, 4, 2000 if large else 4)
    return {"energies": energies, "layers": layers, "exit_potential": rng.uniform(-1, 0.2)}


@oracle(barrier)
def barrier_transmission(energies, layers, exit_potential):
    heights = np.array([0, *(layer["height"] for layer in layers), exit_potential])
    k = np.sqrt((np.array(energies) - heights[:, None]) / KINETIC + 0j)
    onward, back = 1, 0
    for n in range(len(layers), -1, -1):
        total, difference = onward + back, (onward - back) * k[n + 1] / k[n]
        phase = np.exp(1j * k[n] * layers[n - 1]["width"]) if n else 1
        onward, back = (total + difference) / 2 / phase, (total - difference) / 2 * phase
    through = (k[-1] / k[0]).real / abs(onward) ** 2
    return {"transmissions": through, "reflections": abs(back / onward) ** 2}


def box(rng, large):
    lengths = rng.uniform(1, 2, rng.integers(1, 4))
    region = np.sort(rng.random((len(lengths), 2)))
    return {
        "lengths": lengths,
        "quantum_numbers": rng.integers(1, 5, len(lengths)),
        "region": region,
    }


@oracle(box)
def particle_in_box(lengths, quantum_numbers, region):
    from scipy.integrate import quad

    def energy(numbers):
        return KINETIC * ((np.pi * np.array(numbers) / lengths) ** 2).sum(-1)

    def share(n, length, bounds):
        return quad(lambda x: 2 / length * np.sin(n * np.pi * x / length) ** 2, *bounds)[0]

    levels = np.sort(energy(np.indices([6] * len(lengths)).reshape(len(lengths), -1).T + 1))
    probability = np.prod(list(map(share, quantum_numbers, lengths, region)))
    return {"energy": energy(quantum_numbers), "probability": probability, "levels": levels[:6]}


def reduced_mass(masses):
    return np.prod(masses) / sum(masses) * constants.atomic_mass


@oracle(
    lambda rng, large: {"masses": rng.uniform(1, 40, 2), "force_constant": rng.uniform(100, 2000)}
)
def quantum_oscillator(masses, force_constant):
    omega = np.sqrt(force_constant / reduced_mass(masses))
    energy = 1.5 * constants.hbar * omega
    return {
        "line_wavenumber": omega / (200 * np.pi * constants.c),
        "energy": energy / constants.e,
        "turning_point": np.sqrt(2 * energy / force_constant) * 1e9,
    }


@oracle(
    lambda rng, large: {
        "masses": rng.uniform(1, 40, 2),
        "bond_length": rng.uniform(0.1, 0.3),
        "level": rng.integers(9),
    }
)
def rigid_rotor(masses, bond_length, level):
    inertia = reduced_mass(masses) * (bond_length * 1e-9) ** 2
    below, above = (constants.hbar**2 * j * (j + 1) / (2 * inertia) for j in (level, level + 1))
    line = (above - below) / constants.h
    return {"moment_of_inertia": inertia, "energy": below / constants.e, "line_frequency": line}


@oracle(lambda rng, large: {"speed_uncertainty": rng.uniform(1, 1e4), "mass": rng.uniform(1, 2000)})
def heisenberg_uncertainty(speed_uncertainty, mass):
    momentum = mass * constants.m_e * speed_uncertainty
    return {
        "momentum_uncertainty": momentum,
        "position_uncertainty": constants.hbar / 2e-9 / momentum,
    }
