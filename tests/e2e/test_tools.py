"""Arguments, references, the catalogue, and instances with their journal."""

import base64
import io
import json
import time

import numpy as np
import pytest
from PIL import Image
from team import patiently
from tool_client import META, Session, run_job

LAB = """
import os, random, time
from typing import Annotated, Literal
from orrery import Type

def warm(start: Annotated[float, Type("temperature", "K")],
         rise: Annotated[float, Type("temperature_difference", "K")] = 0,
         ) -> Annotated[float, Type("temperature", "K")]:
    return start + rise if start < 1e9 else float("nan")

def mean(lengths: Annotated[list[float], Type("length[]", "m")],
         ) -> Annotated[float, Type("length", "m")]:
    return sum(lengths) / len(lengths)

def heating() -> Annotated[float, Type("temperature_difference", "K")]:
    return 10

def switch(on: bool):
    return on

def measure():
    peaks = [{"at": 1.5}, {"at": 0.1 + 0.2}]
    gap = {"value": 0.1, "unit": "hartree"}
    return {"result": {"peaks": peaks, "band gap": gap}, "metadata": {}}

def echo(x: float, mode: Literal["a", "b"] = "a", anything=None):
    return {"x": x, "anything": anything}

def draw():
    return random.random()

def stamp(name: str):
    with open(name, "w") as file:
        file.write(str(time.time_ns()))
    return open(name).read()

def remove(name: str):
    os.remove(name)

def die(how: str):
    open("half-done.txt", "w").close()
    time.sleep(600) if how == "hang" else os.abort()
"""


@pytest.fixture
def lab(shell):
    with Session(shell, "--toolkit", shell.write("lab.py", LAB)) as session:
        yield session


def test_quantities_are_converted_and_checked(lab):
    assert lab.value("warm", start="25 °C", rise="9 °F")["result"] == pytest.approx(303.15)
    lengths = ["1 km", 2, {"value": 50, "unit": "cm"}]
    assert lab.value("mean", lengths=lengths)["result"] == pytest.approx(1002.5 / 3)
    assert lab.value("mean", lengths={"value": [1, 3], "unit": "km"})["result"] == 2000
    assert "must be non-negative" in lab.error("warm", start="-300 °C")
    assert "lengths[1]: cannot convert" in lab.error("mean", lengths=[1, "2 s"])
    assert "undefined" in lab.error("warm", start=1e10)
    assert "must be positive" in lab.error("photon_convert", wavelength=0)


def test_no_unit_is_dropped_or_relabelled(lab):
    lab.value("photon_convert", wavelength=500)
    lab.value("heating")
    lab.value("warm", start=300, rise="$r2")
    assert "of type temperature_difference, not" in lab.error("warm", start="$r2")
    assert "of type temperature, not" in lab.error("warm", start=1, rise="$r3")
    length = {"value": "$r1.wavelength", "to": "cm"}
    assert "is in nm, but from says m" in lab.error("convert_units", **length, **{"from": "m"})
    found = lab.value("convert_units", **length, **{"from": "nanometres"})
    assert found["value"] == pytest.approx(5e-5)
    rise = {"value": "$r2", "from": "K", "to": "°F"}
    assert "set difference" in lab.error("convert_units", **rise)
    assert lab.value("convert_units", **rise, difference=True)["value"] == pytest.approx(18)
    assert "has only" in lab.error("photon_convert", energy={"value": 2, "units": "keV"})
    for wavenumber in ("5 rad/cm", {"value": 5, "unit": "rad/m"}):
        assert "2π" in lab.error("photon_convert", wavenumber=wavenumber)


def test_text_for_a_flag_is_read_or_refused(lab):
    assert [lab.value("switch", on=text)["result"] for text in ("False", "true")] == [False, True]
    assert "give true or false" in lab.error("switch", on="no")


