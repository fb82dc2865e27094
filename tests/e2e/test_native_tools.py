"""The built-in tools, against Python, NumPy, Pint, SQLite and published values."""

import contextlib
import math
import random
import sqlite3

import numpy as np
import pint
import pytest
from tool_client import Session


@pytest.fixture(scope="module")
def units():
    return pint.UnitRegistry()


def random_expression(draw, depth):
    if depth == 0:
        return draw.choice(["x", "y_2", "pi", "2.0", "0.5", "3e-1", "17.25"])
    a, b = (random_expression(draw, draw.randrange(depth)) for _ in range(2))
    function = draw.choice(["sqrt", "exp", "log", "log10", "sin", "tan", "acos", "erf", "gamma"])
    forms = [f"{a} {draw.choice('+-*/')} {b}", f"-{a}", f"({a})", f"{a}**{b}", f"{function}({a})"]
    return draw.choice([*forms, f"atan2({a}, {b})"])


def test_expressions_agree_with_python(tools):
    draw, variables, agreed = random.Random(1), {"x": 1.7, "y_2": 0.4}, 0
    for _ in range(400):
        expression = random_expression(draw, 5)
        try:
            expected = float(eval(expression, vars(math) | variables))
        except (ArithmeticError, ValueError, TypeError):
            tools.error("evaluate_expression", expression=expression, variables=variables)
            continue
        found = tools.value("evaluate_expression", expression=expression, variables=variables)
        assert found["value"] == pytest.approx(expected, rel=1e-9, abs=1e-300), expression
        agreed += 1
    assert agreed > 300


def test_an_expression_is_never_guessed_at(tools):
    for expression, cause in {
        "2x": "such as * for a product",
        "1,000 + 1": "an operator",
        "min(1, sqrt(-1))": "sqrt(-1) has no real value",
        "1/(1/0)": "1/0 is infinite",
        "g * 2": '"g" has no value',
        "sine(1)": "no function",
        "(" * 5000: "nested",
        "1e999": "between",
        "": "at the end",
    }.items():
        assert cause in tools.error("evaluate_expression", expression=expression)


def test_units_agree_with_pint(tools, units):
    pairs = [
        ("kcal/mol", "kJ/mol"),
        ("atm", "psi"),
        ("degF", "K"),
        ("hartree", "eV"),
        ("rpm", "rad/s"),
    ]
    for source, target in pairs:
        found = tools.value("convert_units", value=37.5, to=target, **{"from": source})
        assert found["value"] == pytest.approx(units.Quantity(37.5, source).to(target).m, rel=1e-8)
    warming = tools.value("convert_units", value=9, to="K", difference=True, **{"from": "°F"})
    assert warming["value"] == pytest.approx(5)
    assert "cannot convert" in tools.error("convert_units", value=1, to="s", **{"from": "kg"})
    assert "2π" in tools.error("convert_units", value=50, to="rad/s", **{"from": "Hz"})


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


def test_linear_algebra_agrees_with_numpy(tools):
    draw = np.random.default_rng(2)
    for size in (1, 3, 40):
        a, b = draw.normal(size=(size, size)), draw.normal(size=size)
        solved = tools.value("solve_linear_system", matrix=a.tolist(), right_side=b.tolist())
        assert solved["solution"] == pytest.approx(np.linalg.solve(a, b))
        inverse = tools.value("invert_matrix", matrix=a.tolist())["inverse"]
        assert np.allclose(inverse, np.linalg.inv(a))
        found = tools.value("eigen_decompose", matrix=(a + a.T).tolist())
        assert found["eigenvalues"] == pytest.approx(np.linalg.eigvalsh(a + a.T))
        for value, vector in zip(found["eigenvalues"], found["eigenvectors"], strict=True):
            assert np.allclose((a + a.T) @ vector, value * np.array(vector))
    scaled = tools.value("solve_linear_system", matrix=[[1e-20, 0], [0, 1]], right_side=[1, 1])
    assert scaled["solution"] == pytest.approx([1e20, 1])
    for singular in ([[0]], [[1, 2], [2, 4]], [[1, 2, 3], [4, 5, 6], [7, 8, 9]]):
        assert "singular" in tools.error("invert_matrix", matrix=singular)
    assert "row [1]" in tools.error("invert_matrix", matrix=[[1, 2], [3]])
    assert "not symmetric" in tools.error("eigen_decompose", matrix=[[1, 2], [3, 4]])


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
    shell.write("orrery.toml", f'[tools]\ntimeout = 2\ndatabases.lab = "{path.name}"')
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
    shell.write("orrery.toml", "tools.timeout = 1.5")
    shell.write("empty.db", "")
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    with Session(shell, "--file", "empty.db") as tools:
        hung = tools.error("query_database", database="empty.db", sql=endless.format("sum(i)"))
        assert "within 1.5 s" in hung
        found = tools.value(
            "query_database", database="empty.db", sql=endless.format("i"), max_rows=3
        )
        assert (found["rows"], found["truncated"]) == ([[1], [2], [3]], True)
