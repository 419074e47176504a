"""One table gives one result, in every format and in each of the ways that programs write it."""

import gzip
import io
import json
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import Known, command, findings, write
from pyarrow import feather, parquet

from evalreport import InputError, compare, evaluate_file

K = Known()
FRAME = K.frame()
LABELS = {"actual": K.true_names.tolist(), "predicted": K.predicted_names.tolist()}
RECORDS = FRAME.to_dict("records")
MAPPINGS = [dict(zip(K.names, row, strict=True)) for row in K.scores.tolist()]
RANKED = [sorted(mapping.items(), key=lambda pair: -pair[1]) for mapping in MAPPINGS]
PAIRS = [[{"label": label, "score": score} for label, score in row] for row in RANKED]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def written(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def arrow_stream(buffer):
    table = pa.table(FRAME)
    with pa.ipc.new_stream(buffer, table.schema) as writer:
        writer.write_table(table, max_chunksize=7)


CSV = FRAME.to_csv(index=False).encode()
ODD = [dict(record, age=float("nan"), note="\ud83d NaN") for record in RECORDS]
FILES = {
    "rows.csv.gz": gzip.compress(CSV),
    "appended.tsv.gz": gzip.compress(CSV.replace(b",", b"\t")[:999]) + gzip.compress(CSV.replace(b",", b"\t")[999:]),
    "unpacked.csv.gz": CSV,
    "lines.jsonl": json_lines(RECORDS),
    "lines.jsonl.gz": gzip.compress(json_lines(RECORDS)),
    "windows.ndjson": b"\xef\xbb\xbf" + json_lines(RECORDS).replace(b"\n", b"\r\n\r\n"),
    "python.jsonl": json_lines(ODD),
    "python.json": json.dumps(ODD, indent=2).encode(),
    "spark.json": json_lines(RECORDS),
    "wrapped.json": json.dumps({"model": "v3", "classes": K.names, "predictions": RECORDS}).encode(),
    "wrapped-lists.json": json.dumps({"results": FRAME.to_dict("list")}).encode(),
    "lists.json": json.dumps(FRAME.to_dict("list")).encode(),
    "matrix.json": json.dumps({**LABELS, "probs": K.scores.tolist(), "classes": K.names, "format": "x"}).encode(),
    **{
        f"{orient}.json": FRAME.to_json(orient=orient, double_precision=15).encode()
        for orient in ("records", "columns", "index", "split", "table")
    },
    "pandas.feather": written(lambda buffer: FRAME.astype({"actual": "category"}).to_feather(buffer)),
    "polars.arrow": written(pl.DataFrame(FRAME.to_dict("list")).cast({"actual": pl.Categorical}).write_ipc),
    "stream.arrow": written(arrow_stream),
    "places.npz": written(lambda buffer: np.savez(buffer, y_true=K.truth, probs=np.asfortranarray(K.scores), seed=3)),
    "names.npz": written(
        lambda buffer: np.savez_compressed(
            buffer, y_true=K.true_names, probs=K.scores.astype(">f8"), classes=K.names, images=np.zeros((90, 4, 4))
        )
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_files(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    K.check(evaluate_file(tmp_path / name))


@pytest.mark.parametrize("name", ["unpacked.csv.gz", "lines.jsonl.gz", "records.json", "stream.arrow", "names.npz"])
def test_standard_input(monkeypatch, name):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FILES[name])))
    K.check(evaluate_file("-"))


@pytest.mark.parametrize("name", ["rows.csv.gz", "lines.jsonl", "lists.json", "pandas.feather", "names.npz"])
def test_a_file_cut_short_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name][:-40])
    with pytest.raises(InputError, match=r"not a whole|cut short"):
        evaluate_file(tmp_path / name)


def test_the_command_tells_a_saved_result_from_a_table(tmp_path):
    saved = tmp_path / "a.json"
    command("-", "-o", saved, input=FILES["records.json"].decode())
    saved.write_text(json.dumps(json.loads(saved.read_bytes()), indent=2, sort_keys=True))
    K.check(evaluate_file(saved))
    with pytest.raises(InputError, match="saved result"):
        evaluate_file(write(tmp_path / "p.csv", FRAME), truth_file=saved)


def test_json_lines_are_numbered_as_lines_and_may_gain_fields(tmp_path, monkeypatch):
    monkeypatch.setattr("evalreport.sources.json_tables.BLOCK_BYTES", 4)
    text = '{"y_pred": 1}\n\n{"y_true": 1, "y_pred": "0"}\n{"y_true": 0.0, "y_pred": false}\n{"y_true": 1, "y_pred": 1}'
    result = evaluate_file(write(tmp_path / "p.jsonl", text))
    assert (result.mistakes.rows, findings(result)["unlabelled-rows"].rows) == ((3,), (1,))


