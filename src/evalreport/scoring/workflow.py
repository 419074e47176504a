"""The steps of `score`, in order."""

import os
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from evalreport import pipeline
from evalreport.analysis.gates.parsing import with_required_slices
from evalreport.core.errors import InputError
from evalreport.core.files import Source, refuse_overwriting, write_atomically
from evalreport.core.images import whole_images_only
from evalreport.core.options import Options, ScoringOptions
from evalreport.results.result import ModelRecord
from evalreport.results.storage import with_results
from evalreport.scoring import layout
from evalreport.scoring.devices import chosen_device
from evalreport.scoring.inference import check_score_type, run_model
from evalreport.scoring.inputs.columns import refuse_unreportable, with_study_columns
from evalreport.scoring.inputs.data import ModelData
from evalreport.scoring.inputs.opening import open_data
from evalreport.scoring.models.loading import load_model
from evalreport.scoring.models.model import Model
from evalreport.scoring.network import running
from evalreport.scoring.reporting import read_predictions, report_options
from evalreport.writers.tables import table_bytes


def score(given_model: Any, given_data: Any, scoring: ScoringOptions, options: Options) -> pipeline.OfOneModel:
    """Runs the model, writes its predictions if they are asked for, and reports on them."""
    suffix = ".parquet"  # without --predictions the table is made all the same, for its hash
    if scoring.predictions is not None:
        suffix = scoring.predictions.suffix.lower()
        _refuse_losing(scoring.predictions, [given_model, given_data])
    options = with_required_slices(options)
    pipeline.refuse_losing([given_model, given_data], options)
    device = chosen_device(scoring.device)
    data = open_data(given_data, scoring, options)
    if data.knows_its_cases:
        options = with_study_columns(data, options)
        refuse_unreportable(data, options)
    model = load_model(given_model, scoring, device)
    _check_that_they_match(model, data)
    check_score_type(model, options.score_type)
    with running(model, device, scoring) as network, whole_images_only():
        scored = run_model(network, data, scoring, options)

    table = layout.reference_table(scored, suffix)
    file = Source(data.name, table_bytes(table, suffix, "Predictions"))
    if scoring.predictions is not None:
        # Before the report, so that a mistake in its options does not cost the run.
        write_atomically({scoring.predictions: file.read()})
        file = Source(Source.at(scoring.predictions).name, file.content)

    options = report_options(scored, options)
    evaluated, tuning = read_predictions(table, file, scored, options)
    document = pipeline.result_of(evaluated, options, tuning)
    record = ModelRecord(model.name, model.sha256, tuple(scored.notes))
    return with_results(document, lambda result: replace(result, model=record))


def _refuse_losing(table_path: Path, inputs: list[Any]) -> None:
    files = [str(given) for given in inputs if isinstance(given, str | os.PathLike)]
    refuse_overwriting([table_path], files)


def _check_that_they_match(model: Model, data: ModelData) -> None:
    if model.takes_text and not data.can_be_text:
        raise InputError(f"{model.name} classifies text. Give it a table, and name the column with --text COL.")
