"""Python files as tools, and execute_code."""

import random
import shutil
import subprocess

import numpy as np
from conftest import ROOT

DECLARED = '''
    from __future__ import annotations
    import enum, functools
    from dataclasses import dataclass
    from math import sqrt
    from typing import Annotated, Literal
    import numpy as np, numpy.typing
    from orrery import Type, tool

    class Phase(enum.Enum):
        GAS = "gas"

    @dataclass
    class Planes:
        spacings: list[Annotated[float, Type("length", "nm")]]
        count: int

    @dataclass
    class Point:
        x: float

    @tool(discipline="materials", stage="analysis")
    def bragg(wavelength: Annotated[float, Type("wavelength", "nm"), "Of the beam."],
              angles: list[float], order: int = 1, mode: Literal["a", "b"] | None = None,
              scale=1, other: Undefined = None) -> Planes | None:
        """Spacing of planes.

        Args:
            angles (list): Half of each
                scattering angle.
            order: 衍射级数
        """

    @functools.cache
    def numpy_style(x, y):
        """Adds.

        Parameters
        ----------
        x : float
            The first.

        :param float y: The second.
        """

    def kinds(n: int, /, a: np.ndarray | None, p: Phase, t: tuple[int, str], d: Point, z: complex):
        return [type(value).__name__ for value in (n, a, p, t, d, z)]

    def _either(z: list[float | complex], raw: list, a: np.ndarray):
        return repr(z), raw, a.dtype.name

    def _whole(x: Annotated[float, Type("", "m")], n: float,
               sizes: Annotated[np.ndarray | None, Type("", "m")],
               weights: np.typing.NDArray[np.float64], indices: np.ndarray):
        return repr([x, n]), [array.dtype.kind for array in (sizes, weights, indices)]

    def _private(): ...
    def main(): ...

    class Counter:
        total = 0
        def add(self, step: int):
            self.total += step
            return self.total

    class Needy:
        def __init__(self, x): ...
        def get(self): ...
'''


def test_schemas_come_from_annotations_defaults_and_docstrings(sandbox):
    tools = sandbox.toolkit(DECLARED).tools()
    assert list(tools) == ["bragg", "numpy_style", "kinds"]
    bragg = tools["bragg"]
    assert bragg["description"] == "Spacing of planes."
    assert bragg["inputSchema"]["required"] == ["wavelength", "angles"]
    assert bragg["inputSchema"]["properties"] == {
        "wavelength": {"type": "number", "description": "Of the beam."},
        "angles": {
            "type": "array",
            "items": {"type": "number"},
            "description": "Half of each scattering angle.",
        },
        "order": {"type": "integer", "description": "衍射级数", "default": 1},
        "mode": {"anyOf": [{"enum": ["a", "b"]}, {"type": "null"}]},
        "scale": {"type": "number", "default": 1},
        "other": {},
    }
    assert bragg["_meta"]["orrery/tool"] == {
        "discipline": "materials",
        "stage": "analysis",
        "inputs": [{"name": "wavelength", "type": "wavelength", "unit": "nm"}],
        "outputs": [{"name": "spacings", "type": "length[]", "unit": "nm"}],
    }
    assert tools["numpy_style"]["inputSchema"]["properties"] == {
        "x": {"description": "The first."},
        "y": {"description": "The second."},
    }


def test_arguments_arrive_as_their_annotated_types(sandbox):
    task = sandbox.toolkit(DECLARED)
    given = {"n": 2.0, "a": [1], "p": "gas", "t": [1, "a"], "d": {"x": 0}}
    names = task.call("kinds", **given, z={"real": 1, "imag": 2})["result"]
    assert names == ["int", "ndarray", "Phase", "tuple", "Point", "complex"]
    assert "'z'; it takes n, a, p, t, d, z" in task.call("kinds", **given)


def test_complex_numbers_are_rebuilt_only_where_annotated(sandbox):
    z = {"real": 0, "imag": 2}
    task = sandbox.toolkit(DECLARED, functions=["_either"])
    result = task.call("_either", z=[1, z, "3j"], raw=[z | {"real": "x"}], a=[[1, z]])["result"]
    assert result == ["[1, 2j, 3j]", [{"real": "x", "imag": 2}], "complex128"]


