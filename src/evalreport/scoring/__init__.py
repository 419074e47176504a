"""From a model and its data to a table of predictions, and the report on it. Only this package imports torch."""

from typing import Any

from evalreport.core.options import Options, ScoringOptions
from evalreport.pipeline import OfOneModel
from evalreport.scoring.libraries import require
lazy from evalreport.scoring.workflow import score


def score_model(model: Any, data: Any, scoring: ScoringOptions, options: Options) -> OfOneModel:
    """Runs the model on the data. Each is a name as the command takes it, or an object in memory."""
    require("torch", "torch")
    return score(model, data, scoring, options)
