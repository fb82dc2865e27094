import ctypes
import sys
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from scipy import constants, optimize

from oracles import assert_close, oracle

COPPER = 1.540593
KEYS = ["a", "b", "c", "alpha", "beta", "gamma"]
PROTOTYPES = {
    "fcc": ("Fm-3m", [[0, 0, 0]]),
    "bcc": ("Im-3m", [[0, 0, 0]]),
    "hcp": ("P6_3/mmc", [[1 / 3, 2 / 3, 1 / 4]]),
    "diamond": ("Fd-3m", [[0, 0, 0]]),
    "rock_salt": ("Fm-3m", [[0, 0, 0], [0.5, 0, 0]]),
    "wurtzite": ("P6_3mc", [[1 / 3, 2 / 3, 0], [1 / 3, 2 / 3, 3 / 8]]),
    "fluorite": ("Fm-3m", [[0, 0, 0], [0.25, 0.25, 0.25]]),
    "perovskite": ("Pm-3m", [[0, 0, 0], [0.5, 0.5, 0.5], [0, 0.5, 0.5]]),
}


def lattice_of(cell):
    from pymatgen.core import Lattice

    return Lattice.from_parameters(*(cell.get(k, cell["a"] if len(k) == 1 else 90) for k in KEYS))


def structure_of(crystal):
    from pymatgen.core import Structure

    sites = crystal["sites"]
    places = [site["position"] for site in sites]
    return Structure(lattice_of(crystal["cell"]), [site["element"] for site in sites], places)


def contents(structure):
    return {
        "atoms_per_cell": {k: float(v) for k, v in structure.composition.as_dict().items()},
        "volume": float(structure.volume),
        "density": float(structure.density),
    }


def any_cell(rng):
    return dict(zip(KEYS, [*rng.uniform(3, 9, 3), *rng.uniform(75, 110, 3)], strict=True))


def a_group(rng, large):
    a, b, c = rng.uniform(7, 10, 3) * (2 if large else 1)
    group, cell = [
        ("P2_1/c", {"a": a, "b": b, "c": c, "beta": 103}),
        ("Pnma", {"a": a, "b": b, "c": c}),
        ("R-3m", {"a": a, "c": 2 * c, "gamma": 120}),
        ("I4/mcm", {"a": a, "c": c}),
        ("Fm-3m", {"a": 3 * a}),
    ][4 if large else rng.integers(4)]
    general = np.array([0.07, 0.21, 0.16]) + rng.uniform(-0.01, 0.01, 3)
    sites = [{"element": "Sr", "position": [0, 0, 0]}, {"element": "O", "position": general}]
    return {"space_group": group.replace("_", ""), "cell": cell, "sites": sites}


def from_group(space_group, cell, sites):
    from pymatgen.core import Structure

    elements, places = zip(*((site["element"], site["position"]) for site in sites), strict=True)
    symbol = space_group.replace("P21", "P2_1")
    return Structure.from_spacegroup(symbol, lattice_of(cell), elements, places)


def a_crystal(rng, large):
    structure = from_group(**a_group(rng, large))
    return {
        "crystal": {
            "cell": dict(zip(KEYS, structure.lattice.parameters, strict=True)),
            "sites": [{"element": s.specie.symbol, "position": s.frac_coords} for s in structure],
        }
    }


@oracle(a_group, rel=2e-4, cases=5)
def build_crystal(space_group, cell, sites):
    return contents(from_group(space_group, cell, sites))


def a_prototype(rng, large):
    name = str(rng.choice(list(PROTOTYPES)))
    elements = ["Ba", "Ti", "O"][: len(PROTOTYPES[name][1])]
    return {"prototype": name, "elements": elements, "a": rng.uniform(3, 6)}


@oracle(a_prototype, rel=2e-4)
def crystal_from_prototype(prototype, elements, a):
    group, places = PROTOTYPES[prototype]
    cell = {"a": a} | ({"c": a * np.sqrt(8 / 3), "gamma": 120} if "6" in group else {})
    sites = [{"element": e, "position": p} for e, p in zip(elements, places, strict=True)]
    return contents(from_group(group, cell, sites))


def a_cif(rng, large):
    from pymatgen.io.cif import CifWriter

    with warnings.catch_warnings(action="ignore"):
        return {"cif": str(CifWriter(from_group(**a_group(rng, large)), symprec=0.01))}


@oracle(a_cif, rel=2e-4, cases=3)
def read_crystal(cif):
    from pymatgen.core import Structure

    with warnings.catch_warnings(action="ignore"):
        return contents(Structure.from_str(cif, fmt="cif"))


