"""How the input was read and the numbers were had: what a reviewer checks."""

from collections.abc import Mapping, Sequence
from typing import get_args

from evalreport.core.provenance import EXAMPLES, ColumnRole, Note, Role
from evalreport.report.blocks import Entry, Facts, Section
from evalreport.report.language import Language
from evalreport.report.sections import study_words, timeline, weak_spots
from evalreport.report.sections.interval_words import interval_sentences, test_sentences
from evalreport.report.shown import first_of
from evalreport.results.comparison import Comparison
from evalreport.results.result import Result
from evalreport.results.storage import AnyDocument

# These roles are listed first, and any other behind them in the order of its declaration.
_LEADING_ROLES = ("truth", "prediction", "score", "confidence", "id", "group")
_ROLES = tuple(dict.fromkeys([*_LEADING_ROLES, *get_args(Role)]))


def section(say: Language, result: Result) -> Section:
    """The Method section of one result."""
    return Section("method", say("section.method"), "", [method_facts(say, result)])


def method_facts(say: Language, result: Result) -> Facts:
    """All that the Method section says."""
    return Facts([*provenance(say, result), *statistics(say, result, {"": result})])


def comparison_section(say: Language, comparison: Comparison) -> Section:
    """What the models share, and then what is particular to each."""
    first = first_of(comparison.models)
    by_model = {name: provenance(say, model) for name, model in comparison.models.items()}
    shared = provenance(say, first)
    for entries in by_model.values():
        shared = [entry for entry in shared if entry in entries]
    tests = Entry(say("method.tests"), say.sentences(test_sentences(say, comparison)))
    blocks = [Facts([*shared, tests, *statistics(say, comparison, comparison.models)])]
    for name, entries in by_model.items():
        blocks.append(Facts([entry for entry in entries if entry not in shared], name))
    return Section("method", say("section.method"), "", blocks)


def readings_in_brief(say: Language, results: Mapping[str, Result]) -> Facts:
    """How each of several inputs was read, on a line each."""
    entries = []
    for name, result in results.items():
        parts = [say.labelled(entry.term, entry.text) for entry in reading(say, result)]
        entries.append(Entry(name, "; ".join(parts)))
    return Facts(entries, say("method.reading"))


def reading(say: Language, result: Result) -> list[Entry]:
    """How the file was read: which column had which role, what was converted and what was left out."""
    source = result.input
    entries = []
    if source.sheet:
        entries.append(Entry(say("method.sheet"), source.sheet))
    for role in _ROLES:
        names = [_column_name(say, column) for column in source.columns if column.role == role]
        if names:
            entries.append(Entry(say(f"role.{role}"), _first_few(say, names)))
        elif role == "truth" and source.columns:
            entries.append(Entry(say("role.truth"), say("method.from_folders")))
    if result.positive is not None:
        entries.append(Entry(say("method.positive"), _as_in_file(say, result.positive)))
    notes = _notes(say, source.notes)
    if source.excluded_rows:
        notes.append(say("method.excluded", count=source.excluded_rows))
    if notes:
        entries.append(Entry(say("method.notes"), say.sentences(notes)))
    return entries


def provenance(say: Language, result: Result) -> list[Entry]:
    """The input, how it was read, and the model that scored it."""
    entries = []
    if result.input.file:
        entries.append(Entry(say("summary.fact.file"), result.input.file))
    entries.append(Entry(say("method.sha256"), result.input.sha256))
    entries.extend(reading(say, result))
    entries += weak_spots.method_entries(say, result)
    entries += timeline.method_entries(say, result)
    if result.model:
        entries.append(Entry(say("summary.fact.model"), result.model.name))
        entries.append(Entry(say("method.model_sha256"), result.model.sha256))
        entries.append(Entry(say("method.scoring"), say.sentences(_notes(say, result.model.notes))))
    return entries


def statistics(say: Language, document: AnyDocument, results: Mapping[str, Result]) -> list[Entry]:
    """What a study did, how the intervals were had, and by which version. The results are by model."""
    entries = []
    of_study = study_words.methods(say, results)
    if of_study:
        entries.append(Entry(say("method.study"), say.sentences(of_study)))
    intervals = [*interval_sentences(say, list(results.values())), say("method.scope")]
    entries.append(Entry(say("method.intervals"), say.sentences(intervals)))
    if all(result.verified for result in results.values()):
        entries.append(Entry(say("method.check"), say("method.verified")))
    created = document.created.replace("T", " ")
    entries.append(Entry(say("method.made"), say("method.version", version=document.version, created=created)))
    return entries


def _as_in_file(say: Language, name: str) -> str:
    shown = say.class_name(name)
    if shown == name:
        return name
    return say("method.shown_as", name=name, shown=shown)


def _column_name(say: Language, column: ColumnRole) -> str:
    name = column.name or say("method.unnamed")
    if column.of_class in (None, name):
        return name
    return f"{name} → {column.of_class}"


def _first_few(say: Language, names: Sequence[str]) -> str:
    listed = say("format.list", items=names[:EXAMPLES])
    if len(names) <= EXAMPLES:
        return listed
    return say("format.and_more", items=listed, count=len(names) - EXAMPLES)


def _notes(say: Language, notes: Sequence[Note]) -> list[str]:
    return [say(f"note.{note.code}", **note.params) for note in notes]
