"""A table with a row for each case: its truth, and an image's path, a text or features."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evalreport.core.files import Source
from evalreport.core.images import ImageFolder
from evalreport.core.options import Options, ScoringOptions
from evalreport.reading.loading import load_table
from evalreport.schema.context import named_columns
from evalreport.schema.id_column import find_id, require_id
from evalreport.schema.label_columns import the_one
from evalreport.schema.multilabel.columns import truth_among
from evalreport.schema.truth_columns import truth_candidates
from evalreport.scoring.inputs.columns import carried_columns, wanted_columns
from evalreport.scoring.inputs.data import ModelData, Roster
from evalreport.scoring.inputs.features import Features
from evalreport.scoring.inputs.folders import is_image
from evalreport.scoring.inputs.images import ImageFiles, MissingFile
from evalreport.scoring.inputs.selection import selected
from evalreport.scoring.inputs.texts import TextData
from evalreport.sources.column import Column
from evalreport.sources.table import Table


def read_table(path: Path, scoring: ScoringOptions, options: Options) -> ModelData:
    """The flags say which kind of input the table holds. Without any, it holds features."""
    source = Source.at(path)
    inputs = scoring.text or scoring.features
    if inputs is None and options.images is None:
        inputs = "*"
    table, selection = selected(load_table(source, options, inputs), options)
    texts = _text_columns(table, scoring.text)
    by_label = _label_columns(table, options, has_features=not texts and options.images is None)
    truths = list(by_label.values()) or [_truth_column(table, options, texts)]
    truth = truths[0]
    identifier = find_id(table, options, [*truths, *texts])
    others = [column for column in table.columns if column not in (*truths, identifier, *texts)]
    ids = identifier.strings() if identifier else list(map(str, table.row_numbers))

    def roster_without(inputs: Sequence[Column]) -> Roster:
        unused = [column for column in others if column not in inputs]
        carried = carried_columns(table, unused, options)
        roster = Roster(ids, truth, carried, table.notes, inputs=inputs, selection=selection)
        if not by_label:
            return roster
        return replace(roster, label_columns=truths, class_names=list(by_label), class_source="columns")

    if texts:
        return TextData(source.name, roster_without(texts), table, texts)
    if options.images is not None:
        require_id(table, identifier, "--images")
        return ImageFiles(source.name, roster_without([]), _files(table, ids, options.images))
    if scoring.features:
        features = table.matching(scoring.features, "--features")
        if not set(truths).isdisjoint(features):
            raise table.error(f"--features includes the truth, {truth.name!r}.")
        return Features(source.name, roster_without(features), table, features, doubtful=[])

    features = _numeric_columns(table, others, options)
    names_images = identifier is not None and is_image(identifier.text_at(0).strip())
    if not features or names_images:
        raise table.error(
            "give the folder of its images with --images DIR, its column of texts with --text COL, or its numeric "
            "features with --features A,B,..."
        )
    wanted = wanted_columns(table, options)
    doubtful = [column for column in features if column in wanted]
    return Features(source.name, roster_without(features), table, features, doubtful)


def _text_columns(table: Table, names: str | None) -> list[Column]:
    if names is None:
        return []
    columns = table.matching(names, "--text")
    if len(columns) > 2:
        raise table.error(f"--text takes one column, or two for pairs of texts, and {names!r} names {len(columns)}.")
    return columns


def _label_columns(table: Table, options: Options, has_features: bool) -> dict[str, Column]:
    """A column of truth for each of several labels. Among features, only --truth or a header can tell them."""
    by_header = truth_among(table, options)
    if len(by_header) < 2:
        return {}
    by_label = {name.removeprefix("true_"): column for name, column in by_header.items()}
    are_bare = all(name == column.name for name, column in by_label.items())
    if are_bare and has_features and not options.truth:
        return {}
    return by_label


def _truth_column(table: Table, options: Options, texts: list[Column]) -> Column:
    if options.truth:
        truth: Column | None = table.column(options.truth, "--truth")
    else:
        candidates = truth_candidates([column for column in table.columns if column not in texts])
        truth = the_one(table, candidates, "--truth")
    if truth is None:
        raise table.error(f"name the column of true labels with --truth. The columns are {table.listed_columns()}.")
    if truth in texts:
        raise table.error(f"--text includes the truth, {truth.name!r}.")
    return truth


def _numeric_columns(table: Table, others: list[Column], options: Options) -> list[Column]:
    filters = {table.column(named.name, named.flag) for named in named_columns(options) if named.use == "filter"}
    return [column for column in others if column.kind != "text" and column not in filters]


def _files(table: Table, paths: list[str], root: Path) -> list[str | MissingFile]:
    folder = ImageFolder(root)
    files: list[str | MissingFile] = []
    for path, row_number in zip(paths, table.row_numbers, strict=True):
        file = folder.find(path)
        if file is None:
            files.append(MissingFile(f"{path!r} (row {row_number}) is not under --images"))
        else:
            files.append(str(file))
    return files
