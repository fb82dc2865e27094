"""Molecules on RDKit, their symmetry on pymatgen, and GFN2-xTB on tblite's C interface."""

import ctypes
import functools
import importlib
import sys
from collections import Counter

import numpy as np
from scipy import constants as c

from oracles import oracle
from oracles.chemistry import weight
from oracles.sampling import pick

SMALL = ["CCO", "CC(=O)N", "C=CC#N", "CS(C)=O", "FC(Cl)Br", "c1ccoc1"]
DRUGS = [
    "CC(=O)Oc1ccccc1C(=O)O",
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "CN1CCC[C@H]1c1cccnc1",
    "CC(C)Cc1ccc(cc1)C(C)C(=O)O",
    "CC(=O)Nc1ccc(O)cc1",
]
CHOLESTEROL = "CC(C)CCC[C@@H](C)[C@H]1CC[C@H]2[C@@H]3CC=C4C[C@@H](O)CC[C@]4(C)[C@H]3CC[C@]12C"
BOHR = c.value("Bohr radius") / c.angstrom


def graph(smiles, hydrogens=False):
    from rdkit import Chem

    mol = Chem.MolFromSmiles(smiles)
    return Chem.AddHs(mol) if hydrogens else mol


def a_molecule(rng, large):
    return {"molecule": CHOLESTEROL if large else pick(rng, SMALL + DRUGS)}


def described(mol, smiles):
    symbols = [atom.GetSymbol() for atom in mol.GetAtoms()]
    return {"symbols": symbols, "coordinates": mol.GetConformer().GetPositions(), "smiles": smiles}


def placed(geometry):
    from rdkit import Chem

    mol = graph(geometry["smiles"], True)
    conformer = Chem.Conformer(mol.GetNumAtoms())
    conformer.SetPositions(np.array(geometry["coordinates"]))
    mol.AddConformer(conformer)
    return mol


def embedded(smiles, count=1):
    from rdkit.Chem import rdDistGeom

    mol, parameters = graph(smiles, True), rdDistGeom.ETKDGv3()
    parameters.randomSeed = 42
    rdDistGeom.EmbedMultipleConfs(mol, count, parameters)
    return mol


def a_geometry(rng, large):
    smiles = CHOLESTEROL if large else pick(rng, SMALL)
    return {"geometry": described(embedded(smiles), smiles)}


@oracle(lambda rng, large: {"smiles": a_molecule(rng, large)["molecule"]}, shared_library=True)
def parse_smiles(smiles):
    from rdkit import Chem
    from rdkit.Chem.rdMolDescriptors import CalcMolFormula

    mol = graph(smiles)
    return {"canonical_smiles": Chem.MolToSmiles(mol), "formula": CalcMolFormula(mol)}


@oracle(a_molecule, rel=2e-4, shared_library=True)
def molecular_descriptors(molecule):
    from rdkit.Chem import Descriptors

    names = {
        "molar_mass": "MolWt",
        "exact_mass": "ExactMolWt",
        "logp": "MolLogP",
        "molar_refractivity": "MolMR",
        "tpsa": "TPSA",
        "h_bond_donors": "NumHDonors",
        "h_bond_acceptors": "NumHAcceptors",
        "rotatable_bonds": "NumRotatableBonds",
        "rings": "RingCount",
        "aromatic_rings": "NumAromaticRings",
        "stereocenters": "NumAtomStereoCenters",
        "fraction_sp3": "FractionCSP3",
    }
    mol = graph(molecule)
    return {ours: getattr(Descriptors, theirs)(mol) for ours, theirs in names.items()}


@oracle(lambda rng, large: a_molecule(rng, large) | {"smarts": "[#6]~[#7,#8]"}, shared_library=True)
def substructure_match(molecule, smarts):
    from rdkit import Chem

    return {"matches": graph(molecule).GetSubstructMatches(Chem.MolFromSmarts(smarts))}


@oracle(a_molecule, shared_library=True)
def count_bonds(molecule):
    def name(bond):
        ends = (bond.GetBeginAtom().GetSymbol(), bond.GetEndAtom().GetSymbol())
        mark = {1: "-", 1.5: ":", 2: "=", 3: "#"}[bond.GetBondTypeAsDouble()]
        return mark.join(sorted(ends, key=lambda symbol: "~" if symbol == "H" else symbol))

    return {"bonds": Counter(map(name, graph(molecule, True).GetBonds()))}


@oracle(a_molecule, rel=1e-8)
def fragment_masses(molecule):
    from rdkit import Chem
    from rdkit.Chem.Descriptors import ExactMolWt

    mol = graph(molecule)
    masses = {round(ExactMolWt(mol), 8)}
    for ends in mol.GetSubstructMatches(Chem.MolFromSmarts("*-!@*")):
        cut = Chem.FragmentOnBonds(mol, [mol.GetBondBetweenAtoms(*ends).GetIdx()])
        masses |= {round(ExactMolWt(part), 8) for part in Chem.GetMolFrags(cut, asMols=True)}
    return {"mz": np.array(sorted(masses)) - c.value("electron mass in u")}