@pytest.mark.parametrize(
    "signature, message",
    [
        ("(x: dict[str, nm])", "within `x` of f"),
        ("(x: Record)", "within `x` of f"),
        ("() -> list[Record]", "within `result` of f"),
        ("() -> tuple[nm, float]", "within `result` of f"),
        ("(x: Annotated[float, Type('length', 'eV')])", "eV is not a unit of length"),
    ],
)
def test_a_type_that_cannot_be_honoured_is_refused(shell, signature, message):
    code = f"""
from typing import Annotated, TypedDict
from orrery import Type
nm = Annotated[float, Type("length", "nm")]
class Record(TypedDict):
    size: nm
def f{signature}: ...
"""
    kit = shell.write("kit.py", code)
    assert message in shell.run("tools", "list", "--toolkit", kit, status=2).err


def test_an_error_names_every_problem_and_its_remedy(lab):
    text = lab.error("solve_linear_system", matrx=[[1]], right_side=["one"])
    assert 'did you mean "matrix"?' in text and "right_side[0] cannot be" in text
    assert "matrix is missing" in text and "call eigen_decompose or invert_matrix" in text
    lab.value("molar_mass", formula="H2O")
    text = lab.error("invert_matrix", matrix="$r2.composition")
    assert "of type composition, not square_matrix" in text and "eigen_decompose" in text
    assert "it has molar_mass, composition" in lab.error("echo", x="$r2.mass")
    assert "$r1 is a call that failed" in lab.error("echo", x="$r1.solution")
    assert "does not exist" in lab.error("echo", x="$r40")
    assert "cannot convert" in lab.error("photon_convert", energy="$r2.molar_mass")


def test_results_pass_by_reference_with_their_units(lab):
    wavelength = lab.value("photon_convert", energy=2.5)["wavelength"]
    found = lab.value("mean", lengths=["$r1.wavelength", "1 um"])["result"]
    assert found == pytest.approx((wavelength * 1e-9 + 1e-6) / 2, rel=1e-14)
    assert lab.value("photon_convert", energy="$r1")["energy"] == 2.5
    lab.value("measure")
    found = lab.value(
        "echo", x="$r4.result.peaks[-1].at", anything={"all": ["$r4.result.peaks[0]"]}
    )
    assert found == {"x": 0.1 + 0.2, "anything": {"all": [{"at": 1.5}]}}
    for gap in ('$r4.result["band gap"]', "$r4.result.band gap.value"):
        assert lab.value("photon_convert", energy=gap)["energy"] == pytest.approx(2.7211386)
    assert "is a list of 2" in lab.error("echo", x="$r4.result.peaks[2]")


def test_a_large_matrix_is_summarised_and_passed_on_whole(lab):
    matrix = np.random.default_rng(0).normal(size=(120, 120))
    text = lab.text("invert_matrix", matrix=matrix.tolist())
    assert text.startswith("$r1.inverse = [[") and "120 in all" in text and len(text) < 2000
    assert np.allclose(lab.value("invert_matrix", matrix="$r1")["inverse"], matrix)
    assert "too large" in lab.error("echo", x=1, anything=["$r1"] * 1000)


def test_an_untyped_tool_is_refused_only_plain_mistakes(lab):
    assert lab.value("echo", x="2.5", mode=None)["x"] == 2.5
    assert lab.value("echo", x=[1, 2], anything="$5 or $r1 each") == {
        "x": [1, 2],
        "anything": "$5 or $r1 each",
    }
    assert "x cannot be" in lab.error("echo", x="5 deg")
    assert 'one of ["a","b"]' in lab.error("echo", x=1, mode="c")
    assert "x is missing" in lab.error("echo")


def test_the_commands_list_show_and_call(shell):
    listed = shell.run("tools", "list", "--json").json
    assert {"name": "molar_mass", "discipline": "chemistry"}.items() <= next(
        tool for tool in listed if tool["name"] == "molar_mass"
    ).items()
    assert "molar_mass (molar_mass, in g/mol)" in shell.run("tools", "show", "molar_mass").out
    assert 'did you mean "molar_mass"?' in shell.run("tools", "show", "molarmass", status=2).err
    assert "molar_mass" in shell.run("tools", "call", "molecular_weight", "{}", status=2).err
    assert "18.015" in shell.run("tools", "call", "molar_mass", '{"formula": "H2O"}').out
    failed = shell.run("tools", "call", "molar_mass", '{"formula": "Qq"}', "--json", status=1)
    assert failed.json["is_error"] and "no element Qq" in failed.err
    assert "JSON object" in shell.run("tools", "call", "molar_mass", "H2O", status=2).err
    assert shell.run("tools", "list", "--no-tools", "--json").json == []


