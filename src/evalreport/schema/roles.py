"""Which column is the truth, the prediction, the id and the scores, from the words above and the values beneath.

`RULES` run in order. Flags come first, and no rule changes what an earlier one settled.
"""

from collections.abc import Callable, Sequence

import numpy as np

from evalreport.core.errors import public
from evalreport.core.options import ReadingOptions
from evalreport.core.schema import STUDY_USES, Evidence
from evalreport.schema import missing
from evalreport.schema.agreement import BORNE_OUT, Predictions
from evalreport.schema.everyday import has_everyday_header, is_feature
from evalreport.schema.id_column import find_id, require_id
from evalreport.schema.label_columns import holds_names, one_reading
from evalreport.schema.layout import Layout
from evalreport.schema.lone_column import is_share, made_the_predictions, says_score
from evalreport.schema.patients import assign_patients
from evalreport.schema.prediction_columns import bare_labels, best_predictions, prediction_candidates
from evalreport.schema.questions import all_at_once, which_column, with_roles_taken
from evalreport.schema.score_choice import choose_scores, is_of_model
from evalreport.schema.score_columns import stated_scores
from evalreport.schema.search import RoleSearch
from evalreport.schema.study_columns import refuse_unstated_weights, unstated_folds
from evalreport.schema.top_k import top_k_ranks
from evalreport.schema.truth_columns import in_the_models_coding, truth_by_prediction, truth_candidates
from evalreport.schema.wording import ClassColumns, one_hot_truth
from evalreport.sources.column import Column
from evalreport.sources.table import Table
from evalreport.words import labels
from evalreport.words.headers import SCORE_WORDS


def roles_by_flags(search: RoleSearch) -> None:
    """A flag settles its role."""
    table, options = search.table, search.options
    if options.truth:
        search.set_truth(table.column(options.truth, "--truth"), Evidence.STATED)
    if options.prediction:
        search.set_prediction(table.column(options.prediction, "--prediction"), Evidence.STATED)
    search.stated_scores = _scores_named(table, options.scores)
    search.take(search.stated_scores or ())
    if search.truth and search.truth is search.prediction:
        raise table.error(public("--truth and --prediction name the same column."))
    search.assign_context(options)
    # `--where label=cat` leaves the column its role, but a column that claims none is just a filter or a group.
    context = search.layout().columns("filter", "group")
    search.take(column for column in context if column.header.roles <= {"id"} and column.kind != "fraction")
    search.take(search.layout().columns(*STUDY_USES, "time"))


def study_columns_by_header(search: RoleSearch) -> None:
    """A column called `fold` holds the folds. One called `sample_weight` is neither used nor passed over unasked."""
    if search.options.weight is None:
        refuse_unstated_weights(search.table, search.free)
    if search.options.folds is None:
        folds = unstated_folds(search.free)
        search.assign("fold", folds, Evidence.HEADER)
        search.take([folds])


def _scores_named(table: Table, entries: Sequence[str]) -> list[Column] | None:
    if not entries:
        return None
    if list(entries) == ["none"] and not table.find("none"):
        return []
    matches = [table.matching(entry, "--scores") for entry in entries]
    if len(matches) > 1 and max(map(len, matches)) > 1:
        raise table.error(public("--scores is given more than once. For several models, run `evalreport compare`."))
    return [column for columns in matches for column in columns]


def id_by_header_or_paths(search: RoleSearch) -> None:
    """Paths, or a header such as `id`, name the rows."""
    search.identifier = find_id(search.table, search.options, [search.truth, search.prediction])
    if search.options.id:
        search.assign("id", search.identifier, Evidence.STATED)
    else:
        search.assign("id", search.identifier, Evidence.HEADER)
    search.take([search.identifier])
    if search.options.truth_from_folder:
        search.assign("folder", require_id(search.table, search.identifier, "--truth-from-folder"), Evidence.STATED)


def first_of_top_k(search: RoleSearch) -> None:
    """Of `top1_label, top1_prob, top2_label, ...` or `label_0, prob_0, ...`, only the first pair counts.

    It is read from here on as if it were headed `prediction` and `confidence`.
    """
    ranks = top_k_ranks(search.free)
    first_rank = min(ranks.values(), default=0)
    free = []
    for column in search.free:
        if column not in ranks:
            free.append(column)
        elif ranks[column] == first_rank and column.header.says(*SCORE_WORDS):
            free.append(search.reword(column, "confidence"))
        elif ranks[column] == first_rank:
            free.append(search.reword(column, "prediction"))
    search.free = free


def truths_by_header(search: RoleSearch) -> None:
    """A header such as `y_true` or `actual` proposes the truth."""
    if search.truth:
        search.possible_truths = [search.truth]
    elif search.seeks_truth:
        outputs = search.outputs()
        proposed = truth_candidates(search.free, outputs)
        is_credible = any(outputs.fit(column) or column.header.says_outright("truth", "label") for column in proposed)
        # `gold` with other labels is a feature, where `species` has those that are predicted.
        if is_credible or not truth_by_prediction(search.free, outputs.predictions):
            search.possible_truths = proposed


