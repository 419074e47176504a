"""Reading a whole study: its files, the models in each, and the data to tune on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from evalreport.core.errors import InputError, message, public
from evalreport.core.files import Source
from evalreport.core.options import ReadingOptions
from evalreport.core.options.criteria import Criterion
from evalreport.core.options.study import FILES, NONE
from evalreport.core.study import CasesByKey, Key, StudyCases, TuningData
from evalreport.decoding.assembly import assembled, set_called
from evalreport.reading.inputs import TableInput, opened, table_inputs
from evalreport.reading.loading import load_answers
from evalreport.reading.models import models_in
from evalreport.reading.tables import read_table, with_hash
from evalreport.schema.study_columns import is_split_column, split_column
from evalreport.sources.column import Column
from evalreport.sources.table import Table
from evalreport.words.headers import split_named

TuningByKey = dict[Key, TuningData]


def read_study(
    given: Sequence[Any], options: ReadingOptions, *, compares: bool = False, model_names: Sequence[str] = ()
) -> StudyCases:
    """The cases in these sources or data frames. One that `compares` has several models."""
    inputs = table_inputs(given, options, compares, model_names)
    options = _naming_the_tuning_set(inputs, options)
    is_one_of_the_files = set_called(str(options.tune_on), [table_input.key for table_input in inputs]) is not None
    tuning_set = None
    if isinstance(options.tune_on, str) and not is_one_of_the_files:
        tuning_set = options.tune_on
    evaluated: CasesByKey = {}
    tuning: TuningByKey = {}
    for table_input in inputs:
        _read_input(table_input, tuning_set, evaluated, tuning)
    pa.default_memory_pool().release_unused()  # what the tables held, which is too scattered to serve again
    return completed(evaluated, options, tuning)


def completed(evaluated: CasesByKey, options: ReadingOptions, tuning: TuningByKey | None = None) -> StudyCases:
    """The study of cases that have been read, with its tuning data: a file, or one of its sets."""
    if isinstance(options.tune_on, Source):
        compares = any(key.model for key in evaluated)
        tuning = _tuning_file(options.tune_on, options, compares)
    return assembled(evaluated, tuning or {}, options)


def _naming_the_tuning_set(inputs: Sequence[TableInput], options: ReadingOptions) -> ReadingOptions:
    """A tuning file that is also one of the sets is that set."""
    for table_input in inputs:
        if table_input.key.test_set and table_input.is_file(options.tune_on):
            return replace(options, tune_on=table_input.key.test_set)
    return options


def _read_input(table_input: TableInput, tuning_set: str | None, evaluated: CasesByKey, tuning: TuningByKey) -> None:
    """Adds one input's cases to `evaluated`, and those in `tuning_set` to `tuning` unless the report has that set."""
    options = table_input.options
    with opened(table_input, options) as (table, digest):
        answers = load_answers(options)
        split = None
        if tuning_set is not None:
            split = split_column(table, tuning_set, options)
        if split is None and not table_input.holds_models:
            table = replace(table, is_read_once=True)
        for model, (own_table, own_options) in models_in(table, options, table_input.holds_models).items():
            place = Key(model=model).within(table_input.key)
            parts = read_table(own_table, without_tuning_rows(table, split, own_options), answers)
            for key, cases in with_hash(parts, digest.result()).items():
                evaluated[key.within(place)] = table_input.with_folds(cases)
            if split is None or tuning_set is None or set_called(tuning_set, parts):
                continue
            parts = read_table(own_table, tuning_rows_alone(table, split, own_options), answers)
            for key, cases in with_hash(parts, digest.result()).items():
                tuning_key = replace(key.within(place), test_set="")
                if tuning_key in tuning:
                    raise table.error(
                        public("it is not the only file with tuning rows. Give them in one: --tune-on FILE.")
                    )
                tuning[tuning_key] = TuningData(tuning_set, cases)


def _names(table: Table, name: str | None, column: Column) -> bool:
    return name is not None and column in table.find(name)


def without_tuning_rows(table: Table, column: Column | None, options: ReadingOptions) -> ReadingOptions:
    """Where nothing says which rows to evaluate, they are those that were neither tuned nor trained on."""
    if column is None or _names(table, options.sets, column):
        return options
    if any(_names(table, criterion.column, column) for criterion in options.where):
        return options
    others = []
    for value in column.coded().texts:
        is_tuning = value.strip().casefold() == str(options.tune_on).casefold()
        if not is_tuning and split_named(value) != "training":
            others.append(Criterion(column.name, "=", value))
    if not others:
        raise table.error(public("--tune-on takes all its held-out rows, and leaves none to evaluate."))
    return replace(options, where=(*options.where, *others))


def tuning_rows_alone(table: Table, column: Column, options: ReadingOptions) -> ReadingOptions:
    """The options that read the set of --tune-on, whatever --where says of the split column."""
    conditions = [criterion for criterion in options.where if not _names(table, criterion.column, column)]
    return replace(for_tuning(table, options), where=(*conditions, Criterion(column.name, "=", str(options.tune_on))))


def for_tuning(table: Table, options: ReadingOptions) -> ReadingOptions:
    """Tuning data is not sliced or parted, and needs only the columns that the fit does."""
    options = replace(options.without_breakdowns(), sets=None, folds=NONE)
    if options.runs == FILES or (options.runs and not table.find(options.runs)):
        options = replace(options, runs=None)
    if options.group and not options.aggregate and not table.find(options.group):
        options = replace(options, group=None)
    return options


def _tuning_file(source: Source, options: ReadingOptions, compares: bool) -> TuningByKey:
    (table_input,) = table_inputs([source], replace(options, sets=None, runs=None, folds=NONE), compares=False)
    with opened(table_input, options) as (table, digest):
        conditions = []
        for criterion in options.where:
            name = criterion.column
            chooses_the_split = name == options.sets or all(map(is_split_column, table.find(name)))
            if not chooses_the_split:
                conditions.append(criterion)
        options = replace(for_tuning(table, options), where=tuple(conditions))
        tuning = {}
        for model, (own_table, own_options) in _tuning_models(table, options, compares).items():
            read = with_hash(read_table(own_table, own_options, load_answers(options)), digest.result())
            for key, cases in read.items():
                tuning[replace(key, model=model)] = TuningData(source.name, cases)
    return tuning


def _tuning_models(table: Table, options: ReadingOptions, compares: bool) -> dict[str, tuple[Table, ReadingOptions]]:
    try:
        return models_in(table, options, compares)
    except InputError as error:
        raise InputError(
            message(
                "--tune-on {file}: each model is tuned on its own scores, so this file must hold them all, under the "
                "same names.\nOr put each model's tuning rows in its own file, with a split column: --tune-on val.",
                file=table.title,
            )
        ) from error