@pytest.mark.parametrize(
    "question, best",
    [
        ("What is the molecular weight of glucose?", "molar_mass"),
        ("Find the energies of photons whose wavelengths are 400 nm.", "photon_convert"),
        ("Diagonalising this matrix gives which eigenvalues?", "eigen_decompose"),
        ("Diagonalising this Hamiltonian gives which levels?", "quantum_eigenstates"),
        ("pulley acceleration", "connected_bodies"),
    ],
)
def test_search_puts_the_fitting_tool_first(shell, question, best):
    assert shell.run("tools", "list", *question.split(), "--json").json[0]["name"] == best


def test_saving_outputs_replaces_no_other_file(shell):
    shell.write("out/a.txt", "mine")
    for _ in range(2):
        shell.run("tools", "call", "write_file", '{"path": "a.txt", "text": "new"}', "--out", "out")
    saved = {path.name: path.read_text() for path in (shell.folder / "out").iterdir()}
    assert saved == {"a.txt": "mine", "a-2.txt": "new"}


@pytest.mark.parametrize("busy", [False, True])
def test_a_terminated_server_saves_its_files_even_past_one_in_the_way(shell, busy):
    shell.write("out/c", "mine")
    tools = Session(shell, "--out", "out")
    for path in ("c/b.txt", "d.txt"):
        tools.value("write_file", path=path, text="new")
    if busy:
        params = {"name": "execute_code", "arguments": {"code": "import time; time.sleep(99)"}}
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        tools.tell(json.dumps(call | {"params": params | {"_meta": META}}))
        time.sleep(0.2)
    tools.process.terminate()
    tools.process.wait(20)
    shell.finish(tools.process, status=3)
    saved = [(shell.folder / "out" / path).read_text() for path in ("c", "c-2/b.txt", "d.txt")]
    assert saved == ["mine", "new", "new"]


def test_tools_of_one_name_do_not_replace_each_other(shell):
    flags = []
    for number, file in enumerate(["a/kit.py", "b/kit.py", "c/kit.py"]):
        flags += ["--toolkit", shell.write(file, f"def molar_mass():\n    return {number}")]
    with Session(shell, *flags) as tools:
        names = [name for name in tools.tools() if "molar_mass" in name]
        assert names[0] == "molar_mass" and len(names) == 4
        assert [tools.value(name)["result"] for name in names[:3]] == [0, 1, 2]
        assert "g/mol" in tools.text(names[3], formula="H2")


@pytest.mark.parametrize(
    "table, message",
    [
        ("timeot = 3", 'line 2: unknown key "timeot"; did you mean "timeout"?'),
        ('databases.lab = "no.db"', "line 2: there is no no.db"),
        ("servers.a = {}", "a command or a url"),
        ('servers.a = {command = ["no-such-program"]}', "no-such-program"),
        ('servers.a = {command = ["true"], variables = ["UNSET"]}', "UNSET is not set"),
        ('servers.a = {command = ["true"]}', "the MCP server a gave no tools"),
        ('toolkits.a = {file = "broken.py"}', "ZeroDivisionError"),
    ],
)
def test_a_bad_configuration_is_explained(shell, table, message):
    shell.write("broken.py", "1 / 0")
    shell.write("orrery.toml", f"[tools]\n{table}")
    assert message in shell.run("tools", "list", status=2).err


def test_a_hang_or_a_crash_is_an_error_and_the_task_goes_on(shell):
    calls = [["die", {"how": "hang"}], ["die", {"how": "crash"}], ["echo", {"x": 1}], ["ecko", {}]]
    kit = str(shell.write("lab.py", LAB))

    def check(seconds):
        hung, crashed, fine, unknown = run_job(
            shell, *calls, toolkits=[kit], configuration=f"timeout = {seconds}"
        )
        assert hung["is_error"] and f"within {seconds} s" in hung["text"]
        assert [file["path"] for file in hung["files"]] == ["half-done.txt"]
        assert crashed["is_error"] and "crashed" in crashed["text"]
        assert not fine["is_error"] and fine["value"]["x"] == 1
        assert unknown["is_error"] and 'did you mean "echo"?' in unknown["text"]

    patiently(check)


