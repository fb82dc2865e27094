"""Compares the sentence embeddings of `search --strategy paper` with those of transformers.

    python bench/search_embedding.py [MODEL]

It needs torch and transformers, and a build with the tests.
"""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

DRIVER = Path(__file__).resolve().parent.parent / "build/release/bin/drive-embed"
TEXTS = [
    "What is the band gap of silicon at 300 K?",
    "Give silicon's band gap at room temperature, in eV.",
    "Read the peak wavelength off the second figure.",
    "Compute ΔG° = ΔH° − TΔS° for 2 H₂ + O₂ → 2 H₂O, in kJ·mol⁻¹.",
    r"Evaluate $\int_0^\infty \frac{x^3}{e^x - 1}\,dx$.",
    "Is Schrödinger's équation linear?\n\tÅngström units, 5 µm, 10 Ω, 25 °C.",
    "硅的带隙是多少?",
    "Какова ширина запрещённой зоны?",
    'molar_mass {"formula":"CuSO4·5H2O"}',
    "Name 2-(4-isobutylphenyl)propanoic acid's stereocentre 🙂",
    "x",
    "The lattice is strained by the substrate, and the gap narrows. " * 40,
]


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    batch = tokenizer(TEXTS, padding=True, truncation=True, max_length=256, return_tensors="pt")
    with torch.no_grad():
        states = model(**batch).last_hidden_state * batch["attention_mask"][..., None]
    theirs = torch.nn.functional.normalize(states.sum(1))
    lines = subprocess.check_output([DRIVER, name, *TEXTS]).splitlines()
    ours = torch.tensor([json.loads(line) for line in lines])
    for text, a, b in zip(TEXTS, ours, theirs, strict=True):
        print(f"cosine {a @ b:.6f}, largest difference {(a - b).abs().max():.1e}: {text[:40]!r}")
    pairs = itertools.combinations(range(len(TEXTS)), 2)
    worst = max(abs(ours[i] @ ours[j] - theirs[i] @ theirs[j]) for i, j in pairs)
    print(f"largest difference in the cosine of two texts: {worst:.1e}")


if __name__ == "__main__":
    main()
