"""Crystals, X-rays and phases: chains, files as people save them, published values and errors."""

import numpy as np
import pytest
from pytest import approx
from tool_client import Session, run_job

pytestmark = pytest.mark.science

CELL = "".join(f"_cell_length_{edge} 5.4310(2)\n" for edge in "abc") + "".join(
    f"_cell_angle_{angle} 90.\n" for angle in ("alpha", "beta", "gamma")
)
SITES = "loop_\n_atom_site_label\n_atom_site_fract_x\n_atom_site_fract_y\n_atom_site_fract_z\n"
SILICON = f"data_Si\n{CELL}_symmetry_space_group_name_H-M 'F d -3 m :1'\n{SITES}Si1 0 0 0\n"


def test_a_cif_leads_by_reference_to_a_crystallite_size(shell):
    results = run_job(
        shell,
        ["read_crystal", {"cif": "si.cif"}],
        ["find_space_group", {"crystal": "$r1.crystal"}],
        ["simulate_powder_pattern", {"crystal": "$r2.crystal"}],
        ["index_powder_pattern", {"two_theta": "$r3.two_theta"}],
        [
            "refine_lattice",
            {"two_theta": "$r3.two_theta", "hkl": "$r4.hkl", "system": "$r4.system"},
        ],
        ["d_spacing", {"cell": "$r5.cell", "hkl": "$r4.hkl[0]", "wavelength": "0.1540593 nm"}],
        ["scherrer_size", {"two_theta": "$r6.two_theta", "fwhm": 0.2}],
        files={"si.cif": SILICON},
    )
    read, group, pattern, indexed, refined, _, size = (result["value"] for result in results)
    assert read["density"] == approx(2.329, abs=1e-3)
    assert (group["space_group"], group["number"]) == ("Fd-3m", 227)
    # As certified for NIST's silicon powder, SRM 640.
    assert pattern["two_theta"] == approx([28.44, 47.30, 56.12, 69.13, 76.37, 88.03], abs=0.01)
    assert (indexed["centring"], indexed["hkl"][2]) == ("F", [3, 1, 1])
    assert refined["a"] == approx(5.431)
    assert size["size"] == approx(40.98, abs=0.01)


def test_a_cif_as_people_save_it_reads_like_a_clean_one(shell):
    preface = "# from a journal\ndata_global\n_publ_author_name Müller\n_x 1\n_x 2\n"
    saved = {
        "windows.cif": ("\ufeff" + preface + SILICON).replace("\n", "\r\n").encode(),
        "latin.cif": (preface + SILICON.rstrip()).encode("latin-1"),
        "capitals.cif": SILICON.replace("_cell", "_CELL").replace("Si1", "SI1").encode(),
    }
    flags = [word for name in saved for word in ("--file", shell.write(name, saved[name]))]
    with Session(shell, *flags) as tools:
        clean = tools.value("read_crystal", cif=SILICON)
        assert [tools.value("read_crystal", cif=name) for name in saved] == [clean] * 3


def test_a_cif_that_reads_two_ways_is_not_guessed(tools):
    open_origin = SILICON.replace(" :1", "")
    assert "two choices of origin" in tools.error("read_crystal", cif=open_origin)
    assert tools.value("read_crystal", cif=open_origin, origin=1)["atoms_per_cell"] == {"Si": 8}
    both = SILICON + SILICON.replace("Si", "Ge")
    assert "blocks: Si Ge" in tools.error("read_crystal", cif=both)
    assert tools.value("read_crystal", cif=both, block="Ge")["atoms_per_cell"] == {"Ge": 8}
    assert "not a space group" in tools.error("read_crystal", cif=SILICON.replace("F d", "Q d"))
    assert "no fractional" in tools.error("read_crystal", cif=SILICON.replace("0 0 0", "0 ? 0"))


def test_shared_sites_and_rounded_thirds_keep_their_symmetry(tools):
    sites = [
        {"element": element, "position": [0.333, 0.667, 0.25], "occupancy": share}
        for element, share in [("Ti", 0.7), ("Zr", 0.3)]
    ]
    cell = {"a": 3.03, "c": 4.82, "gamma": 120}
    built = tools.value("build_crystal", space_group="P63/mmc", cell=cell, sites=sites)
    assert built["atoms_per_cell"] == approx({"Ti": 1.4, "Zr": 0.6})
    assert tools.value("find_space_group", crystal="$r1.crystal", tolerance=1e-5)["number"] == 194
    assert tools.value("crystal_neighbours", crystal="$r1.crystal")["coordination"] == 12
    assert "hexagonal shape" in tools.error(
        "build_crystal", space_group="194", cell={"a": 3}, sites=sites
    )


