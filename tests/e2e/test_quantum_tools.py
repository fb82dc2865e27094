"""Quantum, atomic, condensed-matter and astronomy tools: chains, exact results and refusals."""

import numpy as np
import pytest
from oracles import array
from oracles.quantum import HBAR, KINETIC
from pytest import approx
from scipy import constants, optimize

pytestmark = pytest.mark.science


def test_a_hamiltonian_leads_to_a_plot_by_reference(tools):
    tools.value("make_hamiltonian", expression="W/2*X", frequencies={"W": "50 MHz"})
    tools.value(
        "make_hamiltonian",
        expression="(D + K)*Z",
        energies={"D": "2 ueV"},
        wavenumbers={"K": 8e-6 * 8065.543937},
    )
    assert tools.value("quantum_eigenstates", hamiltonian="$r2.hamiltonian")["gap"] == approx(2e-5)
    tools.value(
        "evolve_state", hamiltonian="$r1.hamiltonian", state="$r3.ground_state", duration="40 ns"
    )
    values = tools.value("expectation_value", operator="Z", states="$r4.states")["values"]
    assert values == approx(-np.cos(np.linspace(0, 4 * np.pi, 101)), abs=1e-9)
    assert tools.value("plot_xy", x="$r4.times", y="$r5.values", x_label="t", y_label="<Z>")


def test_a_wave_packet_swings_in_a_solved_well(tools):
    quantum = np.sqrt(4 * 5 * KINETIC)
    found = tools.value("solve_schrodinger", potential="5*x^2", lower="-20 Å", upper=2)
    assert found["energies"] == approx(quantum * np.array([0.5, 1.5, 2.5]), rel=1e-7)
    tools.value("evolve_state", hamiltonian="$r1.hamiltonian", state=[1, 1, 0], times=[0, 1, 2])
    values = tools.value("expectation_value", operator="$r1.observable", states="$r2.states")[
        "values"
    ]
    assert values == approx(
        -np.sqrt(KINETIC / quantum) * np.cos(quantum / HBAR * np.arange(3)), abs=1e-8
    )


@pytest.mark.parametrize("orbital", [0, 1, 2])
def test_the_radial_equation_gives_hydrogen(tools, orbital):
    found = tools.value(
        "solve_schrodinger", potential="-ke2/r", lower=0, upper=8, angular_momentum=orbital
    )
    n = np.arange(1, 4) + orbital
    energies = -constants.value("Rydberg constant times hc in eV") / n**2
    assert found["energies"] == approx(energies, rel=1e-6)
    assert found["mean_potentials"] == approx(2 * energies, rel=1e-6)


def test_a_finite_well_keeps_its_digits_across_the_jumps(tools):
    def mismatch(energy):
        return np.sqrt(energy) * np.tan(np.sqrt(energy / KINETIC) * 0.2371) - np.sqrt(2 - energy)

    well = {"potential": "if(abs(x) < 0.2371, 0, 2)", "lower": -3, "upper": 3.1}
    found = tools.value("solve_schrodinger", **well, count=1)
    assert found["energies"] == approx([optimize.brentq(mismatch, 0.01, 1.5)], rel=1e-7)
    assert "level 1" in tools.error("solve_schrodinger", **well, count=3)


def test_a_smooth_barrier_transmits_as_eckart_found(tools):
    found = tools.value(
        "barrier_transmission", energies=0.7, potential="1/cosh((x - 3)/0.25)^2", width=6
    )
    wave = np.sinh(np.pi * np.sqrt(0.7 / KINETIC) * 0.25) ** 2
    barrier = np.cosh(np.pi / 2 * np.sqrt(4 * 0.25**2 / KINETIC - 1)) ** 2
    assert found["transmissions"] == approx([wave / (wave + barrier)], rel=1e-7)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Jx(3/2)*Jy(3/2) - Jy(3/2)*Jx(3/2)", "i Jz(1.5)"),
        ("Jx(1)^2 + Jy(1)^2 + Jz(1)^2", "2 eye(3)"),
        ("Jp(1)*spin(1, 0)*dag(spin(1, 1))", [[2**0.5, 0, 0], [0, 0, 0], [0, 0, 0]]),
        ("adag(4)*a(4) + 1/2", "n(4) + eye(4)/2"),
        ("(x(3) + i p(3))/sqrt(2)", "a(3)"),
        ("a(4)*adag(4)", "n(4) + 1"),
        ("(x(5)^2 + p(5)^2)/2", "n(5) + 1/2"),
        ("x(2)^4", [[3 / 4, 0], [0, 15 / 4]]),
        ("|up><down|", [[0, 1], [0, 0]]),
        ("exp(-0.4i Y/2)", "Ry(0.4)"),
        ("on(CNOT, 2, 1, 0)", "H⊗H * CNOT * kron(H, H)"),
        ("|0><0|⊗I + |1⟩⟨1|⊗Z", "CZ"),
        ("SWAP", "CNOT*on(CX, 2, 1, 0)*CNOT"),
        ("T^2*S†", "I"),
        ("[[0, -i], [i, 0]]*[1, 0]*<0|", "i|1><0|"),
        ("|+i><+i| - |-i><-i|", "Y"),
        ("<0|H|1> + <+|0> - 2^-1", [[2**0.5 - 0.5]]),
        ("dag(coherent(30, 1 + i))*n(30)*coherent(30, 1 + i)", [[2]]),
    ],
)
def test_the_notation_obeys_operator_identities(tools, left, right):
    def matrix(text):
        return array(tools.value("make_operator", expression=text)["operator"])

    assert matrix(left) == approx(
        matrix(right) if isinstance(right, str) else array(right), abs=1e-12
    )


