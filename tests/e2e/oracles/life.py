import io
import itertools
import re
from collections import Counter

import numpy as np
from scipy import constants, integrate, optimize, stats

from oracles import oracle
from oracles.phases import drawn

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def letters(rng, count, alphabet="ACGT"):
    return "".join(rng.choice(list(alphabet), count))


def some_dna(rng, large):
    return {"sequence": letters(rng, 600_000 if large else 900)}


def seq(text):
    from Bio.Seq import Seq

    return Seq(text)


def a_fasta(rng, large):
    lines = (letters(rng, 60) for _ in range(20_000 if large else 3))
    return {"fasta": ">one\nACGT\n>two words\n" + "\n".join(lines), "id": "two", "end": 100}


@oracle(a_fasta, cases=2)
def read_sequence(fasta, id, end):
    from Bio import SeqIO

    record = SeqIO.to_dict(SeqIO.parse(io.StringIO(fasta), "fasta"))[id]
    return {"sequence": str(record.seq[:end]), "full_length": len(record)}


@oracle(lambda rng, large: {"sequence": letters(rng, 10**6 if large else 99, "ACGTRYSWKMBDHVN")})
def reverse_complement(sequence):
    strand = seq(sequence)
    return {
        "reverse_complement": str(strand.reverse_complement()),
        "transcript": str(strand.transcribe()),
    }


@oracle(some_dna, rel=1e-8)
def nucleic_acid_properties(sequence):
    from Bio import SeqUtils

    return {
        "gc_fraction": SeqUtils.gc_fraction(sequence),
        "single_strand_mass": SeqUtils.molecular_weight(sequence),
        "double_strand_mass": SeqUtils.molecular_weight(sequence, double_stranded=True),
    }


@oracle(lambda rng, _: {"primer": letters(rng, 22), "magnesium": rng.uniform(0, 3)}, floor=0.01)
def primer_melting_temperature(primer, magnesium):
    from Bio.SeqUtils import MeltingTemp

    return {"melting_temperature": MeltingTemp.Tm_NN(primer, Mg=magnesium)}


def a_digest(rng, large):
    enzymes = rng.choice(["EcoRI", "HinfI", "HaeIII", "MboII", "AvaI", "HhaI"], 3, replace=False)
    sequence = letters(rng, 300_000 if large else 3000)
    return {"sequence": sequence, "enzymes": enzymes, "circular": bool(rng.integers(2))}


@oracle(a_digest)
def restriction_digest(sequence, enzymes, circular):
    from Bio import Restriction

    found = Restriction.RestrictionBatch(enzymes).search(seq(sequence), linear=not circular)
    size = len(sequence)
    return {"cuts": {str(e): sorted({(c - 2) % size + 1 for c in at}) for e, at in found.items()}}


def a_reaction(rng, large):
    template = some_dna(rng, large)["sequence"]
    reverse = str(seq(template[700:720]).reverse_complement())
    return {"template": template, "forward": "GGATCC" + template[50:70], "reverse": reverse}


@oracle(a_reaction, cases=3)
def pcr_product(template, forward, reverse):
    tail = str(seq(reverse).reverse_complement())
    (middle,) = re.findall(f"{forward[-15:]}(.*){tail[:15]}", template)
    return {"product": forward + middle + tail}


def a_translation(rng, large):
    code = int(rng.choice([1, 2, 4, 5, 11]))
    return some_dna(rng, large) | {"genetic_code": code, "to_stop": False}


@oracle(a_translation)
def translate_sequence(sequence, genetic_code, to_stop):
    return {"protein": str(seq(sequence).translate(genetic_code, to_stop=to_stop))}


