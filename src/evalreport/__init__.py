"""From a classifier's predictions to a report that people can decide from."""

from evalreport.core import publishing
from evalreport.core.errors import EvalReportError, InputError, OutputError, UsageError
from evalreport.version import __version__
lazy from evalreport.api import compare, evaluate, evaluate_confusion, evaluate_file, load, run_batch, score
lazy from evalreport.results.comparison import Comparison
lazy from evalreport.results.result import Result
lazy from evalreport.results.sets import SetResults
lazy from evalreport.writers import documents

__all__ = [
    "Comparison",
    "EvalReportError",
    "InputError",
    "OutputError",
    "Result",
    "SetResults",
    "UsageError",
    "__version__",
    "compare",
    "evaluate",
    "evaluate_confusion",
    "evaluate_file",
    "load",
    "run_batch",
    "score",
]


def __dir__() -> list[str]:
    return __all__


publishing.register(lambda: documents)
