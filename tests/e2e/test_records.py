"""The formats that records come in, checked against Python's and Arrow's own writers."""

import csv
import gzip
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

COLUMNS = ("question", "answer")
ROWS = [{"question": 'Is "é" a, b; or\nc?', "answer": "1"}, {"question": "Why?", "answer": "2"}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def table(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def cells(rows):
    return [list(rows[0]), *(row.values() for row in rows)]


def run(shell, name, content, status=0):
    if content is not None:
        shell.write(name, content)
    return shell.run(name, *COLUMNS, program="drive-records", status=status)


def placed(shell, name, content=None):
    return [json.loads(line) for line in run(shell, name, content).out.split("\n")[:-1]]


def read(shell, name, content=None):
    return [fields for _, fields in placed(shell, name, content)]


CSV = table(cells(ROWS), lineterminator="\n")
SAVED = {
    "plain.jsonl": LINES,
    "windows.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "packed.JSONL.gz": gzip.compress(LINES.encode()),
    "lines.json": LINES.replace('"question"', '"Question"'),
    "no-extension": LINES.strip(),
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2),
    "indented.jsonl": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped.json": json.dumps({"version": 2, "data": ROWS}, indent=1),
    "plain.csv": CSV,
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "excel.csv": "\ufeffsep=;\r\n" + table(cells(ROWS), delimiter=";"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "tabs.txt": table(cells(ROWS), delimiter="\t"),
    "titled.csv": "Questions, May\n,\n\n" + CSV.replace("question,answer", " QUESTION ,Answer"),
    "gaps.csv": CSV.replace("Why", ",\n\nquestion,answer\nWhy"),
    "trailing.csv": table([[*row, ""] for row in cells(ROWS)]),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them_read_alike(shell, name):
    assert read(shell, name, SAVED[name]) == ROWS


def test_a_pipe_is_read(shell):
    out = shell.run("/dev/stdin", program="drive-records", stdin=LINES).out
    assert [json.loads(line)[1] for line in out.splitlines()] == ROWS


@pytest.mark.parametrize("seed", range(3))
def test_any_text_survives_every_format(shell, seed):
    """The files are long enough for characters and line endings to straddle the reader's pieces."""
    rng = random.Random(seed)
    alphabet = 'a,;\t"\\{}[] \né€😀'
    rows = [
        {name: f"<{''.join(rng.choices(alphabet, k=rng.randrange(200)))}>" for name in COLUMNS}
        for _ in range(2500)
    ]
    assert read(shell, "a.csv", table(cells(rows), delimiter=",;\t"[seed])) == rows
    assert read(shell, "a.json", json.dumps(rows, ensure_ascii=False, indent=seed or None)) == rows


def test_a_place_is_the_line_where_its_record_begins(shell):
    places = [place for place, _ in placed(shell, "a.csv", "A title\r\n" + table(cells(ROWS)))]
    assert places == ["a.csv, line 3", "a.csv, line 5"]


def test_text_that_only_begins_with_a_quotation_keeps_it(shell):
    rows = read(shell, "a.tsv", 'question\tanswer\n"Heavy" water is 5" deep?\t1\n')
    assert rows == [{"question": '"Heavy" water is 5" deep?', "answer": "1"}]


REFUSED = {
    "two.jsonl": (LINES + '{"a": 1,}\n7\n', "line 3: this is not valid JSON", "line 4: a record"),
    "endless.jsonl": (LINES + "x\n" * 10_000, "the first 20 problems"),
    "deep.json": ("[" * 100_000, "line 1: the file must be one array of JSON objects"),
    "short.json": (json.dumps(ROWS)[:-1], "may be cut short"),
    "short.jsonl.gz": (gzip.compress(LINES.encode())[:-9], "unexpected end of file"),
    "latin.csv": (CSV.encode("latin-1"), "line 2: this is not UTF-8"),
    "wide.csv": (CSV.encode("utf-16"), "line 1: this is not UTF-8"),
    "shifted.csv": ("question,answer,unit\nA?,1,\nx, or y?,2,\n", "line 3: 4 cells"),
    "open.csv": ('question,answer\n"A?,1\n"B?",2\n', "line 2: a cell opens a quote"),
    "twice.csv": ("question,answer,Answer\nA?,1,2\n", 'two columns are called "answer"'),
    "formula.csv": ("question,answer\nA?,#NAME?\n", "line 2: the column answer holds"),
    "book.xlsx": (b"PK\x03\x04\x14\x00", "save it as CSV"),
    "pointer.csv": ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "text.parquet": (LINES, "cannot read text.parquet as Parquet"),
    "absent.csv": (None, "No such file"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(shell, name):
    content, *causes = REFUSED[name]
    message = run(shell, name, content, status=2).err
    assert all(cause in message for cause in [name, *causes]), message


def test_a_file_that_unpacks_without_end_is_refused(shell):
    padded_record = gzip.compress(b"{}" + b" " * (8 << 20) + b"\n")
    assert "unpacks past the limit" in run(shell, "a.jsonl.gz", padded_record * 999, status=2).err


def test_parquet_values_become_json(shell):
    columns = {
        "Text": pa.array(["é", None]).dictionary_encode(),
        "whole": pa.array([0, 2**62]),
        "single": pa.array([0.1, float("nan")], pa.float32()),
        "flag": pa.array([True, False]),
        "list": pa.array([["a", "b"], []], pa.large_list(pa.string())),
        "map": pa.array([[("A", "x")], None], pa.map_(pa.string(), pa.string())),
        "image": pa.array([{"bytes": b"\xff\xd8\xff", "path": None}, None]),
    }
    pq.write_table(pa.table(columns), shell.folder / "a.parquet", row_group_size=1)
    first = ["é", 0, 0.1, True, ["a", "b"], {"A": "x"}]
    first.append({"bytes": "data:;base64,/9j/", "path": None})
    second = [None, 2**62, None, False, [], None, None]
    assert placed(shell, "a.parquet") == [
        [f"a.parquet, row {number}", dict(zip(map(str.lower, columns), values, strict=True))]
        for number, values in [(1, first), (2, second)]
    ]