def truth_by_one_hot(search: RoleSearch) -> None:
    """`true_cat, true_dog` are the truth, unless one column says so as plainly. `grade_a, grade_b` may be features."""
    if not search.seeks_truth:
        return
    one_hot = one_hot_truth(search.free)
    if one_hot is None:
        return
    search.take(one_hot.columns)
    outputs = search.outputs()
    rivals = truth_candidates(search.free, outputs)
    if one_hot.wording.says_outright("truth", "label"):
        rivals = [column for column in rivals if _outweighs(column, one_hot)]
    else:
        rivals = [column for column in rivals if column.header.is_plain or outputs.vouch_for(column)]
        rivals = rivals or truth_by_prediction(search.free, outputs.predictions)
    search.possible_truths = rivals
    if not rivals:
        search.one_hot = one_hot
        search.assign_by_class("truth", one_hot.columns, one_hot.names, Evidence.CLASS_NAMES)


def _outweighs(column: Column, one_hot: ClassColumns) -> bool:
    """`y_true` outweighs `true_cat`. `label`, or a `target` with as many classes, outweighs `label_cat`."""
    words = column.header
    if not words.is_plain:
        return False
    if one_hot.wording.says_outright("truth"):
        return words.says_outright("truth")
    has_same_classes = len(column.sample_labels) == len(one_hot.names)
    return words.says_outright("truth", "label") or (words.says("truth") and has_same_classes)


def predictions_by_header(search: RoleSearch) -> None:
    """A header such as `y_pred` proposes the predictions. `--scores lr_proba` brings `lr_pred`, and no other's."""
    known = search.labels_with(search.possible_truths)
    search.models_predictions = prediction_candidates(search.free, known, search.possible_truths)
    if search.prediction:
        search.possible_predictions = [search.prediction]
        return
    proposed = best_predictions(search.free, known, search.possible_truths)
    if search.stated_scores:
        score = search.stated_scores[0]
        own = [column for column in search.models_predictions if is_of_model(score, column)]
        if own:
            proposed = [max(own, key=lambda column: len(column.header.rest))]
        else:
            proposed = [column for column in proposed if not _has_scores_of_its_own(column, search.free)]
    search.possible_predictions = proposed


def _has_scores_of_its_own(prediction: Column, columns: Sequence[Column]) -> bool:
    scores = [column for column in columns if column.header.says(*SCORE_WORDS) and is_of_model(column, prediction)]
    return any(is_share(column) or column.header.says_outright(*SCORE_WORDS) for column in scores)


def one_truth(search: RoleSearch) -> None:
    """Of the proposed columns or, with none, of those that hold the predictions' class names, there must be one."""
    if not search.seeks_truth:
        return
    evidence = Evidence.HEADER
    outputs = search.outputs()
    if not search.possible_truths:
        search.possible_truths = truth_by_prediction(search.free, search.possible_predictions)
        evidence = Evidence.PATTERN
    truth = one_reading(search.possible_truths, search.possible_predictions)
    if truth:
        search.set_truth(in_the_models_coding(truth, search.free, outputs), evidence)
    elif search.possible_truths:
        search.questions.append(which_column("--truth", [column.name for column in search.possible_truths]))
    else:
        search.questions.append(missing.no_truth(search.table, search.free, outputs, search.identifier))
    search.take(search.possible_truths)


def one_prediction(search: RoleSearch) -> None:
    """Of the proposed columns, there may be one."""
    if search.prediction:
        return
    search.choose_prediction(search.possible_predictions, Evidence.HEADER)


def bare_label_as_prediction(search: RoleSearch) -> None:
    """A column called just `label` is the prediction where the truth is elsewhere, and in PyCaret 2."""
    if search.one_hot or search.questions or search.prediction:
        return
    bare = bare_labels(search.free, search.truth)
    is_truth_elsewhere = search.options.truth_from_folder or search.options.truth_file
    is_pycaret = [column.name for column in bare] == ["Label"] and any(
        column.name.startswith("Score") for column in search.free
    )
    if is_truth_elsewhere or is_pycaret:
        search.choose_prediction(bare, Evidence.PATTERN)
        return
    # `response` beside `ground_truth` is too, if it holds the classes' names and no header speaks of scores.
    named = list(filter(holds_names, bare))
    if named and search.truth and search.truth.header.says_outright("truth") and not search.stated_scores:
        choice = choose_scores(search.numeric_columns(), search.known_labels(), None, [])
        could_be_features = bool(choice.lone) and not any(map(says_score, choice.lone))
        if choice.evidence == Evidence.PATTERN or could_be_features:
            search.choose_prediction(named, Evidence.PATTERN)


def scores_by_flag(search: RoleSearch) -> None:
    """The columns that --scores names have their classes in their headers, or else in their order."""
    columns = search.stated_scores or []
    if len(columns) > 1:
        search.set_scores(stated_scores(columns, search.known_labels()), Evidence.STATED)
    elif columns:
        search.set_lone_score(columns[0], Evidence.STATED)