@pytest.mark.parametrize(
    ("group", "cell", "sites", "lattice"),
    [
        ("P63mc", (3.25, 5.207, 120), {"Zn": [1 / 3, 2 / 3, 0], "O": [1 / 3, 2 / 3, 0.382]}, "hP"),
        ("P63/mmc", (2.951, 4.684, 120), {"Ti": [1 / 3, 2 / 3, 0.25]}, "hP"),
        ("R-3c", (4.759, 12.991, 120), {"Al": [0, 0, 0.352], "O": [0.306, 0, 0.25]}, "hR"),
        ("P42/mnm", (4.594, 2.959, 90), {"Ti": [0, 0, 0], "O": [0.305, 0.305, 0]}, "tP"),
        ("I41/amd:1", (3.785, 9.514, 90), {"Ti": [0, 0, 0], "O": [0, 0, 0.208]}, "tI"),
        ("Im-3m", (3.165, 3.165, 90), {"W": [0, 0, 0]}, "cI"),
    ],
)
def test_indexing_recovers_a_cell_from_noisy_peaks(tools, group, cell, sites, lattice):
    cell = dict(zip(["a", "c", "gamma"], cell, strict=True))
    sites = [{"element": element, "position": place} for element, place in sites.items()]
    tools.value("build_crystal", space_group=group, cell=cell, sites=sites)
    peaks = tools.value("simulate_powder_pattern", crystal="$r1.crystal", min_intensity=3)
    for seed in range(3):
        noisy = np.random.default_rng(seed).normal(peaks["two_theta"], 0.015).tolist()
        found = tools.value("index_powder_pattern", two_theta=noisy)
        assert found["system"][0] + found["centring"] == lattice
        assert {key: found["cell"][key] for key in cell} == approx(cell, rel=1e-3)


def test_random_peaks_are_not_indexed(tools):
    for seed in range(20):
        peaks = np.random.default_rng(seed).uniform(20, 90, 4 + seed % 7).tolist()
        assert "better than chance" in tools.error("index_powder_pattern", two_theta=peaks)


def test_a_pattern_of_lower_symmetry_is_not_forced_into_a_large_cell(tools):
    sites = [{"element": "Fe", "position": [0.28, 0.25, 0.97]}]
    for a, b, c in np.random.default_rng(0).uniform([9, 6, 4], [11, 7, 5], (10, 3)).tolist():
        cell = {"a": a, "b": b, "c": c}
        built = tools.value("build_crystal", space_group="Pnma", cell=cell, sites=sites)
        peaks = tools.value("simulate_powder_pattern", crystal=built["crystal"])["two_theta"]
        assert "better than chance" in tools.error("index_powder_pattern", two_theta=peaks[:15])


def test_space_groups_are_read_as_they_are_printed(tools):
    spellings = {"P2₁/c": 14, "P6_3/mmc": 194, r"Fm\bar{3}m": 225, "R -3 c H": 167, "Pm3m": 221}
    for symbol, number in spellings.items():
        assert tools.value("space_group_info", space_group=symbol)["number"] == number
    from_icsd = SILICON.replace(":1", "Z").replace("0 0 0", "0.125 0.125 0.125")
    assert tools.value("read_crystal", cif=from_icsd)["atoms_per_cell"] == {"Si": 8}


def test_xray_tables_agree_with_published_values(tools):
    # Bearden (1967); Hubbell and Seltzer (NISTIR 5632); X-Ray Data Booklet, table 1-1.
    assert tools.value("xray_lines", element="Cu")["wavelengths"]["Ka1"] == approx(1.5406, 1e-4)
    for material, energy, expected in [("Pb", 100, 5.549), ("H2O", 30, 0.3756)]:
        found = tools.value("xray_attenuation", material=material, energy=energy)
        assert found["mass_coefficient"] == approx(expected, 5e-3)
    gold = tools.value("xps_lines", element="Au")
    assert gold["binding_energies"]["4f7/2"] == approx(84.0, abs=1.5)
    assert gold["splittings"]["4f"] == approx(3.6, abs=0.2)


def test_unphysical_states_are_refused(tools):
    assert "not between" in tools.error("lever_rule", overall=9, first_phase=20, second_phase=60)
    assert "at most 3 phases" in tools.error("gibbs_phase_rule", components=1, phases=4)
    assert "cannot reflect" in tools.error("bragg_law", spacing=0.7, wavelength=1.54)
    assert "wetted" in tools.error("junction_energy_balance", energies=[1, 0.4, 0.4])
    flat = {"a": 4, "alpha": 120, "beta": 120, "gamma": 120}
    assert "no cell has the angles" in tools.error("lattice_metrics", cell=flat)