@oracle(a_molecule, shared_library=True)
def molecular_fingerprint(molecule):
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    bits = GetMorganGenerator(radius=2).GetFingerprint(graph(molecule)).GetOnBits()
    return {"fingerprint": {"bits": list(bits)}}


def two_fingerprints(rng, large):
    def one():
        return {"method": "random", "bits": np.flatnonzero(rng.random(2048) < 0.05)}

    return {"first": one(), "second": one()}


@oracle(two_fingerprints)
def fingerprint_similarity(first, second):
    from scipy.spatial.distance import dice, jaccard

    vectors = [np.isin(range(2048), each["bits"]) for each in (first, second)]
    return {"tanimoto": 1 - jaccard(*vectors), "dice": 1 - dice(*vectors)}


@oracle(a_molecule, cases=3, shared_library=True)
def embed_conformer(molecule):
    return {"conformer": described(embedded(molecule), molecule)}


@oracle(
    lambda rng, large: {"conformer": a_geometry(rng, large)["geometry"]},
    floor=1e-4,
    shared_library=True,
)
def optimize_conformer(conformer):
    from rdkit.Chem.rdForceFieldHelpers import MMFFOptimizeMoleculeConfs

    return {"energy": MMFFOptimizeMoleculeConfs(placed(conformer), maxIters=5000)[0][1]}


@oracle(
    lambda rng, large: {"molecule": pick(rng, DRUGS if large else SMALL), "count": 5},
    floor=1e-4,
    cases=4,
    shared_library=True,
)
def search_conformers(molecule, count):
    from rdkit.Chem.rdForceFieldHelpers import MMFFOptimizeMoleculeConfs

    results = MMFFOptimizeMoleculeConfs(embedded(molecule, count), maxIters=5000)
    return {"energy": min(energy for _, energy in results)}


@oracle(a_molecule, cases=1, shared_library=True)
def draw_molecule(molecule):
    from rdkit.Chem.Draw import rdMolDraw2D

    drawer = rdMolDraw2D.MolDraw2DCairo(800, 600)
    rdMolDraw2D.PrepareAndDrawMolecule(drawer, graph(molecule))
    assert drawer.GetDrawingText().startswith(b"\x89PNG")
    return {"path": "molecule.png"}


@oracle(a_molecule, cases=1, shared_library=True)
def synthetic_accessibility(molecule):
    sys.path.append(f"{sys.prefix}/share/RDKit/Contrib/SA_Score")
    return {"score": importlib.import_module("sascorer").calculateScore(graph(molecule))}


def an_xyz_file(rng, large):
    from rdkit import Chem

    return {"xyz": Chem.MolToXYZBlock(placed(a_geometry(rng, large)["geometry"]))}


@oracle(an_xyz_file, cases=3)
def parse_xyz(xyz):
    from pymatgen.core import Molecule

    return {"geometry": {"coordinates": Molecule.from_str(xyz, "xyz").cart_coords}}


@oracle(
    lambda rng, large: a_geometry(rng, large) | {"atoms": rng.permutation(5)[: rng.integers(2, 5)]}
)
def measure_geometry(geometry, atoms):
    from pymatgen.core import Molecule

    molecule = Molecule(geometry["symbols"], geometry["coordinates"])
    name = ["distance", "angle", "dihedral"][len(atoms) - 2]
    return {name: float(getattr(molecule, f"get_{name}")(*atoms))}


@oracle(a_geometry, rel=1e-3, floor=1e-6)
def shape_descriptors(geometry):
    from rdkit.Chem.Descriptors3D import CalcMolDescriptors3D

    found = CalcMolDescriptors3D(placed(geometry))
    return {
        "principal_moments": [found[f"PMI{axis}"] for axis in (1, 2, 3)],
        "radius_of_gyration": found["RadiusOfGyration"],
        "npr1": found["NPR1"],
        "npr2": found["NPR2"],
        "asphericity": found["Asphericity"],
        "eccentricity": found["Eccentricity"],
        "spherocity": found["SpherocityIndex"],
    }


def orbit_of(group, rng):
    """The images of three atoms under a group that SciPy names, turned and shifted at random."""
    from scipy.spatial.distance import pdist
    from scipy.spatial.transform import Rotation

    rotations, improper = group
    turns = Rotation.create_group(rotations).as_matrix()
    if improper is not None:
        turns = np.concatenate([turns, turns @ improper])
    while True:
        points = np.concatenate([turns @ rng.normal(0, 4, 3) for _ in range(3)])
        if pdist(points).min() > 1:
            break
    symbols = np.repeat(["C", "N", "O"], len(turns))
    return {"symbols": symbols, "coordinates": Rotation.random(rng=rng).apply(points) + 2}