def test_a_resumed_task_replays_and_gets_its_workspace_back(shell):
    job = {
        "store": "store",
        "toolkits": [str(shell.write("lab.py", LAB))],
        "files": {"in.txt": "given", "old.txt": ""},
    }
    calls = [["stamp", {"name": "a"}], ["remove", {"name": "old.txt"}], ["stamp", {"name": "b"}]]
    first = run_job(shell, *calls, **job)
    assert run_job(shell, *calls, **job, out="out") == first
    assert (shell.folder / "out/b").read_text() == first[2]["value"]["result"]

    more = [["read_file", {"path": "a"}], ["list_files", {}], ["echo", {"x": 1, "anything": "$r1"}]]
    *replayed, read, listed, echoed = run_job(shell, *calls[:2], *more, **job)
    assert replayed == first[:2]
    assert read["value"]["text"] == echoed["value"]["anything"] == first[0]["value"]["result"]
    assert [file["path"] for file in listed["value"]["files"]] == ["a", "in.txt"]

    for change in ({"draw": "other"}, {"seed": 1}, {"files": {"in.txt": "changed"}}):
        assert run_job(shell, calls[0], **job | change) != first[:1]


def test_a_resumed_task_gets_its_empty_folders_back(shell):
    scripts = [
        "os.makedirs('res/deep'); os.mkdir('gone'); os.mkdir('full')",
        "os.rmdir('gone'); open('full/x', 'w')",
        "sorted(glob.glob('**', recursive=True))",
    ]
    calls = [["execute_code", {"code": f"import glob, os; {code}"}] for code in scripts]
    run_job(shell, *calls[:2], store="store")
    found = run_job(shell, *calls, store="store")[2]["value"]["value"]
    assert found == ["full", "full/x", "res", "res/deep"]


def test_editing_a_module_that_a_toolkit_imports_runs_it_anew(shell):
    kit = str(shell.write("kit.py", "import constants\ndef get():\n    return constants.K"))
    for value in (1, 2):
        shell.write("constants.py", f"K = {value}")
        assert run_job(shell, ["get", {}], toolkits=[kit], store="store")[0]["value"] == {
            "result": value
        }


def test_random_numbers_follow_from_the_seed_even_after_resuming(shell):
    job, calls = {"toolkits": [str(shell.write("lab.py", LAB))]}, [["draw", {}]] * 2
    whole = run_job(shell, *calls, **job)
    run_job(shell, calls[0], **job, store="store")
    assert run_job(shell, *calls, **job, store="store") == whole
    assert whole[0]["value"] != whole[1]["value"]
    assert run_job(shell, *calls, **job, seed=1) != whole


def test_tasks_do_not_see_each_others_files(shell):
    calls = [["list_files", {}], ["write_file", {"path": "mine", "text": "x"}]]
    job = json.dumps({"calls": calls, "tasks": 8, "threads": 4, "store": "store"})
    tasks = shell.run(job, program="drive-instance").json["tasks"]
    assert [task["results"][0]["value"] for task in tasks] == [{"files": []}] * 8


def test_pictures_come_back_bounded_and_replay(shell):
    code = """
from PIL import Image
for n in range(6): Image.new("RGB", (20 + n, 10)).save(f"p{n}.png")
open("broken.png", "wb").write(b"\\x89PNG no more")"""
    with Session(shell) as tools:
        text, *images = tools.call("execute_code", code=code)["content"]
    sizes = [Image.open(io.BytesIO(base64.b64decode(image["data"]))).size for image in images]
    assert sizes == [(20, 10), (21, 10), (22, 10), (23, 10)]
    assert "damaged" in text["text"] and "too many" in text["text"]
    first, again = (run_job(shell, ["execute_code", {"code": code}], store="s") for _ in range(2))
    assert first == again and len(again[0]["images"]) == 4
