"""What a result shows of itself. Every result passes through here, so this is the one place where ids are withheld."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from evalreport.core.errors import InputError, UsageError, nearest
from evalreport.core.options import PresentationOptions
from evalreport.report.ids import are_paths
from evalreport.results.mistakes import Mistakes
from evalreport.results.presentation import Presentation
from evalreport.results.result import Result
from evalreport.results.sets import SetResults
from evalreport.results.storage import AnyDocument, results_in, with_results
lazy from evalreport.core.images import ImageFolder, whole_images_only
lazy from evalreport.core.parallel import cores, map_ahead
lazy from evalreport.report.house_style import css_of, logo_of
lazy from evalreport.report.thumbnails import thumbnail

GALLERY_SIZE = 24


def presented[SomeDocument: AnyDocument](document: SomeDocument, options: PresentationOptions) -> SomeDocument:
    """Options that are not given stay as a saved result has them, except that ids must be asked for again."""
    presentation = _presentation(document, options)

    def shown(result: Result) -> Result:
        return replace(result, presentation=presentation, mistakes=_shown_mistakes(result, options))

    document = replace(with_results(document, shown), presentation=presentation)
    if isinstance(document, SetResults):
        sets = {name: replace(of_set, presentation=presentation) for name, of_set in document.sets.items()}
        document = replace(document, sets=sets)
    return document


def _presentation(document: AnyDocument, options: PresentationOptions) -> Presentation:
    given = {name: value for name, value in options.chosen().items() if name in Presentation.__struct_fields__}
    if options.logo:
        given["logo"] = logo_of(options.logo)
    if options.css:
        given["css"] = css_of(options.css)
    given["rename"] = dict(document.presentation.rename)
    for old, new in options.rename:
        given["rename"][_class_called(old, results_in(document))] = new
    if options.rename:
        for result in results_in(document):
            _refuse_shared_names(result.classes, given["rename"])
    return replace(document.presentation, **given)


def _refuse_shared_names(classes: Sequence[str], rename: Mapping[str, str]) -> None:
    shown_as: dict[str, str] = {}
    for name in classes:
        shown = rename.get(name, name)
        if shown in shown_as:
            raise UsageError(
                f"--rename would show both {shown_as[shown]!r} and {name!r} as {shown!r}, and still count them apart. "
                f'To join them: --merge "{shown}={shown_as[shown]},{name}".'
            )
        shown_as[shown] = name


def _class_called(name: str, results: list[Result]) -> str:
    for result in results:
        called = result.class_called(name)
        if called is not None:
            return called
    raise UsageError(f"--rename: there is no class {name!r}.{nearest(name, results[0].classes)}")


def _shown_mistakes(result: Result, options: PresentationOptions) -> Mistakes:
    mistakes = result.mistakes
    if options.images is not None and mistakes.total:
        mistakes = _with_gallery(mistakes, options.images)
    if mistakes.ids is None:
        return mistakes
    has_folders = options.show_ids and are_paths(result)

    def shown(ids: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if not options.show_ids or not ids:
            return None
        return tuple(map(_without_folders, ids)) if has_folders else ids

    cells = {}
    for truth, row in mistakes.cells.items():
        cells[truth] = {name: replace(cell, ids=shown(cell.ids)) for name, cell in row.items()}
    return replace(mistakes, ids=shown(mistakes.ids), cells=cells)


def _without_folders(path: str) -> str:
    return re.split(r"[/\\]", path.strip())[-1]


def _with_gallery(mistakes: Mistakes, root: Path) -> Mistakes:
    folder = ImageFolder(root)
    if mistakes.ids is None:
        raise InputError(
            "--images needs each row's file name. Use the table of predictions, and name that column with --id."
        )
    files = map(folder.find, mistakes.ids[:GALLERY_SIZE])
    with whole_images_only():
        thumbnails = tuple(map_ahead(thumbnail, files, cores()))
    return replace(mistakes, images=thumbnails)
