"""Writes datasets and loads them through drive-dataset."""

import base64
import csv
import hashlib
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

METALS = ["Iron", "Gold", "Zinc"]


def png(shade):
    out = io.BytesIO()
    Image.new("L", (8, 8), shade).save(out, "PNG")
    return out.getvalue()


def data_url(image):
    return "data:image/png;base64," + base64.b64encode(image).decode()


def digest(image):
    return hashlib.sha256(image).hexdigest()


def write(shell, name, rows):
    """Writes `rows` in the format of `name`; a table gets lists as Python prints them."""
    if name.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist(rows), shell.write(name, ""))
    elif name.endswith(".csv"):
        out = io.StringIO()
        writer = csv.DictWriter(out, dict.fromkeys(key for row in rows for key in row))
        writer.writeheader()
        writer.writerows(rows)
        shell.write(name, out.getvalue())
    elif name.endswith(".json"):
        shell.write(name, json.dumps(rows, indent=2))
    else:
        shell.write(name, "".join(json.dumps(row) + "\n" for row in rows))
    return name


def load(shell, name, *flags):
    return shell.run(name, *flags, program="drive-dataset").json


def column(shell, field, name, *flags):
    return [item[field] for item in load(shell, name, *flags)["items"]]


def refusal(shell, name, *flags):
    return shell.run(name, *flags, program="drive-dataset", status=2).err
