"""Limits are met before a file is unpacked, and what no role needs is not decoded."""

import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import Known, write
from pyarrow import feather, parquet

from evalreport import InputError, evaluate_file
from evalreport.core.files import Source
from evalreport.core.options import ReadingOptions
from evalreport.reading.loading import load_table

K = Known()
BULK = {
    "review": [f"{row} " + "words, and\nmore " * 100 for row in range(90)],
    "embedding": np.random.default_rng(0).normal(size=(90, 64)).tolist(),
}


def saved(path, frame):
    if path.suffix == ".feather":
        feather.write_feather(frame, path)
    elif path.suffix in (".json", ".jsonl"):
        frame.to_json(path, orient="records", lines=path.suffix == ".jsonl", double_precision=15)
    else:
        write(path, frame)
    return path


@pytest.mark.parametrize("ending", [".parquet", ".feather", ".jsonl", ".json", ".csv"])
def test_bulky_columns_are_read_only_when_asked_for(tmp_path, monkeypatch, ending):
    frame = K.frame(**BULK)
    if ending in (".parquet", ".feather"):
        frame["image"] = [b"\xff\xd8" * 2000] * 90
    path = saved(tmp_path / f"p{ending}", frame)
    bulky = [column for column in load_table(Source.at(path), ReadingOptions()).columns if column.is_bulky]
    assert [column.name for column in bulky] == list(frame.columns[6:])
    assert bulky[0].strings() == BULK["review"]

    monkeypatch.setattr("evalreport.sources.typed.nested.unwrapped", refusing_whole_bulk)
    K.check(evaluate_file(path))


def refusing_whole_bulk(cells):
    assert len(cells) < 90 or cells.nbytes < 90 * 100
    return cells


@pytest.mark.parametrize("image", [lambda pixels: pixels, lambda pixels: {"bytes": pixels, "path": "a.jpg"}])
def test_images_in_an_arrow_file_are_never_unpacked(tmp_path, image):
    rng = np.random.default_rng(0)
    images = [image(rng.integers(4, size=9000, dtype=np.uint8).tobytes()) for _ in range(90)]
    path = tmp_path / "p.feather"
    feather.write_feather(K.frame(tags=[["a"]] * 90, picture=images), path, compression="zstd")
    content = bytearray(path.read_bytes())
    content[20_000:100_000] = b"\xff" * 80_000  # among the images, which take nearly all of the file
    path.write_bytes(content)
    with pytest.raises(OSError, match="ZSTD"):
        feather.read_table(path)
    K.check(evaluate_file(path))


def test_a_flag_brings_a_list_that_no_header_speaks_for(tmp_path):
    path = write(tmp_path / "p.parquet", {"y_true": K.truth, "cnn": K.logits.tolist()})
    K.check(evaluate_file(path, scores="cnn", score_type="logit"))


@pytest.mark.parametrize("ending", [".parquet", ".feather", ".npz"])
def test_each_score_in_a_list_counts_before_any_is_read(tmp_path, monkeypatch, ending):
    monkeypatch.setattr("evalreport.sources.limits.MOST_SCORES", 50_000)
    monkeypatch.setattr("evalreport.sources.stores.typed_columns", None)
    path = tmp_path / f"p{ending}"
    if ending == ".npz":
        np.savez(path, y_true=np.zeros(100), probs=np.zeros((100, 1000)))
    else:
        table = pa.table({"y_true": [0] * 100, "probs": np.zeros((100, 1000)).tolist()})
        (parquet.write_table if ending == ".parquet" else feather.write_feather)(table, path)
    with pytest.raises(InputError, match=r"100,100 values.*limit"):
        evaluate_file(path)


def test_an_array_is_measured_by_its_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "p.npz", "w") as archive:
        for name in ("y_true", "y_pred"):
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array_header_1_0(
                    member, {"descr": "<i8", "fortran_order": False, "shape": (10**10,)}
                )
    with pytest.raises(InputError, match="10,000,000,000 rows"):
        evaluate_file(tmp_path / "p.npz")


@pytest.mark.parametrize("name", ["p.csv", "p.csv.gz", "p.jsonl", "p.jsonl.gz", "-"])
def test_lines_are_counted_before_they_are_parsed(tmp_path, monkeypatch, name):
    monkeypatch.setattr("evalreport.sources.limits.MOST_ROWS", 1000)
    line = json.dumps({"y_true": 0, "y_pred": 1}).encode() if "jsonl" in name else b"0,1"
    content = b"y_true,y_pred\n" + (line + b"\n") * 2000 + b"too,many,cells\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    with pytest.raises(InputError, match=r"rows and .* limit"):
        evaluate_file(name if name == "-" else tmp_path / name)


def test_a_large_gzip_file_is_read_unless_it_inflates_beyond_reason(tmp_path, monkeypatch):
    monkeypatch.setattr("evalreport.sources.text._HARMLESS_BYTES", 1000)
    K.check(evaluate_file(write(tmp_path / "p.csv.gz", K.frame())))
    write(tmp_path / "p.csv.gz", pd.DataFrame({"y_true": ["a" * 10**6], "y_pred": ["a"]}))
    with pytest.raises(InputError, match="150 times"):
        evaluate_file(tmp_path / "p.csv.gz")