@oracle(a_crystal, cases=4, shared_library=True)
def find_space_group(crystal):
    import spglib

    structure = structure_of(crystal)
    cell = structure.lattice.matrix, structure.frac_coords, structure.atomic_numbers
    with warnings.catch_warnings(action="ignore"):
        found = spglib.get_symmetry_dataset(cell, 0.01)
    return {"number": found.number, "point_group": found.pointgroup}


@oracle(lambda rng, _: {"space_group": str(rng.integers(1, 231))})
def space_group_info(space_group):
    from pymatgen.symmetry.groups import SpaceGroup

    group = SpaceGroup.from_int_number(int(space_group))
    inverts = any(np.allclose(op.rotation_matrix, -np.eye(3)) for op in group.symmetry_ops)
    return {
        "crystal_system": group.crystal_system,
        "operations": group.order,
        "centrosymmetric": inverts,
    }


@oracle(lambda rng, large: a_crystal(rng, False) | {"cutoff": 8 if large else 4.5}, cases=4)
def crystal_neighbours(crystal, cutoff):
    structure = structure_of(crystal)
    near = structure.get_neighbors(structure[0], cutoff)
    return {"distances": np.sort([neighbour.nn_distance for neighbour in near])}


@oracle(lambda rng, large: a_crystal(rng, large) | {"max_two_theta": 50}, rel=1e-6, cases=4)
def simulate_powder_pattern(crystal, max_two_theta):
    import gemmi

    structure = structure_of(crystal)
    reach = 2 * np.sin(np.radians(max_two_theta / 2)) / COPPER
    reciprocal = structure.lattice.reciprocal_lattice_crystallographic
    hkl, g, *_ = reciprocal.get_points_in_sphere([[0, 0, 0]], [0, 0, 0], reach, zip_results=False)
    hkl, g = hkl[g > 0], g[g > 0]
    factor = 0
    for element in structure.symbol_set:
        coefficients = gemmi.Element(element).it92
        form = np.exp(-np.outer(g * g / 4, coefficients.b)) @ coefficients.a + coefficients.c
        places = structure.frac_coords[list(structure.indices_from_symbol(element))]
        factor = factor + form * np.exp(2j * np.pi * hkl @ places.T).sum(axis=1)
    _, first, peak = np.unique(g.round(8), return_index=True, return_inverse=True)
    theta = np.arcsin(COPPER * g[first] / 2)
    intensity = np.bincount(peak, abs(factor) ** 2) * (1 + np.cos(2 * theta) ** 2)
    intensity /= np.sin(theta) ** 2 * np.cos(theta)
    intensity *= 100 / intensity.max()
    seen = intensity >= 0.1
    return {"two_theta": np.degrees(2 * theta[seen]), "intensity": intensity[seen]}


@oracle(lambda rng, _: {"cell": any_cell(rng)})
def lattice_metrics(cell):
    return {"volume": float(lattice_of(cell).volume), "lattice_system": "triclinic"}


@oracle(lambda rng, _: {"cell": any_cell(rng), "hkl": [1, *rng.integers(-3, 4, 2).tolist()]})
def d_spacing(cell, hkl):
    return {"spacing": float(lattice_of(cell).d_hkl(hkl))}


@oracle(lambda rng, _: {"density": rng.uniform(1, 9), "formula_units": 4, "cell": any_cell(rng)})
def unit_cell_density(density, formula_units, cell):
    grams = density * lattice_of(cell).volume * 1e-24
    return {"molar_mass": grams * constants.N_A / formula_units}


@oracle(lambda rng, _: {"spacing": rng.uniform(2, 5), "wavelength": 1.54, "order": 2})
def bragg_law(spacing, wavelength, order):
    return {"two_theta": np.degrees(2 * np.arcsin(order * wavelength / 2 / spacing))}


@oracle(lambda rng, _: {"two_theta": rng.uniform(10, 120), "fwhm": rng.uniform(0.1, 1)})
def scherrer_size(two_theta, fwhm):
    return {"size": 0.09 * COPPER / np.radians(fwhm) / np.cos(np.radians(two_theta / 2))}


@oracle(lambda rng, _: {"two_theta": [30, 45, 60, 80], "fwhm": np.sort(rng.uniform(0.3, 0.5, 4))})
def williamson_hall(two_theta, fwhm):
    theta = np.radians(two_theta) / 2
    strain, intercept = np.polyfit(4 * np.sin(theta), np.radians(fwhm) * np.cos(theta), 1)
    return {"size": 0.09 * COPPER / intercept, "strain": strain}


