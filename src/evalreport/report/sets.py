"""The report on several test sets: one page for them all, their curves and changes, then each set's own pages."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from evalreport.report.blocks import (
    Block,
    DataSheet,
    Facts,
    Figures,
    Findings,
    FirstPage,
    Methods,
    Paragraph,
    Report,
    Section,
)
from evalreport.report.outlines import ComparisonReport, ResultReport
from evalreport.report.sections import findings, gates, manuscript, method, paper, set_curves, set_summary, set_tables
from evalreport.report.shown import as_shown
from evalreport.report.tables import TableBlock, TableColumn, stacked
from evalreport.results.comparison import Comparison
from evalreport.results.sets import SetResults


class SetsReport(Report):
    """One model, or several, on each of several sets."""

    def __init__(self, study: SetResults[Any]) -> None:
        super().__init__(study)
        self._study = as_shown(study)

    @cached_property
    def _reports(self) -> dict[str, Report]:
        reports: dict[str, Report] = {}
        for name, document in self._study.sets.items():
            if isinstance(document, Comparison):
                reports[name] = ComparisonReport(document)
            else:
                reports[name] = ResultReport(document)
        return reports

    def _first_page(self) -> FirstPage:
        banners = {name: self._reports[name].summary.verdict for name in self._study.test_sets}
        return set_summary.first_page(self.say, self._study, banners)

    def _sections(self) -> Iterator[Section | None]:
        say, study = self.say, self._study
        yield set_curves.section(say, study)
        yield set_tables.changes_section(say, study)
        yield findings.further_findings(say, set_summary.advice(say, study))
        places = {name: place for place, name in enumerate(study.sets, 1)}
        for name in sorted(study.sets, key=lambda name: name not in study.test_sets):
            yield from self._own_pages(name, f"set{places[name]}-")

    def _own_pages(self, name: str, prefix: str) -> Iterator[Section]:
        """Each heading, anchor and figure's name says which set it is of."""
        say, report = self.say, self._reports[name]
        page = report.summary
        banner = page.verdict
        if self._study.roles[name] != "test":
            banner = replace(banner, status=say(f"study.sets.{self._study.roles[name]}"))
        opening = Paragraph(say.sentences([banner.opening(say), banner.text]))
        overview = Section("summary", say("section.summary"), "", [opening, *page.blocks])
        for section in (overview, *report.sections):
            title = say("study.sets.own_pages", set=name, title=section.title)
            blocks = [_with_prefix(block, prefix) for block in section.blocks]
            yield replace(section, key=prefix + section.key, title=title, blocks=blocks)

    def _digest_details(self) -> Iterator[Block]:
        say, study = self.say, self._study
        if study.changes:
            yield self._changes_table()
        yield Findings(set_summary.advice(say, study))
        yield method.readings_in_brief(say, set_summary.labelled_results(say, study, list(study.sets)))

    def failures(self) -> Iterator[str]:
        for name in self._study.test_sets:
            for line in self._reports[name].failures():
                yield self.say.labelled(name, line)

    def sheets(self) -> Iterator[DataSheet]:
        say, study = self.say, self._study
        overview: list[TableBlock | Findings | Facts] = [set_tables.overview_table(say, study)]
        judged = gates.gates_of(set_summary.labelled_results(say, study, study.test_sets))
        if judged:
            overview.append(gates.gates_table(say, judged))
        advice = set_summary.advice(say, study)
        if advice:
            overview.append(Findings(advice, say("summary.findings")))
        yield DataSheet(say("study.sets.sheet"), overview, (24,), self.summary)
        if study.changes:
            yield DataSheet(say("study.sets.changes_sheet"), [set_tables.changes_table(say, study)], (24,))
        yield from self._stacked_sheets()
        yield paper.sheet(say, self.paper())

    def paper(self) -> list[TableBlock]:
        say, study = self.say, self._study
        tables = [set_tables.paper_table(say, study)]
        if study.changes:
            changes = self._changes_table()
            tables.append(paper.journal_table(say, changes, study.level))
        for name in study.test_sets:
            tables += paper.detail_tables(say, study.sets[name], name)
        return tables

    def methods(self) -> Methods:
        return manuscript.methods(self.say, self._study)

    def _changes_table(self) -> TableBlock:
        return replace(set_tables.changes_table(self.say, self._study), title=self.say("study.sets.changes"))

    def _stacked_sheets(self) -> Iterator[DataSheet]:
        """The sets' own sheets of one title become one, with the set in a first column."""
        say = self.say
        tables: dict[str, list[tuple[str, TableBlock]]] = {}
        for name, report in self._reports.items():
            for sheet in report.sheets():
                own_tables = [(name, block) for block in sheet.blocks if isinstance(block, TableBlock)]
                tables.setdefault(sheet.title, []).extend(own_tables)
        column = TableColumn("set", say("study.sets.set"), "text")
        for title, labelled in tables.items():
            if title != say("sheet.paper"):
                yield DataSheet(title, stacked(column, labelled), (18, 24))


def _with_prefix(block: Block, prefix: str) -> Block:
    if not isinstance(block, Figures):
        return block
    return replace(block, figures=[replace(figure, name=prefix + figure.name) for figure in block.figures])
