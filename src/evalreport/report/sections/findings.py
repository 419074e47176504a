"""Findings in words: the first few on page 1, and the rest in a section of their own."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from evalreport.core import findings as kinds
from evalreport.core.findings import SEVERITIES, Finding
from evalreport.report.blocks import Advice, Findings, Section
from evalreport.report.language import Language
from evalreport.report.shown import has_scores
from evalreport.results.result import Result

FINDINGS_ON_PAGE_1 = 3

# Nothing else on page 1 hints at these, so only serious findings go before them.
_NEVER_CROWDED_OUT = (kinds.WEAK_SPOT.code, kinds.UNUSED_SCORES.code)
# These describe the worst case alone, and count the others.
_WORST_OF_SEVERAL = (kinds.WEAK_CLASS.code, kinds.WEAK_SLICE.code, kinds.WEAK_SPOT.code)
# With two classes, the first remedy for these is another threshold.
_MENDED_BY_THRESHOLD = (kinds.WEAK_CLASS.code, kinds.CLASS_NEVER_PREDICTED.code, kinds.NO_BETTER_THAN_MAJORITY.code)


def advice(say: Language, finding: Finding, result: Result) -> Advice:
    """One of a result's findings in words."""
    evidence = [say.finding(finding, "evidence")]
    if finding.code == kinds.WEAK_CLASS.code and result.weighting:
        evidence = [say.finding(finding, "weighted_evidence")]
    if finding.code in _WORST_OF_SEVERAL and finding.count != 1:
        evidence.append(say.finding(finding, "others"))
    if finding.rows:
        evidence.append(_listed_rows(say, finding))
    return Advice(
        severity=finding.severity,
        label=say(f"severity.{finding.severity}"),
        title=say.finding(finding, "title"),
        evidence=say.sentences(evidence),
        action=_action(say, finding, result),
    )


def _action(say: Language, finding: Finding, result: Result) -> str:
    if finding.code not in _MENDED_BY_THRESHOLD or not result.is_two_class:
        return say.finding(finding, "advice")
    sentences = [say.finding(finding, "threshold_advice")]
    if not has_scores(result):
        sentences.append(say("finding.give_scores"))
    return say.sentences(sentences)


def _listed_rows(say: Language, finding: Finding) -> str:
    concerned = max(finding.count or 0, finding.params.get("confused", 0))
    rows, named = say.rows(finding.rows, finding.files)
    if max(concerned, len(finding.rows)) > named:
        return say("finding.first_rows", rows=rows)
    return say("finding.rows", rows=rows, count=named)


def result_advice(say: Language, result: Result) -> list[Advice]:
    """Every finding of a result in words."""
    return _in_page_order([(finding, advice(say, finding, result)) for finding in result.findings])


def _in_page_order(worded: Sequence[tuple[Finding, Advice]]) -> list[Advice]:
    """Those for page 1 and then the rest, each with the most severe first."""
    ordered = sorted(worded, key=lambda pair: SEVERITIES.index(pair[0].severity))

    def can_wait(place: int) -> bool:
        finding, _ = ordered[place]
        return finding.severity != "critical" and finding.code not in _NEVER_CROWDED_OUT

    by_claim = sorted(range(len(ordered)), key=can_wait)
    places = sorted(by_claim[:FINDINGS_ON_PAGE_1]) + sorted(by_claim[FINDINGS_ON_PAGE_1:])
    return [ordered[place][1] for place in places]


def merged_advice(say: Language, results: Mapping[str, Result], everyone: str = "compare.every_model") -> list[Advice]:
    """Each finding once, for all the results that have it. Where their figures differ, it gives the first one's.

    `everyone` is the locale's key for what to say where all of them have it.
    """
    alike: dict[tuple[str, str], dict[str, Finding]] = {}
    for name, result in results.items():
        for finding in result.findings:
            kind = (finding.severity, say.finding(finding, "title"))
            alike.setdefault(kind, {})[name] = finding
    worded = []
    for by_name in alike.values():
        first_name, first = next(iter(by_name.items()))
        item = advice(say, first, results[first_name])
        figures_differ = any(other != first for other in by_name.values())
        if figures_differ:
            item = replace(item, evidence=say.labelled(first_name, item.evidence))
        concerns_all = len(by_name) == len(results)
        names = say(everyone) if concerns_all else say("format.list", items=list(by_name))
        worded.append((first, replace(item, title=say.labelled(names, item.title))))
    return _in_page_order(worded)


def first_findings(say: Language, items: Sequence[Advice]) -> Findings:
    """Those for page 1, with a note on how many follow."""
    note = ""
    if not items:
        note = say("summary.no_findings")
    elif len(items) > FINDINGS_ON_PAGE_1:
        note = say("summary.more_findings", count=len(items) - FINDINGS_ON_PAGE_1)
    return Findings(items[:FINDINGS_ON_PAGE_1], say("summary.findings"), note)


def further_findings(say: Language, items: Sequence[Advice]) -> Section | None:
    """Those that page 1 has no room for."""
    rest = items[FINDINGS_ON_PAGE_1:]
    if not rest:
        return None
    return Section("findings", say("section.findings"), "", [Findings(rest)])
