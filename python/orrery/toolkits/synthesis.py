"""The tool synthetic_accessibility, which data/python-tools.json declares."""

import importlib
import re
import sys

from rdkit import Chem

from orrery import ToolError

sys.path.append(f"{sys.prefix}/share/RDKit/Contrib/SA_Score")
sascorer = importlib.import_module("sascorer")


def synthetic_accessibility(molecule: dict[str, str] | str) -> dict[str, float]:
    smiles = (molecule if isinstance(molecule, str) else molecule["smiles"]).strip()
    # RDKit would stop at a space, and take the rest for a name.
    graph = Chem.MolFromSmiles(smiles) if re.fullmatch(r"[!-~]{1,2000}", smiles) else None
    if graph is None or "*" in smiles:
        raise ToolError("that is no valid molecule; parse_smiles says what is wrong with it")
    return {"score": sascorer.calculateScore(graph)}