def scores_by_evidence(search: RoleSearch) -> None:
    """`choose_scores` decides, but not while the prediction is in question, since that brings its own scores."""
    if search.stated_scores is not None or search.is_prediction_in_question:
        return
    numeric = search.numeric_columns()
    rivals = [column for column in search.models_predictions if _has_scores_of_its_own(column, numeric)]
    if search.prediction:
        rivals = [column for column in rivals if not is_of_model(search.prediction, column)]
    choice = choose_scores(numeric, search.known_labels(), search.prediction, rivals)
    if len(choice.sets) == 1:
        search.set_scores(choice.sets[0], choice.evidence)
    elif len(choice.lone) == 1:
        search.set_lone_score(choice.lone[0], choice.evidence)
    elif search.prediction and choice.evidence == Evidence.PATTERN:
        return  # they are left unused, and a finding says so
    elif choice.sets or choice.lone:
        search.questions.append(missing.which_scores(search.table, choice, search.options))
        if choice.lone and not search.prediction:
            search.questions += missing.which_class(search.truth, choice.lone, search.options)
        search.are_scores_in_question = True


def prediction_by_scores(search: RoleSearch) -> None:
    """Labels under a header that is not clear enough are the predictions if the scores bear them out."""
    scores = search.layout().columns("score")
    if search.prediction or search.questions or not scores:
        return
    known = search.known_labels()
    candidates = prediction_candidates(search.free, known, search.possible_truths)
    if len(scores) <= 2 and search.truth:
        candidates += bare_labels(search.free, search.truth)
    for column in candidates:
        has_known_labels = set(map(labels.loose, column.sample_labels)) <= known
        if len(scores) == 1 or not column.header.says("prediction"):
            is_borne_out = has_known_labels and made_the_predictions(scores[0], Predictions(column))
        else:
            could_be_labels = has_known_labels or column.kind == "whole"
            is_borne_out = could_be_labels and Predictions(column).agreement(scores) >= BORNE_OUT
        if is_borne_out:
            search.set_prediction(column, Evidence.PATTERN)
            return


def prediction_as_last_resort(search: RoleSearch) -> None:
    """With no other output, a header need only speak of predictions. What is wrong with its labels is said later."""
    if search.has_output:
        return
    candidates = []
    for column in prediction_candidates(search.free, search.known_labels(), search.possible_truths):
        words = column.header
        if words.is_plain or words.says_outright("prediction") or "output" in words.words:
            candidates.append(column)
    search.choose_prediction(candidates, Evidence.PATTERN)


def bare_label_in_doubt(search: RoleSearch) -> None:
    """A `label` that differs from a truth that no flag names could be the truth itself, or the predictions."""
    if search.truth is None or search.options.truth or search.questions:
        return
    bare = bare_labels(search.free, search.truth)
    if not bare:
        return
    scores = search.layout().columns("score")
    is_outright = bare[0].header.says_outright("label")
    # `class` or `category` is a feature, unless the one score could be the confidence in it.
    could_be_confidence = len(scores) == 1 and bool(np.all(scores[0].sample_numbers >= 0.5))
    if search.prediction and is_outright:
        search.questions.append(which_column("--truth", [column.name for column in (search.truth, *bare)]))
    elif scores and not search.prediction and (is_outright or could_be_confidence):
        search.assign("echo", bare[0], Evidence.PATTERN)


def some_output(search: RoleSearch) -> None:
    """There must be predictions or scores."""
    is_asked_for_header = search.questions and missing.lacks_header(search.table)
    if not search.has_output and not is_asked_for_header:
        search.questions.append(missing.no_output(search.table, search.free, search.truth))
        search.questions += missing.which_class(search.truth, [], search.options)


def patients_as_groups(search: RoleSearch) -> None:
    """A repeating column of patients is the group. A score never is."""
    layout = search.layout()
    if layout.column("group") in layout.columns("score"):
        raise search.table.error(public("--group names a column of scores. Name the one of patients or videos."))
    assign_patients(search, search.options)


RULES: tuple[Callable[[RoleSearch], None], ...] = (
    roles_by_flags,
    study_columns_by_header,
    id_by_header_or_paths,
    first_of_top_k,
    truths_by_header,
    truth_by_one_hot,
    predictions_by_header,
    one_truth,
    one_prediction,
    bare_label_as_prediction,
    scores_by_flag,
    scores_by_evidence,
    prediction_by_scores,
    prediction_as_last_resort,
    bare_label_in_doubt,
    some_output,
    patients_as_groups,
)


def find_roles(table: Table, options: ReadingOptions) -> Layout:
    """The table with each column's role. One InputError asks for all that the rules cannot settle.

    A column such as `decision` is judged by the roles that the others have without it. So where one turns out to be no
    feature, the rules run a second time with it.
    """
    doubtful = list(filter(has_everyday_header, table.columns))
    search = _searched(table, options, doubtful)
    features = [column for column in doubtful if is_feature(column, search.layout())]
    if features != doubtful:
        search = _searched(table, options, features)
    if search.questions:
        raise table.error(with_roles_taken(all_at_once(search.questions), search.layout()))
    return search.layout()


def _searched(table: Table, options: ReadingOptions, features: Sequence[Column]) -> RoleSearch:
    search = RoleSearch(table, options, features)
    for rule in RULES:
        rule(search)
    return search