INVERSION, FLAT, UPRIGHT = -np.eye(3), np.diag([1, 1, -1]), np.diag([1, -1, 1])
DIAGONAL = np.eye(3)[[1, 0, 2]]
GROUPS = {
    "Ci": ("C1", INVERSION),
    "Cs": ("C1", FLAT),
    "C3": ("C3", None),
    "C2v": ("C2", UPRIGHT),
    "C5v": ("C5", UPRIGHT),
    "C2h": ("C2", FLAT),
    "C3h": ("C3", FLAT),
    "S6": ("C3", INVERSION),
    "S4": ("C2", np.array([[0, -1, 0], [1, 0, 0], [0, 0, -1]])),
    "D3": ("D3", None),
    "D2h": ("D2", FLAT),
    "D6h": ("D6", FLAT),
    "D2d": ("D2", DIAGONAL),
    "D3d": ("D3", INVERSION),
    "T": ("T", None),
    "Td": ("T", DIAGONAL),
    "Th": ("T", INVERSION),
    "O": ("O", None),
    "Oh": ("O", INVERSION),
    "I": ("I", None),
}


def a_symmetric_geometry(rng, large):
    return {"geometry": orbit_of(GROUPS["D6h" if large else pick(rng, list(GROUPS)[:14])], rng)}


@oracle(a_symmetric_geometry, cases=12)
def point_group(geometry):
    from pymatgen.core import Molecule
    from pymatgen.symmetry.analyzer import PointGroupAnalyzer

    molecule = Molecule(geometry["symbols"], geometry["coordinates"])
    return {"point_group": PointGroupAnalyzer(molecule, 0.05, 1e-6).sch_symbol}


@functools.cache
def tblite():
    return ctypes.CDLL(f"{sys.prefix}/lib/libtblite.so")


def gfn2(symbols):
    """The energy and gradient of a neutral singlet, as a function of its positions in bohr."""
    from rdkit.Chem import GetPeriodicTable

    def call(name, *arguments):
        function = getattr(tblite(), f"tblite_{name}")
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*(getattr(each, "ctypes", each) for each in arguments)))

    numbers = np.array([GetPeriodicTable().GetAtomicNumber(s) for s in symbols], np.int32)
    error, context, result = call("new_error"), call("new_context"), call("new_result")
    line = np.arange(3.0 * len(numbers))
    structure = call("new_structure", error, len(numbers), numbers, line, None, None, None, None)
    calculator = call("new_gfn2_calculator", context, structure, None)
    call("set_context_verbosity", context, 0)
    call("set_calculator_accuracy", context, calculator, ctypes.c_double(0.1))

    def surface(positions):
        energy, gradient = np.zeros(1), np.zeros(positions.size)
        call("update_structure_geometry", error, structure, positions, None)
        call("get_singlepoint", context, structure, calculator, result)
        call("get_result_energy", error, result, energy)
        call("get_result_gradient", error, result, gradient)
        return energy[0], gradient

    return surface


@oracle(a_geometry, floor=1e-7, cases=3, shared_library=True)
def xtb_energy(geometry):
    return {"energy": gfn2(geometry["symbols"])(np.ravel(geometry["coordinates"]) / BOHR)[0]}


def a_rigid_geometry(rng, large):
    smiles = "c1ccoc1" if large else pick(rng, ["N", "C=O", "FC(Cl)Br", "OC=O"])
    return {"geometry": described(embedded(smiles), smiles)}


def relaxed(geometry):
    from scipy.optimize import minimize

    start = np.ravel(geometry["coordinates"]) / BOHR
    return minimize(gfn2(geometry["symbols"]), start, jac=True, options={"gtol": 1e-4})


@oracle(a_rigid_geometry, floor=1e-6, cases=3, shared_library=True)
def xtb_optimize(geometry):
    return {"energy": relaxed(geometry).fun}


def a_minimum(rng, large):
    geometry = a_rigid_geometry(rng, large)["geometry"]
    return {"geometry": geometry | {"coordinates": relaxed(geometry).x.reshape(-1, 3) * BOHR}}


@oracle(a_minimum, rel=1e-3, cases=3, shared_library=True)
def xtb_frequencies(geometry):
    """From the whole Cartesian Hessian, less its six lowest modes."""
    surface, start = gfn2(geometry["symbols"]), np.ravel(geometry["coordinates"]) / BOHR
    steps = 0.005 * np.eye(start.size)
    hessian = np.array([surface(start + s)[1] - surface(start - s)[1] for s in steps]) / 0.01
    masses = [weight(symbol) for symbol in geometry["symbols"]]
    roots = np.repeat(masses, 3) ** 0.5 / c.value("electron mass in u") ** 0.5
    hartrees = np.linalg.eigvalsh(hessian / np.outer(roots, roots))[6:] ** 0.5
    return {"wavenumbers": hartrees * c.value("hartree-inverse meter relationship") / 100}
