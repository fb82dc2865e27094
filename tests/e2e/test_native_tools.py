"""The built-in tools, against SQLite and published values."""

import contextlib
import sqlite3

import pytest
from tool_client import Session


def test_molar_masses_agree_with_published_ones(tools):
    published = {
        "H2O": 18.015,
        "NaCl(aq)": 58.44,
        "C6H12O6": 180.16,
        "Ca3(PO4)2": 310.18,
        "K4[Fe(CN)6]": 368.35,
        "CaSO4·0.5H2O": 145.15,
        "Co": 58.933,
        "CO": 28.010,
    } | dict.fromkeys(["CuSO4·5H2O", "CuSO4.5H2O", "CuSO₄ • 5 H₂O", r"CuSO_4\cdot 5H_{2}O"], 249.68)
    for formula, mass in published.items():
        found = tools.value("molar_mass", formula=formula)["molar_mass"]
        assert found == pytest.approx(mass, rel=1e-4), formula
    found = tools.value("molar_mass", formula="La1.85Sr0.15CuO4")["composition"]
    assert found == {"La": 1.85, "Sr": 0.15, "Cu": 1, "O": 4}
    for formula in ["Xy2", "h2o", "C02", "Ca(OH", "SO42-", "NiCl2.6NH3", "13CO2", "", "(" * 999]:
        tools.error("molar_mass", formula=formula)


def test_a_spaced_number_begins_an_adduct_or_is_refused(tools):
    for formula in ["MgSO4 7H2O", "MgSO₄ 7 H₂O", r"MgSO_4\,7H_2O", "Mg S O4 . 7H2O"]:
        found = tools.value("molar_mass", formula=formula)["composition"]
        assert found == {"Mg": 1, "S": 1, "O": 11, "H": 14}, formula
    assert tools.value("molar_mass", formula="NaBr 2H2O")["composition"]["Br"] == 1
    for formula in ["(NH4) 2SO4", "AgCl 2NH3", "C6H1 2"]:
        assert "subscript or begin an adduct" in tools.error("molar_mass", formula=formula)


def test_a_database_with_rows_in_its_log_is_not_copied_without_them(shell):
    call = ["tools", "call", "query_database", '{"database": "lab.db"}', "--file", "lab.db"]
    with contextlib.closing(sqlite3.connect(shell.folder / "lab.db")) as database:
        database.executescript("pragma journal_mode = wal; create table samples (x)")
        assert "lab.db-wal" in shell.run(*call, status=2).err
    assert "samples" in shell.run(*call).out


def test_a_long_file_is_read_in_pages(shell):
    lines = "".join(f"{n},é{n}\n" for n in range(3000))
    shell.write("in/data.csv", "\ufeff" + lines.replace("\n", "\r\n"))
    with Session(shell, "--file", "in/data.csv") as tools:
        read, page = "", {"next_start": 0}
        while "next_start" in page:
            page = tools.value("read_file", path="data.csv", start=page["next_start"])
            read += page["text"]
        assert read == lines
        tools.value("write_file", path="notes/a.txt", text="abc")
        assert {"path": "notes/a.txt", "bytes": 3} in tools.value("list_files")["files"]
        assert "not in the workspace" in tools.error("read_file", path="../data.csv")
        assert "not in the workspace" in tools.error(
            "write_file", path=str(shell.folder / "x"), text=""
        )


@pytest.mark.parametrize("journal", ["delete", "wal", "open wal"])
def test_a_database_is_queried_and_never_changed(shell, journal):
    path = shell.folder / "lab #1?.sqlite"
    shell.write("orrery.toml", f'[tools]\ndatabases.lab = "{path.name}"')
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(f"PRAGMA journal_mode = {journal.split()[-1]}")
        database.execute("CREATE TABLE gaps (name TEXT, ev REAL, raw BLOB)")
        database.execute("INSERT INTO gaps VALUES ('Si', 1.12, x'00ff'), ('GaN', 3.4, NULL)")
        if journal != "open wal":
            database.close()
        before = path.read_bytes()
        with Session(shell) as tools:
            assert "lab" in tools.tools()["query_database"]["description"]
            assert "CREATE TABLE gaps" in tools.text("query_database", database="lab")
            assert tools.value("query_database", database="lab", sql="SELECT * FROM gaps;") == {
                "columns": ["name", "ev", "raw"],
                "rows": [["Si", 1.12, "<2 bytes>"], ["GaN", 3.4, None]],
                "truncated": False,
            }
            for sql in ("DELETE FROM gaps", "ATTACH 'b.db' AS b", "VACUUM INTO 'b.db'"):
                assert "read-only" in tools.error("query_database", database="lab", sql=sql)
            assert "one SQL" in tools.error(
                "query_database", database="lab", sql="SELECT 1; SELECT 2"
            )
            assert "give lab or" in tools.error("query_database", database="lob")
        assert path.read_bytes() == before


def test_a_query_is_bounded_in_rows_and_time(shell):
    shell.write("empty.db", "")
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    with Session(shell, "--file", "empty.db") as tools:
        found = tools.value(
            "query_database", database="empty.db", sql=endless.format("i"), max_rows=3
        )
        assert (found["rows"], found["truncated"]) == ([[1], [2], [3]], True)
    shell.write("orrery.toml", "tools.timeout = 0.2")
    with Session(shell, "--file", "empty.db") as tools:
        hung = tools.error("query_database", database="empty.db", sql=endless.format("sum(i)"))
        assert "within 0.2 s" in hung
