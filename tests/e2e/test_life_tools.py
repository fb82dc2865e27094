"""Life science: chains, sequences as people paste them, published values and errors."""

import gzip

import pytest
from oracles.life import pdb_line
from pytest import approx
from tool_client import Session

pytestmark = pytest.mark.science

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


def test_dna_leads_by_reference_to_a_mass_and_an_isoelectric_point(tools):
    from Bio.Data.CodonTable import standard_dna_table

    gene = "".join(standard_dna_table.back_table[letter] for letter in UBIQUITIN) + "TAA"
    tools.value(
        "read_sequence", fasta=f"\ufeff>UBB human\r\n{gene[:60].lower()}\r\n{gene[60:]}\r\n"
    )
    assert tools.value("translate_sequence", sequence="$r1.sequence")["protein"] == UBIQUITIN
    found = tools.value("protein_properties", sequence="$r2.protein")
    # As ExPASy's ProtParam gives them.
    assert found["mass"] == approx(8564.8, abs=0.1)
    assert found["isoelectric_point"] == approx(6.56, abs=0.01)


def test_sequences_are_read_as_pasted_or_refused_with_the_place(tools):
    for pasted in ["5'-AUG GCN UAA-3'", "  1 atggcn\n  7 taa", ">x\nATGGCNTAA"]:
        assert tools.value("translate_sequence", sequence=pasted)["protein"] == "MA"
    assert tools.value("reverse_complement", sequence="AAUG")["reverse_complement"] == "CAUU"
    assert "position 4" in tools.error("translate_sequence", sequence="ATGEAA")
    assert "5' to 3'" in tools.error("translate_sequence", sequence="3'-TACCGG-5'")
    assert "several FASTA" in tools.error("translate_sequence", sequence=">a\nATG\n>b\nATG")
    assert "looks like DNA" in tools.error("protein_properties", sequence="ATGGCC" * 5)
    for peptide in ["Met-Ala", "MetAla", "MET ALA", "ma*"]:
        assert tools.value("protein_properties", sequence=peptide)["counts"] == {"M": 1, "A": 1}


def test_mutations_are_named(tools):
    globin = "ATGGTGCATCTGACTCCTGAGGAGAAGTAAGGC"
    for position, removed, inserted, effect, change in [
        (20, "A", "T", "missense", "E7V"),
        (19, "G", "T", "nonsense", "E7*"),
        (20, "A", "", "frameshift", "E7G"),
        (7, "CAT", "", "in-frame deletion", "H3L"),
        (28, "T", "C", "stop lost", "*10Q"),
        (32, "G", "A", "untranslated", "none"),
    ]:
        edit = {"position": position, "removed": removed, "inserted": inserted}
        found = tools.value("mutation_effect", sequence=globin, **edit)
        assert (found["effect"], found["first_change"]) == (effect, change)


def test_a_plasmid_is_cut_and_amplified_across_its_origin(tools):
    plasmid = "TTCAGGCTAACGTCGGATCCTTGACCATGCAAGTCGAA"
    cut = {"sequence": plasmid, "enzymes": ["ecori", "G^GATCC"]}
    assert tools.value("restriction_digest", **cut, circular=True)["fragments"] == [21, 17]
    assert tools.value("restriction_digest", **cut)["fragments"] == [23, 15]
    pcr = {"template": plasmid, "forward": "GACCATGCAA", "reverse": "GACGTTAGCC"}
    assert (
        tools.value("pcr_product", **pcr, circular=True)["product"] == plasmid[22:] + plasmid[:14]
    )
    assert "facing each other" in tools.error("pcr_product", **pcr)


def test_pdb_and_mmcif_give_one_composition(shell):
    import gemmi

    lines = [
        pdb_line("ATOM", "CA", "SER", "A", 1, "C"),
        pdb_line("ATOM", "OG", "SER", "A", 1, "O", "A"),
        pdb_line("ATOM", "OG", "SER", "A", 1, "O", "B"),
        pdb_line("HETATM", "CA", "MSE", "A", 2, "C"),
        pdb_line("ATOM", "CA", "GLY", "A", 3, "C"),
        "TER\n",
        pdb_line("ATOM", "P", "DA", "B", 1, "P"),
        pdb_line("ATOM", "P", "DT", "B", 2, "P"),
        "TER\n",
        pdb_line("HETATM", "ZN", "ZN", "A", 101, "ZN"),
        pdb_line("HETATM", "O", "HOH", "A", 201, "O"),
    ]
    pdb = "".join(lines)
    structure = gemmi.read_pdb_string(pdb)
    structure.setup_entities()
    saved = {
        "a.pdb": pdb.replace("\n", "\r\n"),
        "a.cif.gz": gzip.compress(structure.make_mmcif_document().as_string().encode()),
    }
    flags = [word for name in saved for word in ("--file", shell.write(name, saved[name]))]
    with Session(shell, *flags) as tools:
        found, other = (tools.value("structure_composition", structure=name) for name in saved)
    assert found == other
    assert (found["proteins"], found["nucleic_acids"]) == ({"A": "SMG"}, {"B": "AT"})
    assert (found["ligands"], found["waters"], found["atoms"]) == ({"ZN": 1}, 1, 8)


def test_the_puromycin_data_give_their_published_constants(tools):
    # Bates and Watts, Nonlinear Regression Analysis and Its Applications (1988), appendix A1.3.
    substrate = [level for level in (0.02, 0.06, 0.11, 0.22, 0.56, 1.1) for _ in range(2)]
    rates = [76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200]
    fit = tools.value("fit_enzyme_kinetics", substrate=substrate, rates=rates)
    found = [fit[name] for name in ("vmax", "vmax_error", "km", "km_error")]
    assert found == approx([212.7, 6.947, 0.06412, 0.008281], 1e-3)
    half = tools.value("michaelis_menten", vmax="$r1.vmax", km="$r1.km", substrate="$r1.km")
    assert half["rate"] == approx(212.7 / 2, 1e-3)
    exact = tools.value("fit_enzyme_kinetics", substrate=[1, 2], rates=[1, 1.5])
    assert (exact["vmax"], exact["km"]) == approx((3, 2)) and "km_error" not in exact
    assert tools.error("fit_enzyme_kinetics", substrate=[1, 2, 3, 4], rates=[1, 2, 3.1, 4.2])


def test_linked_genes_map_to_the_distances_that_made_them(tools):
    cross = tools.value("genetic_cross", first="AbC/aBc", second="aabbcc", recombination=[0.1, 0.2])
    offspring = {name[::2]: 1000 * share for name, share in cross["genotypes"].items()}
    found = tools.value("linkage_map", offspring=offspring)
    assert (found["order"], found["centimorgans"]) == ("abc", approx([10, 20]))
    assert found["interference"] == approx(0, abs=1e-9)
    assert tools.value("genetic_cross", first="AaBb", second="AaBb")["phenotypes"]["A_B_"] == 9 / 16
