"""The inputs of features.py. Each layout has only the columns that its features need."""

import gzip
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
from labels import drawn
from make_predictions import predictions
from measure import WORK
from pyarrow import csv

FOLDER = WORK / "features"
CLASSES = 7
GROUP_ROWS = 10
RUNS = 5
MODELS = 4
LABELS = 14
TAGS = 1000
BATCH_FILE_ROWS = 2000
PART_ROWS = 10_000


def names(prefix, numbers):
    return np.char.add(prefix, numbers.astype(str))


def drawn_names(prefix, count, rows):
    return names(prefix, np.random.default_rng(count).integers(count, size=rows))


@cache
def plain(rows):
    return predictions(rows, CLASSES, seed=1)


@cache
def two_classes(rows):
    return predictions(rows, 2, seed=1)


def labels_alone(rows):
    return plain(rows).iloc[:, 1:3]


def text_labels(rows):
    table = plain(rows).copy()
    table[[" y_real", " y_predict"]] = "kind" + labels_alone(rows).astype(str)
    return table


def score_lists(rows):
    lists = plain(rows).iloc[:, 3:].round(6).to_numpy().tolist()
    return plain(rows).iloc[:, :3].assign(scores=list(map(str, lists)))


def unused_texts(rows):
    """From a few values in a column to nearly one for each row."""
    counts = np.geomspace(2, rows, 20).astype(int)
    columns = {
        f"note_{chr(ord('a') + place)}": drawn_names("a remark ", count, rows) for place, count in enumerate(counts)
    }
    return plain(rows).assign(**columns)


def without_truth(rows):
    return plain(rows).drop(columns=" y_real").assign(IMAGE=names("IM", np.arange(rows)))


def truth_alone(rows):
    """In another order, so that it must be joined by id."""
    return without_truth(rows)[["IMAGE"]].assign(label=plain(rows)[" y_real"]).sample(frac=1, random_state=0)


def free_answers(rows):
    """A language model's. One in twenty is a sentence that no other repeats."""
    table = text_labels(rows).iloc[:, 1:3]
    table.iloc[::20, 1] = names("It may be kind ", np.arange(0, rows, 20))
    return table


def sites(rows):
    return plain(rows).assign(site=drawn_names("site", 5, rows))


def clinics(rows):
    return plain(rows).assign(clinic=drawn_names("clinic", 200, rows))


def people(rows):
    ages = np.random.default_rng(2).integers(18, 90, rows)
    return sites(rows).assign(age=ages, sex=drawn_names("sex", 2, rows))


def weak_spot(rows):
    """20 columns to search. Where two of them meet, a third of the predictions are at random."""
    rng = np.random.default_rng(2)
    columns = {f"kind_{letter}": drawn_names(letter, 3 + place, rows) for place, letter in enumerate("abcdefghij")}
    columns |= {f"size_{letter}": rng.normal(50, 10, rows).round(1) for letter in "abcdefghij"}
    table = labels_alone(rows).assign(**columns)
    is_spoiled = (table.kind_c == "c0") & (table.size_a > 55) & (rng.random(rows) < 1 / 3)
    table.loc[is_spoiled, " y_predict"] = rng.integers(CLASSES, size=is_spoiled.sum())
    return table


def dated(rows):
    days = np.datetime64("2025-01-01") + np.random.default_rng(2).integers(730, size=rows).astype("m8[D]")
    return plain(rows).assign(scored_on=days.astype(str))


def folds(rows):
    return plain(rows).assign(fold=np.arange(rows) % 10)


def weighted(rows):
    return plain(rows).assign(share=np.random.default_rng(2).lognormal(0, 0.5, rows))


def patients(rows):
    """Each has one truth."""
    table = plain(rows).sort_values(" y_real", kind="stable")
    numbers = np.arange(rows) // GROUP_ROWS + table[" y_real"].to_numpy()
    return table.assign(patient=names("P", numbers)).sort_index()


def splits(rows):
    return plain(rows).assign(split=np.where(np.arange(rows) % 3, "test", "val"))


def two_class_splits(rows):
    return two_classes(rows).assign(split=np.where(np.arange(rows) % 3, "test", "val"))


