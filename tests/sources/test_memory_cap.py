"""Under a real cap on memory, a file past a limit is refused by that limit, and not for want of memory.

The limits are lowered twentyfold, so that the files take a second to write. None fits under the cap once decoded.
"""

import gzip
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from helpers import Known, write
from pyarrow import feather, parquet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to RLIMIT_DATA")

LONG, WIDE, CLASSES = 30_000_000, 60_000, 1000  # rows of a long table, and the rows and columns of a wide one
SCORES = "[" + ",".join(["1"] + ["0"] * (CLASSES - 1)) + "]"
CAPPED = """
import resource, sys
import psutil, pyarrow.csv, pyarrow.parquet
from evalreport.sources import limits
for name in ("MOST_ROWS", "MOST_SCORES", "MOST_JSON_VALUES", "MOST_WORKBOOK_BYTES"):
    setattr(limits, name, getattr(limits, name) // int(sys.argv[2]))
from evalreport import InputError, evaluate_file
cap = psutil.Process().memory_info().data + 200 * 2**20
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
try:
    print(evaluate_file(sys.argv[1]).input.rows, "rows were read")
except InputError as error:
    print(error)
"""


def capped(path, lowered_by=20, stdin=None):
    # Each thread's stack would count, and Arrow's own allocator takes a gigabyte in advance.
    settings = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
    command = [sys.executable, "-c", CAPPED, str(path), str(lowered_by)]
    done = subprocess.run(command, stdin=stdin, env=os.environ | settings, capture_output=True, encoding="utf-8")
    return done.stdout + done.stderr


def text(head, line, rows):
    def written(path):
        content = (head + line * rows).encode()
        path.write_bytes(gzip.compress(content, 1) if path.suffix == ".gz" else content)

    return written


def typed(columns):
    def written(path):
        table = pa.table(columns())
        if path.suffix == ".parquet":
            parquet.write_table(table, path)
        else:
            feather.write_feather(table, path, chunksize=len(table))

    return written


def long_columns():
    return dict.fromkeys(["y_true", "y_pred"], np.zeros(LONG, np.int64))


def lists():
    return {"y_true": np.zeros(WIDE), "probs": pa.FixedSizeListArray.from_arrays(np.zeros(WIDE * CLASSES), CLASSES)}


def lists_as_text():
    return {"y_true": np.zeros(WIDE), "probs": pa.repeat(SCORES.replace("0", "0.000"), WIDE)}


def archive(path):
    """The scores are known only by their first rows, since their name says nothing."""
    scores = np.zeros((WIDE, CLASSES), np.float32, order="F")
    scores[:, 0] = 1
    np.savez(path, y_true=np.zeros(WIDE), cnn=scores)


def workbook(path):
    with zipfile.ZipFile(write(path, Known().frame())) as small:
        others = {name: small.read(name) for name in small.namelist() if name != "xl/sharedStrings.xml"}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as parts:
        for name, content in others.items():
            parts.writestr(name, content)
        parts.writestr("xl/sharedStrings.xml", b"<si><t>cat</t></si>" * 15_000_000)


WIDE_HEADER = ",".join(["y_true", *(f"prob_{index}" for index in range(CLASSES))]) + "\n"
RECORD = json.dumps({"y_true": 0, "probs": json.loads(SCORES)}, separators=",:")
FILES = {
    "long.csv": text("y_true,y_pred\n", "0,1\n", LONG),
    "long.csv.gz": text("y_true,y_pred\n", "0,1\n", LONG),
    "wide.csv": text(WIDE_HEADER, f"0,{SCORES[1:-1]}\n", WIDE),
    "lists.csv": text("y_true,probs\n", f'0,"{SCORES}"\n', WIDE),
    "lists.tsv.gz": text("y_true\tprobs\n", f"0\t{SCORES}\n", WIDE),
    "long.jsonl": text("", '{"y":0,"pred":1}\n', LONG // 4),
    "lists.jsonl": text("", RECORD.replace(",0", ",0.000") + "\n", WIDE),
    "text.jsonl": text("", json.dumps({"y_true": 0, "probs": SCORES}) + "\n", WIDE),
    "lists.json": text("[", RECORD + ",", WIDE),
    "long.parquet": typed(long_columns),
    "lists.parquet": typed(lists),
    "text.parquet": typed(lists_as_text),
    "long.feather": typed(long_columns),
    "lists.feather": typed(lists),
    "by-column.npz": archive,
    "inflating.xlsx": workbook,
}


@pytest.fixture
def path(tmp_path, name):
    FILES[name](tmp_path / name)
    yield tmp_path / name
    (tmp_path / name).unlink()


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused_before_it_is_unpacked(path):
    said = capped(path)
    assert "limit" in said and "Traceback" not in said, said


@pytest.mark.parametrize("name", ["long.csv", "lists.parquet"])
def test_standard_input_too(path):
    with path.open("rb") as stream:
        said = capped("-", stdin=stream)
    assert "limit" in said and "Traceback" not in said, said


@pytest.mark.parametrize("name", ["lists.parquet"])
def test_the_cap_stops_a_reading_in_full_and_not_a_small_one(path, tmp_path):
    assert "MemoryError" in capped(path, lowered_by=1)
    assert "90 rows were read" in capped(write(tmp_path / "small.parquet", Known().frame()))