def test_whole_numbers_become_floats_where_they_have_a_unit(sandbox):
    task = sandbox.toolkit(DECLARED, functions=["_whole"])
    result = task.call("_whole", x=1, n=2, sizes=[1, 3], weights=[1], indices=[1])["result"]
    assert result == ["[1.0, 2]", ["f", "f", "i"]]


def test_named_methods_share_one_object(sandbox):
    task = sandbox.toolkit(DECLARED, functions=["Counter.add", "add", "get", "absent", "main"])
    assert list(task.tools()) == ["Counter.add", "add", "main"]
    assert [task.call(name, step=2) for name in ("Counter.add", "add")] == [
        {"result": 2},
        {"result": 4},
    ]
    assert task.rpc("tools/call", {"name": "bragg"})["error"]["code"] == -32602


EVALUATE = """
    import collections, ctypes, dataclasses, os, random, sys
    import numpy as np, scipy.sparse

    def evaluate(code: str):
        return eval(code)
"""


def test_results_become_json(sandbox):
    task = sandbox.toolkit(EVALUATE)
    for code, expected in {
        "np.eye(2, dtype=np.float32)": [[1, 0], [0, 1]],
        "(np.int64(3), np.bool_(1), np.longdouble(0.5), {2, 1})": [3, True, 0.5, [1, 2]],
        "np.array([1j])": [{"real": 0, "imag": 1}],
        "[np.nan, -np.inf, 2**70]": ["NaN", "-Infinity", "1180591620717411303424"],
        "scipy.sparse.eye_array(2)": [[1, 0], [0, 1]],
        "[scipy.sparse.coo_matrix(([5], ([1], [2])), (200, 200))]": [
            {"shape": [200, 200], "indices": [[1], [2]], "values": [5]}
        ],
        "[dataclasses.make_dataclass('P', ['x'])(1), {np.int64(1): 2}]": [{"x": 1}, {"1": 2}],
        "[object(), 'a\\udc80', {'error': 0.1}]": ["<object object>", "a?", {"error": 0.1}],
        "print('only printed')": "only printed",
        "[print('{'), os.system('echo {; cat'), os.write(1, b'{')]": [None, 0, 1],
    }.items():
        assert task.call("evaluate", code=code) == {"result": expected}


def test_failures_are_errors_with_a_short_reason(sandbox):
    task = sandbox.toolkit(EVALUATE)
    for code, reason in {
        "1 / 0": "ZeroDivisionError: division by zero (kit.py, line 6)",
        "sys.exit(3)": "it called sys.exit(3) (kit.py, line 6)",
        "{'result': None, 'metadata': {'error': 'no such alloy'}}": "no such alloy",
        "{'result': 0, 'metadata': {'status': 'error', 'message': 'diverged'}}": "diverged",
        "{'status': 'error', 'error': 'too cold'}": "too cold",
        "{'success': False, 'error': 'no convergence', 'steps': 9}": "no convergence",
        "{'error': 'no root', 'value': None}": "no root",
        "(a := [], a.append(a))": "its result holds itself, or is nested over 50 deep",
    }.items():
        assert task.call("evaluate", code=code) == reason
    uncertain = {"result": 2.5, "metadata": {"error": 0.1}}
    assert task.call("evaluate", code=repr(uncertain)) == uncertain


def test_a_crashed_toolkit_starts_again_in_its_workspace(sandbox, shell):
    task = sandbox.toolkit(EVALUATE)
    crash = {"name": "evaluate", "arguments": {"code": "os.mkdir('kept'), ctypes.string_at(1)"}}
    assert task.rpc("tools/call", crash)["failure"] == "crashed (Segmentation fault)"
    assert task.python(shell.folder / "kit.py").call("evaluate", code="os.listdir()") == {
        "result": ["kept"]
    }