def test_published_and_exact_values(tools):
    hydrogen = {"upper": [2, 1, 0], "lower": [1, 0, 0], "nuclear_mass": "1 m_p"}
    cases = [
        # NIST's Lyman alpha
        ("hydrogenic_transition", hydrogen, "einstein_a", approx(6.2649e8, rel=1e-4)),
        ("hydrogenic_transition", hydrogen, "dipole_element", approx(2**7.5 / 3**5, rel=1e-3)),
        ("entanglement_measures", {"state": "|01> - |10>"}, "concurrence", approx(1)),
        (
            "apply_channel",
            {"state": "|+>", "channel": "depolarizing", "probability": 1},
            "purity",
            approx(0.5),
        ),
        (
            "measure_state",
            {"state": "|00> + |11>", "observable": "ZI", "outcome": -1},
            "state",
            approx([0, 0, 0, 1]),
        ),
        (
            "evolve_state",
            {"hamiltonian": "X", "state": "|0>", "duration": np.pi / 2, "hbar_is_one": True},
            "final_probabilities",
            approx([0, 1]),
        ),
        ("particle_in_box", {"lengths": [1, 1, 1]}, "degeneracies", [1, 3, 3, 3, 1, 6]),
        ("term_symbols", {"configuration": "[Ar] 3d7 4s2"}, "ground_term", "4F9/2"),
        (
            "relativistic_particle",
            {"mass": "1 m_e", "kinetic_energy": "100 kV*e"},
            "wavelength",
            approx(3.7014e-3, rel=1e-4),
        ),
        ("decay_chain", {"half_lives": [5, 5], "time": 5}, "nuclei", approx([0.5, np.log(2) / 2])),
        (
            "decay_chain",
            {"half_lives": [1e17, 1e-4], "time": 1e9},
            "activities",
            approx([np.log(2) / 1e17] * 2, abs=0, rel=1e-7),
        ),
        # Majumdar and Ghosh's two dimer states, and a ferromagnet's multiplet
        (
            "spin_chain",
            {
                "sites": 8,
                "jx": 1,
                "jy": 1,
                "jz": 1,
                "bonds": [[n, (n + d) % 8] for n in range(8) for d in (1, 1, 2)],
            },
            "energies",
            approx([-6, -6]),
        ),
        ("spin_chain", {"sites": 8, "jx": -1, "jy": -1, "jz": -1}, "ground_degeneracy", 9),
        (
            "spin_chain",
            {"sites": 12, "jx": 1, "jy": 1, "jz": 1, "periodic": True, "total_sz": 0},
            "ground_energy",
            approx(-5.387390917),
        ),
        ("hubbard_model", {"sites": 2, "hopping": 1, "repulsion": 3}, "ground_energy", approx(-1)),
        (
            "tight_binding",
            {"sites": 6, "chain_hoppings": [-1], "periodic": True, "electrons": 6},
            "total_energy",
            approx(-8),
        ),
        # Yang's magnetisation
        (
            "ising_monte_carlo",
            {"side": 16, "temperature": 2},
            "magnetization",
            approx((1 - np.sinh(1) ** -4) ** 0.125, abs=0.005),
        ),
        (
            "kepler_orbit",
            {"mass": "1 M_earth", "period": "86164.09 s"},
            "semi_major_axis",
            approx(42164e3 / constants.au, rel=1e-5),
        ),
        (
            "radial_velocity_amplitude",
            {"star_mass": 1, "companion_mass": "1 M_jup", "period": "1 yr"},
            "amplitude",
            approx(28.41, abs=0.01),
        ),
        (
            "target_visibility",
            {"declination": 0, "latitude": 40},
            "time_above_limit",
            approx(23.9345 / 2, abs=1e-3),
        ),
    ]
    for name, arguments, output, expected in cases:
        assert tools.value(name, **arguments)[output] == expected, (name, arguments)


def test_unphysical_input_is_refused_with_its_cause(tools):
    for name, arguments, cause in [
        ("make_operator", {"expression": "X Z"}, "between two operators"),
        ("make_operator", {"expression": "XX + Z"}, "cannot be added"),
        ("make_state", {"expression": "|2>"}, "basis(levels, n)"),
        ("make_state", {"expression": "coherent(5, 3)"}, "levels hold only"),
        ("bloch_vector", {"state": [[1, 2], [2, 1]]}, "negative eigenvalue"),
        ("quantum_eigenstates", {"hamiltonian": "|0><1|"}, "not Hermitian"),
        ("apply_channel", {"state": "|0>", "kraus_operators": ["X/2"]}, "incomplete"),
        ("solve_schrodinger", {"potential": "x^2", "lower": -0.5, "upper": 0.5}, "widen the range"),
        (
            "solve_schrodinger",
            {"potential": "-1/r^2", "lower": 0, "upper": 5, "angular_momentum": 0},
            "do not converge",
        ),
        ("hubbard_model", {"sites": 12, "hopping": 1, "repulsion": 4}, "limit is 65536"),
        ("relativistic_particle", {"mass": 1, "speed": "1.1 c"}, "not below that of light"),
        ("kepler_orbit", {"mass": 1, "periapsis": 2, "apoapsis": 1}, "no ellipse"),
    ]:
        assert cause in tools.error(name, **arguments)


def test_random_notation_is_evaluated_or_refused(tools):
    rng = np.random.default_rng(0)
    pieces = ["|0>", "<1|", "XY", "on(", "exp(", "Jx(", "basis(", *"H2i()[],+-*/^⊗†"]
    for _ in range(300):
        result = tools.call(
            "make_operator", expression=" ".join(rng.choice(pieces, rng.integers(1, 7)))
        )
        assert not result["isError"] or result["content"][0]["text"].startswith(
            "make_operator failed"
        )