def angles_of(cell, hkl):
    g = np.linalg.norm(hkl @ lattice_of(cell).inv_matrix.T, axis=1)
    return np.degrees(2 * np.arcsin(COPPER * g / 2))


def indexed_peaks(rng, large):
    hkl = np.array([[1, 1, 0], [1, 0, 1], [2, 0, 0], [0, 2, 1], [2, 1, 1], [1, 1, 3], [3, 1, 2]])
    angles = angles_of(dict(zip("abc", rng.uniform(4, 6, 3), strict=True)), hkl)
    return {"two_theta": angles + rng.normal(0, 0.01, 7), "hkl": hkl, "system": "orthorhombic"}


def same_refinement(found, expected, _):
    assert_close([found[edge] for edge in "abc"], expected["edges"], 1e-6)
    assert_close(found["errors"], expected["errors"], 1e-2)


@oracle(indexed_peaks, check=same_refinement)
def refine_lattice(two_theta, hkl, system):
    def model(_, *edges):
        return np.degrees(2 * np.arcsin(COPPER * np.linalg.norm(np.divide(hkl, edges), axis=1) / 2))

    edges, covariance = optimize.curve_fit(model, None, two_theta, [5, 5, 5])
    return {"edges": edges, "errors": np.sqrt(np.diag(covariance))}


def cubic_sums(centring):
    hkl = np.indices((9, 9, 9)).reshape(3, -1).T[1:]
    allowed = {"P": hkl[:, 0] >= 0, "I": hkl.sum(1) % 2 == 0, "F": np.ptp(hkl % 2, axis=1) == 0}
    return np.unique((hkl[allowed[centring]] ** 2).sum(1))


def cubic_peaks(rng, large):
    sums = cubic_sums(rng.choice(list("PIF")))[:8]
    angles = np.degrees(2 * np.arcsin(COPPER * np.sqrt(sums) / 2 / rng.uniform(4, 8)))
    return {"two_theta": angles + rng.normal(0, 0.01, 8), "system": "cubic"}


@oracle(cubic_peaks, rel=1e-3)
def index_powder_pattern(two_theta, system):
    sines = np.sin(np.radians(two_theta) / 2)
    edges = {c: COPPER * np.sqrt(cubic_sums(c)[: len(sines)]) / 2 / sines for c in "PIF"}
    centring = min(edges, key=lambda c: edges[c].std())
    return {"centring": centring, "a": edges[centring][-1]}


@cache
def xraylib():
    library = ctypes.CDLL(Path(sys.prefix) / "lib/libxrl.so")
    for name in ("LineEnergy", "EdgeEnergy", "CS_Total"):
        getattr(library, name).restype = ctypes.c_double
    return library


def number_of(element):
    return xraylib().SymbolToAtomicNumber(element.encode(), None)


def an_element(rng, large):
    return {"element": str(rng.choice(["Ti", "Fe", "Cu", "Zn"]))}


@oracle(an_element, cases=2, shared_library=True)
def xray_lines(element):
    k, l3 = (xraylib().EdgeEnergy(number_of(element), shell, None) for shell in (0, 3))
    return {"edges": {"K": k, "L3": l3}}


@oracle(an_element, cases=2, shared_library=True)
def xps_lines(element):
    l2, l3 = (1e3 * xraylib().EdgeEnergy(number_of(element), shell, None) for shell in (2, 3))
    return {"kinetic_energies": {"2p3/2": 1486.6 - l3}, "splittings": {"2p": l2 - l3}}


@oracle(lambda rng, _: {"binding_energy": rng.uniform(300, 900)}, cases=3, shared_library=True)
def identify_xps_peak(binding_energy):
    levels = [1e3 * xraylib().EdgeEnergy(z, s, None) for z in range(1, 99) for s in range(21)]
    near = [level for level in levels if abs(level - binding_energy) <= 6]
    return {"binding_energies": sorted(near, key=lambda level: abs(level - binding_energy))}


def an_absorber(rng, large):
    return {"material": "Fe2O3", "energy": rng.uniform(2, 100), "density": 5.2, "thickness": 10}


@oracle(an_absorber, rel=1e-3, cases=3, shared_library=True)
def xray_attenuation(material, energy, density, thickness):
    from pymatgen.core import Composition

    parts = Composition(material)
    per_mass = sum(
        parts.get_wt_fraction(e) * xraylib().CS_Total(e.Z, ctypes.c_double(energy), None)
        for e in parts
    )
    return {"mass_coefficient": per_mass, "attenuation_length": 1e4 / (per_mass * density)}