def test_random_numbers_follow_from_the_seed(sandbox):
    code = "random.random(), np.random.rand(), np.random.default_rng().random(), hash('a')"
    first, again, other = (
        sandbox.toolkit(EVALUATE, seed=seed).call("evaluate", code=code)["result"]
        for seed in (7, 7, 8)
    )
    assert first == again and first[2] != other[2]
    assert first[:2] == [random.Random(7).random(), np.random.RandomState(7).rand()]
    call = {"name": "evaluate", "arguments": {"code": code}, "_meta": {"orrery/seed": 7}}
    assert (
        sandbox.toolkit(EVALUATE).rpc("tools/call", call)["result"]["structuredContent"]["result"]
        == first
    )


def test_functions_of_one_name_stay_apart(sandbox):
    tasks = [sandbox.toolkit(f"def f(): return {n}", name=f"{n}/kit.py") for n in range(2)]
    assert [task.call("f") for task in tasks] == [{"result": 0}, {"result": 1}]


def test_a_toolkit_sees_its_modules_and_no_neighbour(sandbox, shell):
    for name in (
        "checkout/dataset/gold.json",
        "checkout/kits/optics/gold.json",
        "checkout/kits/optics/unused.py",
    ):
        shell.write(name, "42")
    shell.write("checkout/kits/optics/sibling.py", "from common.deep import A")
    shell.write("checkout/common/__init__.py", "")
    shell.write("checkout/common/deep.py", "from .deeper import A")
    shell.write("checkout/common/deeper.py", "A = 5")
    code = """
        import pathlib, sibling
        def look():
            root = pathlib.Path(__file__).parents[2]
            return sibling.A, sorted(path.name for path in root.rglob("*.*[yn]"))
    """
    task = sandbox.toolkit(code, name="checkout/kits/optics/kit.py")
    seen = ["__init__.py", "deep.py", "deeper.py", "kit.py", "sibling.py"]
    assert task.call("look") == {"result": [5, seen]}


def test_what_a_toolkit_writes_lands_in_each_workspace(sandbox, shell):
    code = """
        import os, pathlib, sqlite3
        os.mkdir("mid")
        sqlite3.connect("mid/data.db").execute("create table t (x)")
        def save():
            beside = pathlib.Path(__file__).with_name("plot.txt")
            beside.write_text("made")
            return beside, beside
    """
    for _ in range(2):
        task = sandbox.toolkit(code)
        assert task.call("save") == {"result": ["plot.txt"] * 2}
        assert task.do("changes")["written"] == ["mid/data.db", "plot.txt"]
    assert [path.name for path in shell.folder.iterdir()] == ["kit.py"]


def test_grants_reach_only_their_own_toolkit(sandbox):
    code = "[os.environ.get(name) for name in ('LAB_KEY', 'OPENAI_API_KEY')]"
    granted = sandbox.toolkit(EVALUATE, environment=["LAB_KEY=k"])
    assert granted.call("evaluate", code=code) == {"result": ["k", None]}
    assert sandbox.toolkit(EVALUATE).call("evaluate", code=code) == {"result": [None, None]}


def test_a_bad_file_is_explained(sandbox, shell):
    for name, cause in {
        "absent.py": "no such file",
        shell.write("bad.py", "\ndef f(:"): "line 2",
    }.items():
        assert cause in sandbox.task().do("python", source={"file": str(name)})["error"]
    message = sandbox.toolkit("\nimport not_in_our_table").rpc("tools/list")["error"]["message"]
    assert "No module named 'not_in_our_table' (kit.py, line 2)" in message


def test_code_gives_its_output_value_and_figures(sandbox):
    task = sandbox.task().python()
    assert list(task.tools()) == ["execute_code"]
    code = """
import matplotlib.pyplot as plt, sympy
from rdkit import Chem
from scipy.special import sph_harm
print(Chem.MolFromSmiles("c1ccccc1").GetNumAtoms())
plt.plot([1, 2]); plt.show()
sympy.integrate("x**2")
"""
    outputs = {"output": "6", "value": "x**3/3", "figures": ["figure_1.png"]}
    assert task.call("execute_code", code=code) == outputs
    assert task.sh("head -c 4 figure_1.png | tail -c 3") == "PNG"


