"""The Python API. Any flag of the command line is a keyword here, with underscores: `score_type="logit"`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

from evalreport import origins, pipeline
from evalreport.core import config
from evalreport.core.errors import InputError, UsageError
from evalreport.core.files import Source
from evalreport.core.options import Options, ScoringOptions, Setting
from evalreport.core.options.values import comma_list
from evalreport.core.publishing import PathLike
from evalreport.core.signatures import shows_keywords
from evalreport.keywords import ArrayKeywords, BatchKeywords, Keywords, ScoringKeywords
from evalreport.results.comparison import Comparison
from evalreport.results.document import Document
from evalreport.results.result import Result
from evalreport.results.sets import SetResults
from evalreport.results.storage import AnyDocument
lazy from evalreport.batch import run
lazy from evalreport.batch.records import BatchSummary
lazy from evalreport.reading.arrays import read_arrays, read_confusion
lazy from evalreport.scoring import score_model
lazy from evalreport.sources.formats import is_saved_result, source_at

TableLike = Any  # a path, or a pandas, Polars or Arrow table


def _options(given: Mapping[str, Any]) -> Options:
    options = Options.parse(config.merged(given, config.keys_of(Options)))
    pipeline.check(options)
    return options


def _refuse_table_options(given: Mapping[str, Any]) -> None:
    for name in Options.meaningless_in(Setting.ARRAYS):
        if name in given:
            raise UsageError(Setting.ARRAYS.value.format(name=name))


@shows_keywords
def evaluate(
    truth: Any,
    prediction: Any = None,
    scores: Any = None,
    *,
    classes: Iterable[Any] | None = None,
    ids: Any = None,
    by: Any = None,
    group: Any = None,
    weight: Any = None,
    sets: Any = None,
    folds: Any = None,
    runs: Any = None,
    time: Any = None,
    **options: Unpack[ArrayKeywords],
) -> Result | SetResults[Result]:
    """Evaluate lists, arrays, Series or torch tensors.

    Parameters
    ----------
    truth
        Each case's true label, or a one-hot matrix. With several labels for a case: a set of them, or an indicator
        matrix, which may be sparse.
    prediction
        Each case's predicted label, or its labels in either of those forms. Scores in this place are recognised.
    scores
        A column for each class, or one score for each case.
    classes
        The class names, in the order of the score columns. By default, the sorted labels.
    ids
        A name for each case.
    by
        A value for each case, or a dict or data frame of several such columns, whose slices are reported on.
    group
        A value for each case. Cases that share one, such as a patient's images, are not taken as independent.
    weight
        A sampling weight for each case.
    sets, folds, runs
        For each row, the name of its test set, its fold or its run.
    time
        Each case's date, for the metrics over time.
    **options
        Any other flag of `evalreport report`, with underscores.

    Returns
    -------
    Result or, with `sets`, SetResults

    Examples
    --------
    >>> result = evaluate(["cat", "dog", "cat", "dog"], ["cat", "dog", "dog", "dog"], positive="dog")
    >>> result.metrics["accuracy"].value
    0.75
    """
    _refuse_table_options(options)
    columns = _slice_columns(by)
    settings: dict[str, Any] = {**options, "classes": classes, "by": list(columns)}
    named = {"id": ids, "group": group, "weight": weight, "sets": sets, "folds": folds, "runs": runs, "time": time}
    for role, column in named.items():
        if column is not None:
            settings[role] = f"({role})"
            columns[f"({role})"] = column
    parsed = _options(settings)
    return pipeline.result_of(read_arrays(truth, prediction, scores, columns, parsed), parsed)


def _slice_columns(by: Any) -> dict[str, Any]:
    if isinstance(by, str):
        raise UsageError("by takes a value for each case. To name columns, give evaluate_file() a data frame.")
    if by is None:
        return {}
    if isinstance(by, Mapping) or hasattr(by, "columns"):
        return {str(name): column for name, column in by.items()}
    name = getattr(by, "name", None) or "slice"
    return {str(name): by}


@shows_keywords
def evaluate_file(*files: TableLike, **options: Unpack[Keywords]) -> Result | SetResults[Result]:
    """Evaluate a table of predictions, read as the command reads it, or open a saved result.

    Parameters
    ----------
    *files
        A file, a folder of parts, or a pandas, Polars or Arrow table; or several, which are sets, folds, runs or
        the parts of one table.
    **options
        Any flag of `evalreport report`, with underscores.

    Returns
    -------
    Result or, with `sets`, SetResults

    Examples
    --------
    >>> evaluate_file("samples/screening.csv", group="patient", require="recall>=0.6").passed
    True
    """
    given = _tables(files)
    first = given[0]
    is_saved = len(given) == 1 and isinstance(first, Source) and is_saved_result(first)
    if not is_saved:
        return pipeline.files_result(given, _options(options))
    document = pipeline.reopened(first, _options(options))
    if isinstance(document, Comparison):
        raise InputError(f"{first.name} is a comparison. Open it with evalreport.load().")
    return document


def _tables(files: Sequence[TableLike]) -> list[Any]:
    """Paths become sources, and data frames stay as they are."""
    if not files:
        raise UsageError("Give a table of predictions.")
    given = []
    for file in files:
        if isinstance(file, str | os.PathLike):
            file = source_at(file)
        given.append(file)
    return given


@shows_keywords
def evaluate_confusion(matrix: Any, classes: Iterable[Any] | None = None, **options: Unpack[ArrayKeywords]) -> Result:
    """Evaluate a confusion matrix.

    Parameters
    ----------
    matrix
        Counts, with a row for each true class and a column for each predicted one.
    classes
        The class names, in that order.
    **options
        Any other flag of `evalreport report`, with underscores.

    Returns
    -------
    Result

    Examples
    --------
    >>> evaluate_confusion([[90, 10], [5, 45]], ["well", "ill"], positive="ill").metrics["recall"].value
    0.9
    """
    _refuse_table_options(options)
    parsed = _options(options)
    if parsed.mistakes is not None:
        raise UsageError("mistakes lists single cases, and a confusion matrix holds only their counts.")
    names: tuple[str, ...] = ()
    if classes is not None:
        names = comma_list(classes)
    result = pipeline.result_of(read_confusion(matrix, names, parsed), parsed)
    assert isinstance(result, Result)
    return result


@shows_keywords
def compare(*models: Any, **options: Unpack[Keywords]) -> Comparison | SetResults[Comparison]:
    """Compare models on the same cases.

    Parameters
    ----------
    *models
        A file or a data frame for each model, or one that holds several models; or each model's result, as
        `evaluate` and the like returned it; or one dict from names to either kind.
    **options
        Any flag of `evalreport compare`, with underscores.

    Returns
    -------
    Comparison or, with `sets`, SetResults

    Examples
    --------
    >>> compare("samples/screening.csv", "samples/screening-old.csv", group="patient").verdict.leader
    'screening'
    """
    names: list[str] = []
    if len(models) == 1 and isinstance(models[0], Mapping):
        names = [str(name) for name in models[0]]
        models = tuple(models[0].values())
    are_results = [isinstance(model, Document) for model in models]
    if not any(are_results):
        return pipeline.comparison_of(_tables(models), _options(options), names)
    if not all(are_results):
        raise UsageError("Give compare() tables or results, not both.")
    named = dict(zip(names or origins.default_names(list(models)), models, strict=True))
    return pipeline.comparison_of_results(named, _options(options))


@shows_keywords
def load(file: PathLike, /, **options: Unpack[Keywords]) -> AnyDocument:
    """Open what was saved as JSON, by this release or an earlier one.

    Parameters
    ----------
    file
        The path.
    **options
        New requirements, or flags of presentation such as `lang`.

    Returns
    -------
    Result, Comparison or SetResults

    Examples
    --------
    >>> evaluate([0, 1, 1], [0, 1, 0]).save("report.json")
    >>> load("report.json", lang="zh").save("report.html")
    """
    return pipeline.reopened(_tables([file])[0], _options(options))


@shows_keywords
def score(model: Any, data: Any, /, **options: Unpack[ScoringKeywords]) -> Result | SetResults[Result]:
    """Run a torch model, and evaluate its predictions.

    Parameters
    ----------
    model
        A torch module, which is left as it was found; or a saved model's file or folder, `timm:NAME` or `hf:NAME`.
    data
        A DataLoader, a Dataset or `(x, y)`; or a folder with a subfolder for each class, a table of image paths, texts
        or features, a .npz or .pt file, or `data.py:dataset`.
    **options
        Any flag of `evalreport score`, with underscores.

    Returns
    -------
    Result

    Examples
    --------
    >>> score(model, test_loader)  # doctest: +SKIP
    >>> score("best.pt", "data/test", arch="torchvision:resnet50", preprocess="crop:224")  # doctest: +SKIP
    """
    settings = config.merged(options, config.keys_of(Options, ScoringOptions))
    scoring = ScoringOptions.parse(config.take(settings, ScoringOptions))
    return score_model(model, data, scoring, _options(settings))


# The return type is quoted, since reading the signature would import all of `batch`.
@shows_keywords
def run_batch(*inputs: PathLike, **options: Unpack[BatchKeywords]) -> "BatchSummary":  # noqa: UP037
    """Report on many files, as `evalreport batch` does. A script must call it under `if __name__ == "__main__":`.

    Parameters
    ----------
    *inputs
        Files, folders and globs.
    **options
        Any flag of `evalreport batch`, with underscores. `out_dir` is needed.

    Returns
    -------
    The summary, with the exit `status` and the `runs`.

    Examples
    --------
    >>> run_batch("samples/screening.csv", out_dir="reports", format="json").status
    0
    """
    return run([os.fspath(path) for path in inputs], options)
