"""Running the model over every case."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from tqdm import tqdm

from evalreport.core.arrays import Floats, Ints
from evalreport.core.errors import InputError, UsageError
from evalreport.core.options import Options, ScoringOptions
from evalreport.core.provenance import Note
from evalreport.scoring.class_order import ClassOrder, class_order
from evalreport.scoring.inputs.data import Batch, ModelData, Roster
from evalreport.scoring.models.model import Model
from evalreport.scoring.multilabel import has_several_labels, label_order
from evalreport.scoring.network import Network
from evalreport.scoring.outputs import OutputKind, class_probabilities, output_kind
from evalreport.scoring.side_by_side import outputs_side_by_side
from evalreport.scoring.tensors import Inputs
from evalreport.sources.column import Column

_BATCHES_BETWEEN_WAITS = 16  # fetching outputs makes the CPU wait for a GPU
# How far probabilities may miss a sum of 1.
_ROUNDOFF = 1e-4
_ROUNDOFF_IN_HALF_PRECISION = 0.02

_log = logging.getLogger("evalreport")


@dataclass(frozen=True)
class Scoring:
    """What the model said of each case."""

    roster: Roster
    order: ClassOrder
    probabilities: Floats  # a row for each class, with NaN for a case that could not be read
    notes: list[Note]
    label_truths: Sequence[Column] = ()  # with several labels, a column for each, in place of the order's truth


def check_score_type(model: Model, told: str | None) -> None:
    """Raises an error where --score-type has no meaning for a model, or must be given."""
    if told not in (None, "logit", "probability"):
        raise UsageError("For `score`, --score-type is logit or probability.")
    if told is None and model.problem_type == "regression":
        raise InputError(
            f"{model.name}'s configuration says that it is a regression model, which gives no class scores.\n"
            "If it does give them, say which kind: --score-type logit or probability."
        )


def run_model(network: Network, data: ModelData, scoring: ScoringOptions, options: Options) -> Scoring:
    """Scores every case that can be read."""
    model = network.model
    batches = _readable(data.batches(network, scoring), options.skip_incomplete)
    first = next(batches, None)
    if first is None:
        raise InputError("None of the cases could be read.")
    width, last_operation = network.warm_up(first[1])
    if data.knows_its_cases:
        _order(model, data.roster(), width, options)  # so that a mistake does not wait for the whole run
    rows, outputs = _all_outputs(network, chain([first], batches), data.size)

    roster = data.roster()
    order, label_truths = _order(model, roster, width, options)
    _refuse_unfinite(outputs, rows, roster, network)
    roundoff = _ROUNDOFF_IN_HALF_PRECISION if network.is_half else _ROUNDOFF
    score_type = options.score_type
    if score_type is None and model.gives_logits:
        score_type = "logit"
    kind = output_kind(outputs, last_operation, score_type, roundoff)
    are_separate = bool(label_truths) or model.problem_type == "multi_label_classification"
    if label_truths and kind is OutputKind.LOG_PROBABILITIES:
        raise InputError(f"{model.name} ends in a softmax, so it gives one class for each case and not several labels.")
    if kind is OutputKind.LOGITS and are_separate:
        kind = OutputKind.SEPARATE_LOG_ODDS
    probabilities = np.full((len(order.names), len(roster.ids)), np.nan)
    probabilities[:, rows] = class_probabilities(outputs, kind, order.kept, roundoff)

    notes = [*model.notes, *data.notes, *order.notes]
    if scoring.output_key is not None:
        notes.append(Note("output-key", {"key": scoring.output_key}))
    notes += [Note(f"output-{kind.value}"), _run_note(network)]
    return Scoring(roster, order, probabilities, notes, label_truths)


def _order(model: Model, roster: Roster, width: int, options: Options) -> tuple[ClassOrder, list[Column]]:
    if has_several_labels(roster, options):
        return label_order(model, roster, width, options.classes)
    return class_order(model, roster, width, options.classes), []


def _readable(batches: Iterable[Batch], skip_incomplete: bool) -> Iterator[tuple[list[int], Inputs]]:
    for batch in batches:
        for fault in batch.faults:
            if not skip_incomplete:
                raise InputError(
                    f"{fault}.\nMend it, or leave such cases out with --skip-incomplete, which may flatter the model."
                )
            _log.warning("Left out: %s.", fault)
        if batch.inputs is not None:
            yield batch.rows, batch.inputs


def _all_outputs(
    network: Network, batches: Iterable[tuple[list[int], Inputs]], size: int | None
) -> tuple[Ints, Floats]:
    """The cases that were scored, and their outputs with a row for each output."""
    scored_rows: list[int] = []
    fetched: list[torch.Tensor] = []
    waiting: deque[torch.Tensor] = deque()
    with tqdm(total=size, unit="case", disable=None, leave=False) as progress:
        for rows, outputs in _outputs_by_batch(network, batches):
            scored_rows += rows
            waiting.append(outputs.clone())  # a view would keep all that it is part of
            if len(waiting) > _BATCHES_BETWEEN_WAITS:
                fetched.append(waiting.popleft().cpu())
            progress.update(len(rows))
    fetched += [outputs.cpu() for outputs in waiting]
    return np.array(scored_rows), torch.cat(fetched).double().numpy().T


def _outputs_by_batch(
    network: Network, batches: Iterable[tuple[list[int], Inputs]]
) -> Iterator[tuple[list[int], torch.Tensor]]:
    if network.device.type == "cpu" and network.model.is_plain_encoder:
        return outputs_side_by_side(network, batches)
    return ((rows, network(inputs)) for rows, inputs in batches)


def _refuse_unfinite(outputs: Floats, rows: Ints, roster: Roster, network: Network) -> None:
    is_broken = ~np.isfinite(outputs.max(axis=0))
    if not is_broken.any():
        return
    case = roster.ids[rows[is_broken.argmax()]]
    advice = " Run it without --half." if network.precision == torch.float16 else ""
    raise InputError(f"{network.model.name} gives no finite output for {case!r}.{advice}")


def _run_note(network: Network) -> Note:
    precision = str(network.precision).removeprefix("torch.")
    return Note("run", {"device": network.device.type, "precision": precision, "torch": str(torch.__version__)})