@oracle(some_dna)
def find_open_reading_frames(sequence):
    found = []
    for strand, frame in itertools.product(
        [seq(sequence), seq(sequence).reverse_complement()], range(3)
    ):
        whole = strand[frame : frame + (len(strand) - frame) // 3 * 3]
        found += re.findall(r"(M[^*]{9,})\*", str(whole.translate()))
    return {"count": len(found), "longest_protein": max(found, key=len)}


def a_substitution(rng, large):
    sequence = "ATG" + "".join(letters(rng, 1, "ACG") + letters(rng, 2) for _ in range(20)) + "TAA"
    position = int(rng.integers(4, 64))
    removed = sequence[position - 1]
    inserted = letters(rng, 1, "ACGT".replace(removed, ""))
    return {"sequence": sequence, "position": position, "removed": removed, "inserted": inserted}


@oracle(a_substitution, cases=30)
def mutation_effect(sequence, position, removed, inserted):
    before = seq(sequence).translate(to_stop=True)
    after = seq(sequence[: position - 1] + inserted + sequence[position:]).translate(to_stop=True)
    changed = "nonsense" if len(after) < len(before) else "missense"
    return {"effect": "silent" if after == before else changed, "mutant_protein": str(after)}


@oracle(lambda rng, large: {"sequence": letters(rng, 35_000 if large else 200, AMINO_ACIDS)}, 5e-5)
def protein_properties(sequence):
    from Bio.SeqUtils.ProtParam import ProteinAnalysis

    protein = ProteinAnalysis(sequence)
    return {
        "mass": protein.molecular_weight(),
        "isoelectric_point": protein.isoelectric_point(),
        "charge": protein.charge_at_pH(7),
        "gravy": protein.gravy(),
        "extinction_with_cystines": protein.molar_extinction_coefficient()[1],
    }


def two_proteins(rng, large):
    first = letters(rng, 3000 if large else 60, AMINO_ACIDS)
    kept = (c if rng.random() < 0.7 else letters(rng, rng.integers(4), AMINO_ACIDS) for c in first)
    return {
        "first": first,
        "second": "".join(kept)[9:] + "WWW",
        "mode": str(rng.choice(["global", "local", "overlap"])),
        "matrix": str(rng.choice(["BLOSUM45", "BLOSUM62", "BLOSUM90", "PAM30", "PAM250"])),
        "gap_open": float(rng.choice([1, 4, 11])),
        "gap_extend": float(rng.choice([0.5, 1])),
    }


def earns_the_best_score(found, expected, given):
    from Bio.Align import substitution_matrices

    rows = found["first_aligned"], found["second_aligned"]
    matrix = substitution_matrices.load(given["matrix"])
    score = sum(matrix[pair] for pair in zip(*rows, strict=True) if "-" not in pair)
    for gap in re.findall("-+", " ".join(rows)):
        score -= given["gap_open"] + given["gap_extend"] * (len(gap) - 1)
    assert score == found["score"] == expected["score"]
    for name, row in zip(["first", "second"], rows, strict=True):
        start, end = found[f"{name}_span"]
        assert row.replace("-", "") == given[name][start - 1 : end]


@oracle(two_proteins, check=earns_the_best_score, cases=40)
def align_sequences(first, second, mode, matrix, gap_open, gap_extend):
    from Bio import Align

    aligner = Align.PairwiseAligner(
        mode="local" if mode == "local" else "global",
        substitution_matrix=Align.substitution_matrices.load(matrix),
        open_gap_score=-gap_open,
        extend_gap_score=-gap_extend,
    )
    if mode == "overlap":
        aligner.end_gap_score = 0
    best = aligner.align(first, second)[0]
    return {"score": best.score, "first_aligned": best[0], "second_aligned": best[1]}


def pdb_line(record, atom, residue, chain, number, element, altloc=" "):
    place = f"{number % 97 * 3.8:8.3f}{0:8.3f}{0:8.3f}"
    name = f" {atom:<3}{altloc}{residue:>3} {chain}{number:4}"
    return f"{record:<6}    1 {name}    {place}  1.00 10.00          {element:>2}\n"


def a_structure(rng, large):
    from Bio.SeqUtils import seq3

    lines = [
        pdb_line("ATOM", atom, seq3(code).upper(), chain, number, atom[0])
        for chain in "AB"
        for number, code in enumerate(letters(rng, 2000 if large else 12, AMINO_ACIDS), 1)
        for atom in ("N", "CA", "C", "O")
    ]
    lines += [pdb_line("HETATM", "O", "HOH", "A", 5000 + number, "O") for number in range(5)]
    return {"structure": "".join(lines)}


@oracle(a_structure, cases=2)
def structure_composition(structure):
    from Bio.PDB import PDBParser
    from Bio.SeqUtils import seq1

    model = PDBParser(QUIET=True).get_structure("", io.StringIO(structure))[0]
    return {
        "elements": Counter(atom.element for atom in model.get_atoms()),
        "waters": sum(residue.id[0] == "W" for residue in model.get_residues()),
        "proteins": {c.id: "".join(seq1(r.resname) for r in c if r.id[0] == " ") for c in model},
    }


def two_parents(rng, large):
    genes = "abcdef" if large else "abc"
    return {
        parent: "".join(letters(rng, 2, gene + gene.upper()) for gene in genes)
        for parent in ("first", "second")
    }


@oracle(two_parents)
def genetic_cross(first, second):
    eggs, sperms = (list(itertools.product(*re.findall("..", p))) for p in (first, second))
    square = Counter(
        "".join(min(pair) + max(pair) for pair in zip(egg, sperm, strict=True))
        for egg, sperm in itertools.product(eggs, sperms)
    )
    return {"genotypes": {name: count / square.total() for name, count in square.items()}}


@oracle(lambda rng, _: {"counts": rng.integers(60, 140, 3) * [1, 2, 1]})
def hardy_weinberg(counts):
    q = np.dot(counts, [0, 0.5, 1]) / sum(counts)
    test = stats.chisquare(counts, sum(counts) * stats.binom.pmf([0, 1, 2], 2, q), ddof=1)
    return {"q": q, "chi_square": test.statistic, "p_value": test.pvalue}


def a_test_cross(rng, large):
    means = {"AbC": 400, "aBc": 400, "ABC": 40, "abc": 40, "aBC": 5, "Abc": 5, "abC": 80, "ABc": 80}
    return {"offspring": {name: int(rng.poisson(mean)) + 1 for name, mean in means.items()}}


@oracle(a_test_cross)
def linkage_map(offspring):
    alleles = np.array([[letter.isupper() for letter in name] for name in offspring])
    differ = alleles[:, :, None] != alleles[:, None, :]
    shares = np.average(differ, axis=0, weights=list(offspring.values()))
    fractions = np.minimum(shares, 1 - shares)
    left, right = np.unravel_index(fractions.argmax(), (3, 3))
    middle = 3 - left - right
    return {
        "order": "".join("abc"[gene] for gene in (left, middle, right)),
        "recombination": fractions[middle, [left, right]],
    }


@oracle(drawn(first_mutant=(0, 1), second_mutant=(0, 1), double_mutant=(0, 1)))
def epistasis_score(first_mutant, second_mutant, double_mutant):
    return {"multiplicative": np.linalg.det([[1, first_mutant], [second_mutant, double_mutant]])}


def mixed(given, vmax, km, ki=np.inf, ki_complex=np.inf):
    substrate, inhibitor = given
    return vmax * substrate / (km * (1 + inhibitor / ki) + substrate * (1 + inhibitor / ki_complex))


def initial_rates(rng, large):
    km, vmax = 10 ** rng.uniform(-2, 3, 2)
    substrate = np.tile(km * np.geomspace(0.2, 10, 2000 if large else 7), 3)
    inhibitor = np.repeat([0, 3, 9], len(substrate) // 3) * rng.integers(2)
    rates = mixed((substrate, inhibitor), vmax, km, 2, 8) * rng.normal(1, 0.02, len(substrate))
    inhibited = {"inhibition": "mixed", "inhibitor": inhibitor} if inhibitor.any() else {}
    return {"substrate": substrate, "rates": rates} | inhibited


@oracle(initial_rates, rel=1e-3)
def fit_enzyme_kinetics(substrate, rates, inhibition=None, inhibitor=None):
    guess = [max(rates), np.median(substrate)] + ([3, 3] if inhibition else [])
    given = np.array([substrate, inhibitor or np.zeros(len(rates))])
    values, covariance = optimize.curve_fit(mixed, given, rates, guess)
    names = ["vmax", "km", "ki", "ki_complex"]
    errors = zip((f"{name}_error" for name in names), np.sqrt(np.diag(covariance)), strict=False)
    return dict([*zip(names, values, strict=False), *errors])


@oracle(drawn(rate=(1, 4), vmax=(10, 20), km=(5, 50), inhibitor=(0, 5), ki=2, ki_complex=8))
def michaelis_menten(rate, vmax, km, inhibitor, ki, ki_complex):
    def excess(substrate):
        return mixed((substrate, inhibitor), vmax, km, ki, ki_complex) - rate

    return {"substrate": optimize.brentq(excess, 0, 1e5)}


def logistic(dose, midpoint, hill, baseline, plateau):
    return baseline + (plateau - baseline) / (1 + (midpoint / dose) ** hill)


def a_dose_curve(rng, large):
    doses = np.geomspace(0.01, 100, 5000 if large else 12) * 10 ** rng.uniform(-2, 2)
    curve = logistic(doses, np.median(doses), rng.uniform(0.8, 2), *rng.permutation([5, 100]))
    return {"concentrations": doses, "responses": curve + rng.normal(0, 2, len(doses))}


@oracle(a_dose_curve, rel=2e-3)
def fit_dose_response(concentrations, responses):
    guess = [np.median(concentrations), 1, responses[0], responses[-1]]
    values, covariance = optimize.curve_fit(logistic, concentrations, responses, guess)
    found = dict(zip(["midpoint", "hill", "baseline", "plateau"], values, strict=True))
    return found | {"midpoint_error": covariance[0, 0] ** 0.5}


@oracle(drawn(kd=(0.1, 5), ligand=(0.1, 5), receptor=(0.1, 5)))
def ligand_binding(kd, ligand, receptor):
    bound = np.roots([1, -(kd + ligand + receptor), ligand * receptor]).min()
    return {"fraction_bound": bound / receptor, "free_ligand": ligand - bound}


@oracle(drawn(initial=(10, 2000), time=(1, 9), rate=(0.1, 1), capacity=1000), rel=1e-6)
def population_growth(initial, time, rate, capacity):
    sizes = integrate.odeint(lambda n, _: rate * n * (1 - n / capacity), initial, [0, time])
    return {"final": sizes[-1, 0]}


def four_cycles(rng, large):
    names = itertools.product(["target", "reference"], ["sample", "control"])
    return {"_".join(name): rng.uniform(18, 26, 3) for name in names} | {"target_efficiency": 0.9}


@oracle(four_cycles)
def qpcr_fold_change(
    target_sample, reference_sample, target_control, reference_control, target_efficiency
):
    target = (1 + target_efficiency) ** (np.mean(target_control) - np.mean(target_sample))
    return {"fold_change": target / 2 ** (np.mean(reference_control) - np.mean(reference_sample))}


@oracle(lambda rng, _: {"quantities": [1e5, 1e4, 1e3], "ct": rng.normal([20, 23.4, 26.8], 0.2)})
def qpcr_standard_curve(quantities, ct):
    line = stats.linregress(np.log(quantities), ct)
    return {"efficiency": np.expm1(-1 / line.slope), "r_squared": line.rvalue**2}


def three_ions(rng, large):
    keys = ["charge", "inside", "outside", "permeability"]
    return {
        "ions": [dict(zip(keys, [z, *rng.uniform(1, 150, 3)], strict=True)) for z in (1, 1, -1)]
    }


@oracle(three_ions, floor=1e-8)
def membrane_potential(ions):
    sides = [
        ion["permeability"] * np.array([ion["outside"], ion["inside"]][:: ion["charge"]])
        for ion in ions
    ]
    thermal = 1e3 * constants.k * 310.15 / constants.e
    return {"resting_potential": thermal * np.log(np.divide(*np.sum(sides, axis=0)))}
