"""The tool dft_energy, which data/python-tools.json declares."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from pyscf import dft, gto, scf
from pyscf.data.nist import HARTREE2EV
from pyscf.lib.exceptions import BasisNotFoundError

from orrery import ToolError

MAX_BASIS_FUNCTIONS = 150
MAX_CYCLES = 100
KRYPTON, RADON = 36, 86
# PySCF would evaluate an expression or open a file that it found in place of a symbol.
NUMBERS = {symbol: z for z, symbol in enumerate(gto.ELEMENTS[: RADON + 1]) if z} | {"D": 1}
GROUND_STATES = json.loads(Path(__file__).with_name("ground-states.json").read_text())


def _atoms(geometry: dict[str, Any]) -> list[tuple[int, list[float]]]:
    symbols, points = geometry["symbols"], geometry["coordinates"]
    if not 0 < len(symbols) == len(points):
        raise ToolError("a geometry needs atoms, and coordinates for each of its symbols")
    if len(symbols) > MAX_BASIS_FUNCTIONS:
        raise ToolError(
            f"it has more atoms than the limit of {MAX_BASIS_FUNCTIONS} basis functions"
        )
    for index, (symbol, point) in enumerate(zip(symbols, points, strict=True)):
        if symbol not in NUMBERS:
            raise ToolError(f"{symbol[:20]!r} is no element from hydrogen to radon")
        if math.hypot(*point) > 1e4:
            raise ToolError(f"atom {index} is over 10,000 Å from the origin")
        if any(math.dist(point, other) < 0.3 for other in points[:index]):
            raise ToolError(f"atom {index} overlaps another; are the coordinates in Å?")
    return [(NUMBERS[symbol], point) for symbol, point in zip(symbols, points, strict=True)]


def _usual_multiplicity(numbers: list[int], charge: int, electrons: int) -> int:
    symbols = sorted(gto.ELEMENTS[z] for z in numbers)
    if undecided := [symbol for symbol in symbols if symbol in GROUND_STATES["undecided"]]:
        raise ToolError(
            f"with {undecided[0]}, the lowest spin is often not the ground state: "
            "give the geometry a multiplicity"
        )
    species = " ".join(symbols) + (f" {charge:+}" if charge else "")
    return int(GROUND_STATES["multiplicities"].get(species, electrons % 2 + 1))


def _molecule(geometry: dict[str, Any], basis: str) -> Any:
    atoms = _atoms(geometry)
    # These bases describe only the valence electrons of heavy elements.
    cores = {z: basis for z, _ in atoms if z > KRYPTON and basis.startswith("def2")}
    try:
        molecule = gto.M(atom=atoms, basis=basis, ecp=cores, spin=None, verbose=0)
    except BasisNotFoundError:
        raise ToolError(f"{basis} lacks one of the elements; try def2-svp") from None
    if molecule.nao > MAX_BASIS_FUNCTIONS:
        raise ToolError(
            f"it needs {molecule.nao} basis functions, and the limit is {MAX_BASIS_FUNCTIONS}; "
            "choose a smaller basis, or use xtb_energy"
        )
    charge = int(geometry.get("charge", 0))
    electrons = molecule.nelectron - charge
    if "multiplicity" in geometry:
        unpaired = int(geometry["multiplicity"]) - 1
    else:
        unpaired = _usual_multiplicity([z for z, _ in atoms], charge, electrons) - 1
    possible = electrons > 0 and 0 <= unpaired <= electrons and (electrons - unpaired) % 2 == 0
    if not possible or electrons + unpaired > 2 * molecule.nao:
        raise ToolError(
            f"a charge of {charge} and a multiplicity of {unpaired + 1} are impossible: "
            f"there are {electrons} electrons for {molecule.nao} orbitals"
        )
    return molecule.set(charge=charge, spin=unpaired).build()


def dft_energy(
    geometry: dict[str, Any], functional: str = "b3lyp", basis: str = "def2-svp"
) -> dict[str, Any]:
    molecule = _molecule(geometry, basis)
    field = scf.HF(molecule) if functional == "hf" else dft.KS(molecule, xc=functional)
    field.run(max_cycle=MAX_CYCLES, chkfile=None)
    if not field.converged:
        raise ToolError(
            f"the self-consistent field did not converge in {MAX_CYCLES} cycles; "
            "check the geometry, charge and multiplicity"
        )
    levels, filled = np.asarray(field.mo_energy) * HARTREE2EV, np.asarray(field.mo_occ) > 0
    outputs = {"energy": field.e_tot, "homo": levels[filled].max()}
    outputs["multiplicity"] = molecule.spin + 1
    if not filled.all():
        outputs["lumo"] = levels[~filled].min()
        outputs["gap"] = outputs["lumo"] - outputs["homo"]
    if molecule.charge == 0:
        outputs["dipole"] = np.linalg.norm(field.dip_moment(verbose=0))
    if molecule.spin:
        outputs["spin_squared"] = field.spin_square()[0]
    return outputs | {"charges": field.mulliken_pop(verbose=0)[1], "basis_functions": molecule.nao}
