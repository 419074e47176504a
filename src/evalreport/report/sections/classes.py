"""The section on the classes, and their table."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence

from evalreport.analysis.catalog import PER_CLASS
from evalreport.report.blocks import Block, Figure, Figures, Section
from evalreport.report.cells import Count
from evalreport.report.charts import BLUE, Pen, Plot, Series, axis, percent_axis
from evalreport.report.language import Language
from evalreport.report.sections.confusion import WHOLE_ON_PAPER, Confusions
from evalreport.report.tables import (
    Excerpt,
    LazyRows,
    Row,
    TableBlock,
    TableColumn,
    count_cells,
    count_columns,
    estimates,
    metric_column,
    number_column,
    text_column,
)
from evalreport.results.curves import MANY_CLASSES, Curve
from evalreport.results.result import Result

_WORST_IN_TABLE = 15
_MATRIX_AT_A_GLANCE = 6  # classes; a larger matrix gets a list of its worst cells
_RECALL_BINS = 20


def section(say: Language, result: Result) -> Section:
    """Each class's metrics, and what it is taken for."""
    blocks: list[Block] = [class_table(say, result)]
    if result.confusion:
        confusions = Confusions(say, result)
        figures = [confusions.figure()]
        if len(result.classes) > MANY_CLASSES:
            figures.insert(0, recall_spread(say, result))
        blocks.append(Figures(figures))
        lists = confusions.lists()
        if lists:
            blocks.append(lists)
        if len(result.classes) > _MATRIX_AT_A_GLANCE and result.mistakes.total:
            blocks.append(confusions.worst_table())
    return Section("classes", say("section.classes"), say("classes.lead", level=100 * result.level), blocks)


def shown_classes(result: Result) -> Sequence[str]:
    """The classes that paper has room for: all of them, or those with the lowest recall."""
    if len(result.classes) <= WHOLE_ON_PAPER:
        return result.classes
    if result.labels is not None:
        return result.labels.weakest
    weakness = {}
    for name, of_class in result.per_class.items():
        if of_class.recall.value is not None:
            weakness[name] = (of_class.recall.value, -of_class.support)
    return heapq.nsmallest(_WORST_IN_TABLE, weakness, key=weakness.__getitem__)


def class_table(say: Language, result: Result) -> TableBlock:
    """A row for each class."""
    keys = [key for key in PER_CLASS if any_class_has(result, key)]
    confusions = Confusions(say, result)
    has_choice_of_mistakes = len(result.classes) > 2 and bool(result.confusion)

    def row_of(name: str) -> Row:
        of_class = result.per_class[name]
        row = [say.class_name(name), Count(of_class.support), *count_cells(of_class), *estimates(keys, of_class)]
        if has_choice_of_mistakes:
            row.append(confusions.taken_for(name))
        return row

    columns = [
        text_column(say, "class", width=17),
        number_column(say, "cases", width=8),
        *count_columns(only_in="data"),
        *(metric_column(say, key, short=True) for key in keys),
    ]
    if has_choice_of_mistakes:
        columns.append(TableColumn("taken_for", say("column.taken_for"), "text", only_in="screen"))
    return TableBlock(columns, LazyRows(result.classes, row_of), excerpt=class_excerpt(say, result, row_of))


def class_excerpt(say: Language, result: Result, row_of: Callable[[str], Row]) -> Excerpt | None:
    """The rows of a table of classes that paper shows, where that is not all of them."""
    return excerpt_of(say, result, shown_classes(result), row_of, "classes.worst_only")


def excerpt_of(
    say: Language, result: Result, shown: Sequence[str], row_of: Callable[[str], Row], form: str
) -> Excerpt | None:
    """The same for any choice of classes. `form` is the locale's key of the note on that choice."""
    if len(shown) == len(result.classes):
        return None
    return Excerpt(LazyRows(shown, row_of), say(form, shown=len(shown), total=len(result.classes)))


def any_class_has(result: Result, key: str) -> bool:
    """Whether that metric has a value for some class."""
    for of_class in result.per_class.values():
        metric = getattr(of_class, key)
        if metric is not None and metric.value is not None:
            return True
    return False


def recall_spread(say: Language, result: Result) -> Figure:
    """How many classes, or labels, have each recall."""
    classes_in_bin: Counter[int] = Counter()
    for of_class in result.per_class.values():
        recall = of_class.recall.value
        if recall is not None:
            index = int(recall * _RECALL_BINS + 1e-9)  # a recall on an edge belongs above it, whatever its binary form
            classes_in_bin[min(index, _RECALL_BINS - 1)] += 1
    gap = 0.003  # on either side of a bar
    left_edges = tuple(index / _RECALL_BINS + gap for index in classes_in_bin)
    heights = tuple(classes_in_bin.values())
    bars = Series("", Curve(left_edges, heights), Pen(BLUE), style="bars", bar_width=1 / _RECALL_BINS - 2 * gap)
    x_axis = percent_axis(say("axis.sensitivity"))
    y_axis = axis(say("axis.classes"), 0, max(heights, default=1), whole=True)
    chart = Plot(x_axis, y_axis, [bars], height=34)
    return Figure("class-spread", say("figure.spread.title"), say("figure.spread.caption"), chart)