def test_each_show_makes_a_picture(sandbox):
    code = """
import matplotlib; matplotlib.use("Agg")
from matplotlib.pyplot import close, plot, show
plot([1, 2]); show(); plot([2, 1]); show(); close()
"""
    figures = sandbox.task().python().call("execute_code", code=code)["figures"]
    assert figures == ["figure_1.png", "figure_2.png"]


def test_files_left_open_are_whole(sandbox):
    task = sandbox.task().python()
    code = "import gzip; f = open('a', 'w'); f.write('x'); g = gzip.open('b', 'wt'); g.write('y')"
    task.call("execute_code", code=code + "; 1 / 0")
    code = "import gzip; open('a').read(), gzip.open('b', 'rt').read()"
    assert task.call("execute_code", code=code) == {"value": ["x", "y"]}


def test_a_table_with_a_repeated_index_keeps_its_rows(sandbox):
    code = "import pandas; pandas.DataFrame({'x': [1, 2]}, index=['a', 'a'])"
    table = sandbox.task().python().call("execute_code", code=code)["value"]
    assert table == {"index": ["a", "a"], "columns": ["x"], "data": [[1], [2]]}


def test_only_files_last_between_calls(sandbox):
    task = sandbox.task().python()
    task.call("execute_code", code="import math; math.pi = x = 3; open('m.py', 'w').write('y = 4')")
    code = "import math, m; math.pi > 3, 'x' in globals(), m.y"
    assert task.call("execute_code", code=code) == {"value": [True, False, 4]}


def test_failing_code_says_where_and_the_next_call_works(sandbox):
    task = sandbox.task().python()
    for code, ending in {
        "print('so far')\n[][0]": "so far\nline 2: [][0]\nIndexError: list index out of range",
        "x = (": "SyntaxError: '(' was never closed",
        "import ctypes; ctypes.string_at(1)": "Python ended early: Segmentation fault",
        "raise SystemExit(2)": "SystemExit: 2",
    }.items():
        assert task.call("execute_code", code=code).endswith(ending)
    output = task.call("execute_code", code="print('a' * 10**7 + 'z'); exit()")["output"]
    assert len(output) < 10**5 and output.endswith("az")


def test_two_processes_install_packages_once(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / "environment-python.yml", tmp_path)
    manager = tmp_path / "micromamba"
    manager.write_text(
        f'#!/bin/sh\necho "$@" >> {tmp_path}/calls; sleep 0.2\n'
        'mkdir -p "$4/conda-meta" "$4/bin"; ln -sf /bin/true "$4/bin/python"'
    )
    manager.chmod(0o755)

    def install(*packages):
        command = [tmp_path / "scripts/install-python", *packages]
        path = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
        return subprocess.Popen(command, env=path, stderr=subprocess.PIPE, text=True)

    notices = [process.communicate()[1] for process in (install(), install())]
    assert sum("Installing them, once" in notice for notice in notices) == 1
    assert [install("ase").wait() for _ in range(2)] == [0, 0]
    first, second = (tmp_path / "calls").read_text().splitlines()
    assert first.startswith("create") and "scipy=1.16" in first
    assert second.startswith("install") and "scipy=1.16" in second and second.endswith(" ase")


def test_arguments_arrive_as_annotated_and_nothing_shown_is_lost(shell):
    shell.write(
        "lab.py",
        """
import numpy as np, numpy.typing as npt, pandas as pd, matplotlib.pyplot as plt

def kinds(a: np.ndarray, b: npt.ArrayLike, c: pd.Series, d: float, e: npt.NDArray[np.int64]):
    print("WARNING: it did not converge")
    return [str(a.dtype), str(b.dtype), type(c).__name__, type(d).__name__, str(e.dtype)]

def draw():
    plt.plot([1, 2])
""",
    )

    def call(name, arguments):
        return shell.run("tools", "call", name, arguments, "--toolkit", "lab.py", "--json").json

    result = call("kinds", '{"a": [1.0], "b": [1e7], "c": [1], "d": 1.0, "e": [1]}')
    assert result["value"]["result"] == ["float64", "float64", "Series", "float", "int64"]
    assert "did not converge" in result["text"]
    assert len(call("draw", "{}")["images"]) == 1