def cohorts(rows):
    """Patients with weights, in a set to tune on and two to test on."""
    patient = np.arange(rows) // GROUP_ROWS
    shares = np.random.default_rng(2).lognormal(0, 0.5, rows)[patient]
    cohort = np.array(["val", "north", "south"])[patient % 3]
    return two_classes(rows).assign(patient=names("P", patient), share=shares, cohort=cohort)


def disturbed(table, seed):
    """The predictions of another model on the same cases."""
    table = table.copy()
    scores = table.iloc[:, 3:].to_numpy()
    scores = scores * np.random.default_rng(seed).lognormal(0, 1, scores.shape)
    table.iloc[:, 3:] = scores / scores.sum(axis=1, keepdims=True)
    table[" y_predict"] = scores.argmax(axis=1)
    return table


def runs(rows):
    return pd.concat([disturbed(plain(rows // RUNS), seed).assign(seed=seed) for seed in range(RUNS)])


def rival(rows):
    """In another order, so that it must be joined by id."""
    return disturbed(plain(rows), seed=0).sample(frac=1, random_state=0)


def models(rows):
    scores = {f"Prob_model{seed}": disturbed(two_classes(rows), seed).iloc[:, 4] for seed in range(MODELS)}
    return two_classes(rows).iloc[:, :2].assign(**scores)


def models_in_folds(rows):
    patient = np.arange(rows) // GROUP_ROWS
    return models(rows).assign(patient=names("P", patient), fold=patient % 5)


def several_labels(rows):
    truth, scores = drawn(np.random.default_rng(0), rows, np.geomspace(0.01, 0.2, LABELS), 0.3)
    columns = {f"true_L{label}": flags.astype(np.int8) for label, flags in enumerate(truth)}
    columns |= {f"prob_L{label}": of_label for label, of_label in enumerate(scores)}
    return pd.DataFrame(columns)


def label_splits(rows):
    return several_labels(rows).assign(split=np.where(np.arange(rows) % 3, "test", "val"))


def labels_of_patients(rows):
    patient = names("P", np.arange(rows) // GROUP_ROWS)
    return several_labels(rows).assign(patient=patient, site=drawn_names("site", 5, rows))


def tags(rows):
    rng = np.random.default_rng(0)
    truth = (TAGS * rng.random((rows, 3)) ** 2).astype(int)
    predicted = np.where(rng.random(truth.shape) < 0.7, truth, rng.integers(TAGS, size=truth.shape))
    sides = {"true_tags": truth, "predicted_tags": predicted}
    return pd.DataFrame({side: list(map("|".join, names("t", numbers).tolist())) for side, numbers in sides.items()})


def write_csv(table, path):
    """As pandas would, but faster: with quotes only where some text holds a comma."""
    quoting = "needed" if "scores" in table else "none"
    csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path, csv.WriteOptions(quoting_style=quoting))


def write_gzip(table, path):
    with gzip.open(path, "wb", compresslevel=1) as stream:
        write_csv(table, stream)


def write_semicolons(table, path):
    write_csv(table, path)
    path.write_bytes(path.read_bytes().translate(bytes.maketrans(b",.", b";,")))


def write_arrays(table, path):
    np.savez(path, y_true=table.iloc[:, 1], y_pred=table.iloc[:, 2], y_score=table.iloc[:, 3:])


def write_folder(table, folder, rows_in_a_file, stem):
    folder.mkdir()
    for number, start in enumerate(range(0, len(table), rows_in_a_file)):
        table[start : start + rows_in_a_file].to_parquet(folder / f"{stem}{number:05d}.parquet", index=False)


WRITERS = {
    "csv": write_csv,
    "csv.gz": write_gzip,
    "txt": write_semicolons,
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: table.to_parquet(path, index=False),
    "feather": lambda table, path: table.to_feather(path),
    "json": lambda table, path: table.to_json(path, orient="records"),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "npz": write_arrays,
    "parts": lambda table, path: write_folder(table, path, PART_ROWS, "part-"),
    "files": lambda table, path: write_folder(table, path, BATCH_FILE_ROWS, "model"),
}


def input_path(layout, ending, rows):
    """A file or a folder, which is kept for later runs."""
    path = FOLDER / f"{layout.__name__}-{rows}.{ending}"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        unfinished = path.with_name(f"unfinished-{path.name}")
        WRITERS[ending](layout(rows), unfinished)
        unfinished.rename(path)
    return path
