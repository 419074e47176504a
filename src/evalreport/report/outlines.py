"""Which sections and sheets each kind of document has, and in what order."""

from collections.abc import Callable, Iterator, Mapping

from evalreport.report.blocks import Block, DataSheet, Facts, Findings, FirstPage, Methods, Report, Section
from evalreport.report.language import Language
from evalreport.report.sections import (
    calibration,
    classes,
    comparison_curves,
    comparison_summary,
    differences,
    findings,
    gates,
    labels,
    manuscript,
    method,
    metrics,
    mistakes,
    paper,
    ranking,
    side_by_side,
    slices,
    slider,
    summary,
    thresholds,
    timeline,
    training,
    transforms,
    weak_spots,
)
from evalreport.report.sections.confusion import Confusions
from evalreport.report.shown import as_shown
from evalreport.report.tables import TableBlock, model_column, stacked
from evalreport.results.comparison import Comparison
from evalreport.results.result import Result


class ResultReport(Report):
    """One model on one set of cases."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self._result = as_shown(result)

    def _first_page(self) -> FirstPage:
        return summary.first_page(self.say, self._result)

    def _sections(self) -> Iterator[Section | None]:
        say, result = self.say, self._result
        yield findings.further_findings(say, findings.result_advice(say, result))
        yield weak_spots.section(say, {"": result})
        yield from transforms.sections(say, {"": result})
        yield from _label_sections(say, result) if result.is_multi_label else _class_sections(say, result)
        yield slices.section(say, result)
        yield timeline.section(say, {"": result})
        yield mistakes.section(say, result)
        yield training.section(say, result)
        yield metrics.section(say, result)
        yield method.section(say, result)

    def _digest_details(self) -> Iterator[Block]:
        say, result = self.say, self._result
        yield _class_table(say, result)
        yield Findings(findings.result_advice(say, result))
        yield Facts(method.reading(say, result), say("method.reading"))

    def failures(self) -> Iterator[str]:
        for gate in self._result.gates:
            if not gate.passed:
                yield gates.gate_failure(self.say, gate)

    def sheets(self) -> Iterator[DataSheet]:
        say, result = self.say, self._result
        overview: list[TableBlock | Findings | Facts] = [metrics.metrics_table(say, result)]
        if result.gates:
            overview.append(gates.gates_table(say, gates.gates_of({"": result})))
        if result.findings:
            overview.append(Findings(findings.result_advice(say, result), say("summary.findings")))
        overview.append(method.method_facts(say, result))
        yield DataSheet(say("sheet.summary"), overview, (36,), self.summary)
        yield DataSheet(say("sheet.classes"), [_class_table(self._say_for_data, result)], (24,))
        if result.labels is not None and result.labels.reliability:
            yield DataSheet(
                say("labels.calibration.sheet"), [labels.calibration_table(self._say_for_data, result)], (24,)
            )
        if result.labels is not None and result.labels.swaps:
            yield DataSheet(say("labels.swaps.sheet"), [labels.swaps_table(self._say_for_data, result)], (24, 24))
        if result.confusion:
            yield DataSheet(say("sheet.confusion"), [Confusions(self._say_for_data, result).table()], (24,))
        if result.slices:
            yield DataSheet(say("sheet.slices"), slices.stacked_tables(say, result), (18, 24))
        classes_in_slices = slices.stacked_class_tables(say, result)
        if classes_in_slices:
            yield DataSheet(say("slices.sheet"), classes_in_slices, (18, 24))
        yield from weak_spots.sheets(say, {"": result})
        yield from timeline.sheets(say, {"": result})
        if result.thresholds and thresholds.has_choices(result.thresholds):
            yield DataSheet(say("sheet.thresholds"), [thresholds.points_table(say, result.thresholds)], (32,))
        if result.has_predictions:
            yield DataSheet(say("sheet.mistakes"), [mistakes.mistakes_table(self._say_for_data, result)], (10, 24, 24))
        yield from _study_sheets(say, {"": result})
        yield paper.sheet(say, self.paper())

    def paper(self) -> list[TableBlock]:
        return paper.result_tables(self.say, self._result)

    def methods(self) -> Methods:
        return manuscript.methods(self.say, self._result)


class ComparisonReport(Report):
    """Several models on the same cases."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._comparison = as_shown(comparison)

    def _first_page(self) -> FirstPage:
        return comparison_summary.first_page(self.say, self._comparison)

    def _sections(self) -> Iterator[Section | None]:
        say, comparison = self.say, self._comparison
        yield differences.section(say, comparison)
        yield from transforms.sections(say, comparison.models)
        yield differences.changes_section(say, comparison)
        yield comparison_curves.section(say, comparison)
        yield slider.section(say, comparison.models)
        yield side_by_side.section(say, comparison)
        yield weak_spots.section(say, comparison.models)
        yield timeline.section(say, comparison.models)
        yield findings.further_findings(say, findings.merged_advice(say, comparison.models))
        yield method.comparison_section(say, comparison)

    def _digest_details(self) -> Iterator[Block]:
        say, comparison = self.say, self._comparison
        yield from differences.difference_tables(say, comparison)[:1]
        yield Findings(findings.merged_advice(say, comparison.models))
        yield method.readings_in_brief(say, comparison.models)

    def failures(self) -> Iterator[str]:
        for name, gate in gates.gates_of(self._comparison.models):
            if not gate.passed:
                yield self.say.labelled(name, gates.gate_failure(self.say, gate))

    def sheets(self) -> Iterator[DataSheet]:
        say, comparison = self.say, self._comparison
        overview: list[TableBlock | Findings] = [*self._of_each_model(metrics.metrics_table)]
        model_gates = gates.gates_of(comparison.models)
        if model_gates:
            overview.append(gates.gates_table(say, model_gates))
        advice = findings.merged_advice(say, comparison.models)
        if advice:
            overview.append(Findings(advice, say("summary.findings")))
        yield DataSheet(say("sheet.summary"), overview, (36, 30), self.summary)
        yield DataSheet(say("sheet.differences"), [differences.all_differences(say, comparison)], (24, 24, 28))
        yield DataSheet(say("sheet.classes"), self._of_each_model(_class_table), (24, 18))
        for title, tables_of in (
            ("sheet.slices", slices.stacked_tables),
            ("slices.sheet", slices.stacked_class_tables),
        ):
            tables = [(name, table) for name, model in comparison.models.items() for table in tables_of(say, model)]
            if tables:
                yield DataSheet(say(title), stacked(model_column(self.say), tables), (24, 18))
        yield from weak_spots.sheets(say, comparison.models)
        yield from timeline.sheets(say, comparison.models)
        yield DataSheet(say("sheet.mistakes"), self._of_each_model(mistakes.mistakes_table), (24, 18))
        yield from _study_sheets(say, comparison.models)
        yield paper.sheet(say, self.paper())

    def paper(self) -> list[TableBlock]:
        return paper.comparison_tables(self.say, self._comparison)

    def methods(self) -> Methods:
        return manuscript.methods(self.say, self._comparison)

    def _of_each_model(self, table_of: Callable[[Language, Result], TableBlock]) -> list[TableBlock]:
        tables = [(name, table_of(self._say_for_data, model)) for name, model in self._comparison.models.items()]
        return stacked(model_column(self.say), tables)


def _class_sections(say: Language, result: Result) -> Iterator[Section | None]:
    yield classes.section(say, result)
    yield ranking.section(say, result)
    yield calibration.section(say, result)
    yield thresholds.section(say, result)
    yield slider.section(say, {"": result})


def _label_sections(say: Language, result: Result) -> Iterator[Section | None]:
    yield labels.section(say, result)
    yield labels.swaps_section(say, result)
    yield labels.curves_section(say, result)
    yield labels.calibration_section(say, result)


def _class_table(say: Language, result: Result) -> TableBlock:
    if result.is_multi_label:
        return labels.label_table(say, result)
    return classes.class_table(say, result)


def _study_sheets(say: Language, results: Mapping[str, Result]) -> Iterator[DataSheet]:
    blocks = transforms.tables(say, results)
    if blocks:
        yield DataSheet(say("study.sheet"), blocks, (24,))