REFUSED = {
    "short.json": (json.dumps({"y_true": [0, 1, 1], "y_pred": [0, 1]}).encode(), "2 entries"),
    "two.json": (json.dumps({"val": RECORDS[:50], "test": RECORDS}).encode(), "no one table"),
    "sets.json": (json.dumps({"val": LABELS, "test": LABELS}).encode(), "a table under each"),
    "list.jsonl": (b'{"y_true": 1}\n[1, 0]\n', "line 2 is not an object"),
    "short.npz": (written(lambda buffer: np.savez(buffer, y_true=K.truth[:9], probs=K.scores)), r"shape \(9,\)"),
    "records.npz": (written(lambda buffer: np.savez(buffer, data=np.zeros(9, "i4,f4"))), "no plain array"),
    "old.feather": (b"FEA1" + bytes(99) + b"FEA1", "version 1"),
    "pickle.npz": (written(lambda buffer: np.savez(buffer, y_true=K.truth.astype(object), p=K.scores)), "objects"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_no_table_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(REFUSED[name][0])
    with pytest.raises(InputError, match=REFUSED[name][1]):
        evaluate_file(tmp_path / name)


def test_polars_and_arrow_tables():
    polars = pl.DataFrame(FRAME.to_dict("list")).cast({"actual": pl.Categorical})
    K.check(evaluate_file(polars))
    for model in compare(polars, pa.table(FRAME[::-1].to_dict("list"))).models.values():
        K.check(model)
    with pytest.raises(InputError, match="collect"):
        evaluate_file(polars.lazy())


CELLS = {
    "mapping": MAPPINGS,
    "ranked mapping": list(map(dict, RANKED)),
    "records": PAIRS,
    "pairs": RANKED,
    "zero-shot": [{"labels": [label for label, _ in row], "scores": [score for _, score in row]} for row in RANKED],
}


@pytest.mark.parametrize("form", CELLS)
@pytest.mark.parametrize("home", ["frame", "printed", "json text", "json lines"])
def test_scores_by_label_in_one_cell(tmp_path, form, home):
    table = pd.DataFrame({**LABELS, "scores": CELLS[form]})
    if home == "printed":
        table = write(tmp_path / "p.csv", table)
    elif home == "json text":
        table = write(tmp_path / "p.xlsx", table.assign(scores=list(map(json.dumps, CELLS[form]))))
    elif home == "json lines":
        (tmp_path / "p.jsonl").write_bytes(json_lines(table.to_dict("records")))
        table = tmp_path / "p.jsonl"
    K.check(evaluate_file(table))


TYPED = {
    "struct": pa.array(MAPPINGS),
    "map": pa.array(RANKED, pa.map_(pa.string(), pa.float64())),
    "list of structs": pa.array(PAIRS),
    "numpy's printing": [str({name: np.float64(score) for name, score in row}) for row in RANKED],
    "spark's printing": ["{" + ", ".join(f"{name} -> {score}" for name, score in row) + "}" for row in RANKED],
}


@pytest.mark.parametrize("form", TYPED)
@pytest.mark.parametrize("name", ["probabilities", "cnn"])
def test_scores_by_label_in_parquet(tmp_path, form, name):
    parquet.write_table(pa.table({**LABELS, name: TYPED[form]}), tmp_path / "p.parquet")
    K.check(evaluate_file(tmp_path / "p.parquet"))
    K.check(evaluate_file(tmp_path / "p.parquet", scores=name))


@pytest.mark.parametrize("ending", [".parquet", ".csv"])
def test_sparks_vectors(tmp_path, ending):
    def vectors(matrix):
        dense = [{"type": 1, "size": None, "indices": None, "values": row} for row in matrix.tolist()]
        sparse = {"type": 0, "size": 3, "indices": [2, 0, 1], "values": matrix[5, [2, 0, 1]].tolist()}
        if ending == ".csv":
            dense, sparse = list(map(str, matrix.tolist())), f"(3,{sparse['indices']},{sparse['values']})"
        return [*dense[:5], sparse, *dense[6:]]

    table = {"label": K.truth, "features": vectors(K.logits), "rawPrediction": vectors(K.logits)}
    table |= {"probability": vectors(K.scores), "prediction": K.predicted * 1.0}
    K.check(evaluate_file(write(tmp_path / f"p{ending}", table)))


@pytest.mark.parametrize("kept", [1, 2])
def test_the_top_few_pairs_give_a_prediction_and_its_confidence(kept):
    result = evaluate_file(pd.DataFrame({"actual": K.true_names, "output": [row[:kept] for row in PAIRS]}))
    K.check(result, scores=False)
    expected = evaluate_file(pd.DataFrame({**LABELS, "confidence": K.confidence}))
    assert result.metrics["ece"].value == expected.metrics["ece"].value


def test_a_row_that_lacks_a_score_is_refused():
    with pytest.raises(InputError, match=r"row 0.*scores_bird"):
        evaluate_file(pd.DataFrame({**LABELS, "scores": [{"cat": 0.5, "dog": 0.5}, *MAPPINGS[1:]]}))


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16), pa.binary()])
def test_uuids_are_ids(tmp_path, kind):
    ids = [uuid.UUID(int=row) for row in range(90)]
    cells = pa.array([value.bytes for value in ids], pa.binary(16)).cast(kind)
    parquet.write_table(pa.table({"id": cells, "predicted": K.predicted_names}), tmp_path / "p.parquet")
    answers = write(tmp_path / "a.csv", pd.DataFrame({"id": ids, "actual": K.true_names})[::-1])
    K.check(evaluate_file(tmp_path / "p.parquet", truth_file=answers), scores=False)


