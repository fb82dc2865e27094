"""Optical and mass spectra of molecules, and their partition functions."""

import functools
import itertools
from pathlib import Path

import numpy as np
from scipy import constants as c

from oracles import oracle
from oracles.chemistry import parsed
from oracles.sampling import drawn, pick, solved

WAVENUMBER = c.h * c.c * 100
BEER = {
    "absorbance": (0.1, 2),
    "molar_absorptivity": (100, 1e4),
    "concentration": (1e-5, 1e-3),
    "path_length": (0.1, 5),
}


def commonest(symbol):
    from rdkit.Chem import GetPeriodicTable

    return GetPeriodicTable().GetMostCommonIsotopeMass(symbol)


@functools.cache
def abundances(symbol):
    """Orrery's own, by mass number: the libraries' are older. Another test checks the table."""
    lines = (Path(__file__).parents[3] / "data/isotopes.txt").read_text().splitlines()
    rows = [line.split("|") for line in lines if line.startswith(f"{symbol}|")]
    return {int(row[1]): float(row[3]) / 100 for row in rows if row[3]}


@oracle(drawn(list(BEER), **BEER))
def beer_lambert(absorbance=None, molar_absorptivity=None, concentration=None, path_length=None):
    def residual(absorbance, molar_absorptivity, concentration, path_length):
        return absorbance - molar_absorptivity * concentration * path_length

    given = {"absorbance": absorbance, "concentration": concentration, "path_length": path_length}
    return solved(residual, 0, 1e9, molar_absorptivity=molar_absorptivity, **given)


def a_diatomic(rng, large):
    atoms = pick(rng, [["H", "Cl"], ["C", "O"], ["I", "I"], ["Li", "F"]])
    return drawn(bond_length=(90, 270), force_constant=(150, 1900))(rng, large) | {"atoms": atoms}


@oracle(a_diatomic, rel=1e-6)
def diatomic_spectrum(atoms, bond_length, force_constant):
    first, second = (commonest(atom) * c.atomic_mass for atom in atoms)
    reduced = first * second / (first + second)
    inertia = reduced * (bond_length * c.pico) ** 2
    return {
        "moment_of_inertia": inertia,
        "rotational_constant": c.h / (8 * np.pi**2 * c.c * inertia) / 100,
        "wavenumber": np.sqrt(force_constant / reduced) / (2 * np.pi * c.c) / 100,
    }


def a_polyatomic_gas(rng, large):
    return drawn(temperature=(200, 1500), molar_mass=(16, 200))(rng, large) | {
        "rotational_constants": rng.uniform(0.1, 10, 3),
        "symmetry_number": rng.integers(1, 7),
        "wavenumbers": rng.uniform(200, 3500, 100 if large else 3),
    }


@oracle(a_polyatomic_gas, rel=1e-5)
def molecular_partition_function(
    temperature, molar_mass, rotational_constants, symmetry_number, wavenumbers
):
    """By summing the vibrational levels, and differentiating the Gibbs energy."""

    def gibbs(kelvin):
        thermal = c.k * kelvin
        moving = (
            (2 * np.pi * molar_mass * c.atomic_mass * thermal / c.h**2) ** 1.5 * thermal / c.bar
        )
        turning = np.sqrt(np.pi * np.prod(thermal / WAVENUMBER / np.array(rotational_constants)))
        shaking = np.exp(-np.outer(wavenumbers, range(200)) * WAVENUMBER / thermal).sum(axis=1)
        return -c.R * kelvin * (np.log(moving * turning / symmetry_number) + np.log(shaking).sum())

    below, at, above = (gibbs(temperature + step) for step in (-0.1, 0, 0.1))
    return {
        "gibbs_energy": at / 1000,
        "entropy": (below - above) / 0.2,
        "heat_capacity": -temperature * (below - 2 * at + above) / 0.01 - c.R,
    }


def an_analyte(rng, large):
    small = ["C6H4BrCl", "C8H10N4O2", "SnCl4", "C10H10Fe", "B10H14", "C12H10S2"]
    return {"formula": "C2934H4615N781O897S39" if large else pick(rng, small)}


@oracle(an_analyte, rel=1e-6)
def isotope_pattern(formula):
    """By the Fourier transform of the abundances."""
    atoms, transform, exact = parsed(formula), 1, 0
    for element, count in atoms.items():
        natural, shares = abundances(element.symbol), np.zeros(512)
        shares[np.array(list(natural)) - min(natural)] = list(natural.values())
        transform = transform * np.fft.rfft(shares) ** int(count)
        exact += count * commonest(element.symbol)
    peaks = np.fft.irfft(transform)
    peaks *= 100 / peaks.max()
    return {"monoisotopic_mz": exact, "intensities": peaks[peaks >= 0.01]}


def cluster(chlorine, bromine):
    from scipy.stats import binom

    heavy = (binom.pmf(range(5), chlorine, 0.242), binom.pmf(range(5), bromine, 0.4935))
    peaks = np.convolve(*heavy)[:5]
    return peaks / peaks.max()


def a_noisy_cluster(rng, large):
    return {"intensities": cluster(*rng.integers(0, 3, 2)) * rng.uniform(98, 102, 5)}


@oracle(a_noisy_cluster)
def halogen_count_from_cluster(intensities):
    observed = np.array(intensities) / max(intensities)
    pairs = itertools.product(range(5), repeat=2)
    chlorine, bromine = min(pairs, key=lambda pair: np.linalg.norm(cluster(*pair) - observed))
    return {"chlorine": chlorine, "bromine": bromine}


@oracle(lambda rng, large: {"mz": rng.integers(300, 500) + 0.13, "tolerance_ppm": 20})
def formula_from_mass(mz, tolerance_ppm):
    carbon, nitrogen, oxygen, sulfur = np.ogrid[:101, :11, :21, :3]
    heavy = 12 * carbon + commonest("N") * nitrogen + commonest("O") * oxygen
    left = mz - heavy - commonest("S") * sulfur
    hydrogen = np.round(left / commonest("H"))
    errors = (left - hydrogen * commonest("H")) / mz * 1e6
    rings = carbon + 1 + (nitrogen - hydrogen) / 2
    fits = (abs(errors) <= tolerance_ppm) & (hydrogen >= 0) & (rings >= 0) & (rings % 1 == 0)
    return {"count": int(fits.sum())}


def two_spectra(rng, large):
    reference = np.arange(2000 if large else 12) + 30.0
    observed = reference + rng.normal(0, 0.02, len(reference))
    return {"observed": observed, "reference": reference, "tolerance": 0.02}


@oracle(two_spectra)
def match_peak_lists(observed, reference, tolerance):
    from scipy.spatial import KDTree

    gaps, _ = KDTree(np.c_[reference]).query(np.c_[observed])
    found = gaps <= tolerance
    return {
        "cosine_similarity": found.sum() / np.sqrt(len(observed) * len(reference)),
        "unmatched": np.array(observed)[~found],
    }
