"""The steps from an input to a finished result, which the API, the command line and batch workers all share."""

from collections.abc import Sequence
from dataclasses import fields

from msgspec.structs import replace

from evalreport.analysis import gates
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.summary import summarise
from evalreport.errors import InputError, UsageError
from evalreport.files import Source
from evalreport.options import EvaluationOptions, Options, ReadingOptions, flag
from evalreport.predictions import Predictions
from evalreport.report.presentation import presented
from evalreport.results import Comparison, Result
from evalreport.storage import from_json


def check(options: Options) -> None:
    """Wrong usage is found before any work is done."""
    gates.rules(options)
    if options.max_drop and not options.baseline:
        raise UsageError("--max-drop needs an earlier result to compare with: --baseline RESULT.json.")
    if options.baseline and not options.max_drop:
        raise UsageError("--baseline needs a margin to hold the result to: --max-drop accuracy:0.02.")


def result_of(predictions: Predictions, options: Options) -> Result:
    return presented(gated(_summarised(Evaluation(predictions, options.level), options), options), options)


def file_result(source: Source, options: Options) -> Result:
    from evalreport.reading.loading import read_file

    return result_of(read_file(source, options), options)


def comparison_of(sources: Sequence[Source], options: Options) -> Comparison:
    from evalreport.analysis.comparison import Contender, compare
    from evalreport.reading.models import read_models

    for name in ("images", "training_log", "model_name"):
        if getattr(options, name):
            raise UsageError(f"{flag(name)} belongs to the report on one model, not to a comparison.")

    def contender(predictions: Predictions) -> Contender:
        evaluation = Evaluation(predictions, options.level, paired=True)
        return Contender(evaluation, gated(_summarised(evaluation, options), options))

    return presented(compare({name: contender(each) for name, each in read_models(sources, options).items()}), options)


def reopened(source: Source, options: Options) -> Result | Comparison:
    """A saved result, which can be shown differently and held to new requirements, but not evaluated again."""
    for item in (*fields(ReadingOptions), *fields(EvaluationOptions)):
        if item.name not in ("require", "max_drop", "baseline") and getattr(options, item.name) != item.default:
            raise UsageError(f"{flag(item.name)} needs the table of predictions, and {source.name} is a saved result.")
    document = from_json(source)

    def held(result: Result) -> Result:
        return gated(result, options) if options.require or options.max_drop else result

    if isinstance(document, Result):
        return presented(held(document), options)
    return presented(replace(document, models={name: held(model) for name, model in document.models.items()}), options)


def gated(result: Result, options: EvaluationOptions) -> Result:
    baseline = from_json(options.baseline) if options.baseline else None
    if isinstance(baseline, Comparison):
        raise InputError("--baseline must be the result of one model, not a comparison.")
    return gates.apply(result, options, baseline)


def _summarised(evaluation: Evaluation, options: Options) -> Result:
    if options.prevalence is not None and evaluation.predictions.positive is None:
        raise InputError("--prevalence needs two classes, and the positive one named with --positive.")
    result = summarise(evaluation, options.prevalence, with_ids=options.show_ids or options.images is not None)
    if options.verify:
        from evalreport.analysis.verify import verify

        verify(evaluation.predictions, result)
        result = replace(result, verified=True)
    if options.training_log:
        from evalreport.reading.training_log import read_training_log

        result = replace(result, training=read_training_log(options.training_log, options.encoding))
    return result
