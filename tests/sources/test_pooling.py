"""Several files as one table."""

import pandas as pd
import pytest
from helpers import Known, write

from evalreport import InputError, evaluate_file
from evalreport.core.files import Source
from evalreport.core.options import ReadingOptions
from evalreport.reading.loading import load_table
from evalreport.sources.parts import is_part, part_files
from evalreport.sources.pooling import read_pooled


def pool(sources):
    return read_pooled(sources, lambda source: load_table(source, ReadingOptions()))


def test_columns_are_matched_by_name_whatever_their_order_and_type(tmp_path):
    first = write(tmp_path / "a.csv", {"y_true": [0, 1], "y_score": [0.25, 0.5], "id": [0, 1]})
    second = write(tmp_path / "b.parquet", {"id": [0, 1, 2], "y_score": [0.75, 1, 0], "y_true": [1.0, 1.0, 0.0]})
    table = pool([Source.at(first), Source.at(second)])
    truth, score, ids = table.columns
    assert truth.strings() == ["0", "1", "1", "1", "0"]
    assert score.numbers().tolist() == [0.25, 0.5, 0.75, 1, 0]
    assert (ids.counts_rows, truth.counts_rows) == (True, False)
    assert table.place(score, 3) == "row 3 of b.parquet (column 'y_score')"
    assert table.subset(score.numbers() > 0.5).files.names == ("b.parquet",)


def test_files_with_other_columns_are_refused(tmp_path):
    frame = Known().frame()
    files = [write(tmp_path / "a.csv", frame), write(tmp_path / "b.csv", frame.drop(columns="dog"))]
    with pytest.raises(InputError, match=r"a\.csv has columns that b\.csv lacks: .*dog"):
        pool(list(map(Source.at, files)))


def test_parts_that_were_cut_from_one_data_frame(tmp_path):
    frame = Known().frame()
    for start in (0, 30, 60):
        frame[start : start + 30].to_parquet(tmp_path / f"part-{start}.parquet")
    Known().check(evaluate_file(tmp_path))


def test_a_folder_gives_its_parts_and_their_partitions(tmp_path):
    frame = Known().frame()
    for site, number, rows in (("a%20b", 10, frame[60:]), ("a%20b", 2, frame[:30]), ("c", 0, frame[30:60])):
        (tmp_path / f"site={site}").mkdir(exist_ok=True)
        write(tmp_path / f"site={site}" / f"part-{number}.snappy.parquet", rows)
    write(tmp_path / "site=c" / "part-1.snappy.parquet", frame[:0])
    (tmp_path / "_temporary").mkdir()
    for name in ("_SUCCESS", ".part-0.snappy.parquet.crc", "_temporary/part-0.csv", "README.md"):
        (tmp_path / name).write_text("a,b\n1,2\n")
    table = pool(part_files(tmp_path))
    assert table.columns[0].strings() == pd.concat([frame[:30], frame[60:], frame[30:60]])["file"].tolist()
    assert table.column("site", "--by").strings() == ["a b"] * 60 + ["c"] * 30


def test_a_missing_part_is_refused(tmp_path):
    for number in (0, 2):
        write(tmp_path / f"test-0000{number}-of-00003.csv", Known().frame())
    with pytest.raises(InputError, match="3 parts, but there are only 2"):
        pool(part_files(tmp_path))


def test_processes_that_each_wrote_every_row_are_refused(tmp_path):
    for rank in range(2):
        write(tmp_path / f"rank{rank}.csv", Known().frame(file=None))
    with pytest.raises(InputError, match="same rows"):
        pool(part_files(tmp_path))


def test_parts_are_known_by_their_names():
    assert all(map(is_part, ["part-0000.csv", "preds_rank0.csv", "shard_1.jsonl.gz", "t-00001-of-00004.parquet"]))
    assert is_part("export-000000000001.csv.gz") and not is_part("export-202611020830.csv")
    assert not any(map(is_part, ["resnet50.csv", "fold1.csv", "frank1.csv", "counterpart2.csv"]))