@pytest.mark.parametrize(("home", "name"), [("parquet", "id"), ("parquet", None), ("feather", "id"), ("frame", "id")])
def test_a_pandas_index_tells_cases_apart(tmp_path, name, home):
    models = [pd.DataFrame(LABELS, pd.RangeIndex(start, start + 90, name=name)) for start in (10, 500)]
    if home != "frame":
        save = parquet.write_table if home == "parquet" else feather.write_feather
        for place, frame in enumerate(models):
            models[place] = tmp_path / f"{place}.{home}"
            save(pa.Table.from_pandas(frame), models[place])
    with pytest.raises(InputError, match=r"\bids?\b"):
        compare(*models)


@pytest.mark.parametrize("kind", [np.float32, np.float16])
def test_a_score_at_the_threshold_in_its_own_precision(tmp_path, kind):
    np.savez(tmp_path / "p.npz", y_true=[0, 1, 1, 0], y_score=np.array([0.1, 0.9, 0.95, 0.3], kind))
    assert evaluate_file(tmp_path / "p.npz", threshold=0.9).metrics["accuracy"].value == 1


def test_a_folder_of_parts_that_each_count_their_rows(tmp_path):
    for rank, rows in enumerate((FRAME[:45], FRAME[45:])):
        write(tmp_path / f"rank{rank}.csv", rows.drop(columns="file").assign(id=range(45)))
    (tmp_path / "config.json").write_text('{"epochs": 3}')
    result = evaluate_file(tmp_path)
    K.check(result)
    assert "duplicate-ids" not in findings(result)
    assert "would be lost" in command(tmp_path, "-o", tmp_path / "rank0.csv", status=2).stderr


@pytest.mark.parametrize("names", [["(0, 10]", "(10, 20]"], ["[0, 10)", "[10, 20)"]])
def test_an_interval_is_a_class_and_no_vector(names):
    assert evaluate_file(pd.DataFrame({"y_true": names * 3, "y_pred": names * 3})).classes == tuple(names)


@pytest.mark.parametrize("item", ["np.float32({})", "tensor({}, device='cuda:0')"])
def test_a_list_of_numbers_that_are_each_printed_with_their_type(tmp_path, item):
    cells = ["[" + ", ".join(map(item.format, row)) + "]" for row in K.scores.tolist()]
    K.check(evaluate_file(write(tmp_path / "p.csv", {"label": K.truth, "probs": cells})))


@pytest.mark.parametrize(
    "outputs",
    [
        [[{"probability": score, "tagId": f"id-{name}", "tagName": name} for name, score in row] for row in RANKED],
        [{"ids": ["7", "8", "9"], "displayNames": K.names, "confidences": row} for row in K.scores.tolist()],
    ],
    ids=["pairs", "lists"],
)
def test_scores_go_by_their_classes_names_and_not_by_their_ids(outputs):
    K.check(evaluate_file(pd.DataFrame({"label": K.true_names, "prediction": outputs})))


@pytest.mark.parametrize(("truth", "predicted"), [(K.truth, K.predicted), (K.true_names, K.predicted_names)])
def test_a_batch_on_each_line_is_not_taken_for_tags(tmp_path, truth, predicted):
    batches = [slice(start, start + 32) for start in range(0, 90, 32)]
    path = tmp_path / "p.jsonl"
    path.write_bytes(
        json_lines({"y_true": truth[rows].tolist(), "y_pred": predicted[rows].tolist()} for rows in batches)
    )
    with pytest.raises(InputError, match="whole batch"):
        evaluate_file(path)
    assert evaluate_file(path, task="multi-label").input.rows == 3
