"""What the files on a command line are to each other: parts of one table, folds, sets, runs or models."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from evalreport.core.cases import Cases, Categories
from evalreport.core.errors import InputError, UsageError, message, public
from evalreport.core.files import Source
from evalreport.core.options import ReadingOptions
from evalreport.core.options.study import FILES, NONE
from evalreport.core.study import Key
from evalreport.reading.loading import frame_table, load_table
from evalreport.sources.parts import is_part, part_files
from evalreport.sources.pooling import pooled, pooled_hash, read_pooled
from evalreport.sources.table import Table
from evalreport.words import labels

_MOST_PATH_PARTS = 7  # in a name that is made from a path
_PARTITION = re.compile(r"/[^/]*=[^/]*")  # a folder in Hive's layout, such as `day=3`
_FOLD = re.compile(r"(fold|(?<![a-z])cv)[-_ ]?\d+", re.IGNORECASE)


@dataclass(frozen=True)
class TableInput:
    """One table: a data frame, a file, or several files that are its parts."""

    given: Sequence[Any]
    options: ReadingOptions
    key: Key  # as far as the file's name gives it
    holds_models: bool = False
    are_folds: bool = False  # whether each file is one
    folder: str | None = None  # its name, where a folder was given

    def is_file(self, other: object) -> bool:
        """Whether it is that one file."""
        own = self.given[0]
        if len(self.given) > 1 or not isinstance(own, Source) or not isinstance(other, Source):
            return False
        return _full_path(own) == _full_path(other)

    def with_folds(self, cases: Cases) -> Cases:
        """The cases, each in the fold of its file where the files are folds."""
        files = cases.metadata.files
        if not self.are_folds or files is None:
            return cases
        folds = Categories(files.codes.astype(np.int32), tuple(str(_stem(PurePath(name))) for name in files.names))
        return replace(cases, metadata=replace(cases.metadata, folds=folds))


def table_inputs(
    given: Sequence[Any], options: ReadingOptions, compares: bool, model_names: Sequence[str] = ()
) -> list[TableInput]:
    """The tables that these sources or data frames make. With `model_names`, each is one model."""
    if model_names:
        return _one_for_each_model(given, model_names, options)
    if options.sets == FILES:
        named = zip(distinct_names(given), given, strict=True)
        return [_one_table([file], options, compares, Key(test_set=name)) for name, file in named]
    if options.runs == FILES:
        files = _files_in(given)
        named = zip(distinct_names(files), files, strict=True)
        return [_one_table([file], options, compares, Key(run=name)) for name, file in named]
    is_one_table = len(given) == 1 or options.pool or options.folds == FILES
    if compares and not is_one_table:
        return _one_for_each_model(given, distinct_names(given), options)
    return [_one_table(given, options, compares, Key())]


def _files_in(given: Sequence[Any]) -> list[Any]:
    """A folder stands for the tables in it."""
    files = []
    for source in given:
        if isinstance(source, Source) and isinstance(source.content, Path) and source.content.is_dir():
            files += part_files(source.content)
        else:
            files.append(source)
    return files


def _one_table(given: Sequence[Any], options: ReadingOptions, holds_models: bool, key: Key) -> TableInput:
    files = _files_in(given)
    table_input = TableInput(files, options, key, holds_models)
    if len(files) == 1 and options.folds == FILES:
        raise UsageError(public("--folds files needs several files, one for each fold."))
    if len(files) == 1 and files[0] is given[0]:
        return table_input
    if len(files) == 1:
        return replace(table_input, folder=_full_path(given[0]).name)
    names = distinct_names(files)
    table_input = replace(table_input, given=_renamed(files, names))
    if len(given) == 1:
        table_input = replace(table_input, folder=_full_path(given[0]).name)
    are_named_as_folds = _are_numbered_folds(names)
    if options.folds == FILES or (are_named_as_folds and options.folds is None and not options.pool):
        return replace(table_input, options=replace(options, folds=NONE), are_folds=True)
    if options.pool or are_named_as_folds or _are_parts(files):
        return table_input
    raise InputError(
        message(
            "There are {count:,} files ({names}), and their names do not say what they are to each other. Use\n"
            "  --sets files, for separate test sets;\n"
            "  --folds files, for the folds of one cross-validation;\n"
            "  --runs files, for the same cases under several seeds;\n"
            "  --pool, for the parts of one table; or\n"
            "  evalreport compare, for several models on the same cases.",
            count=len(files),
            names=labels.listed(names),
        )
    )


def _renamed(files: Sequence[Any], names: Sequence[str]) -> list[Any]:
    """Files of one name, as in `fold0/predictions.csv`, go by as much of their paths as tells them apart."""
    sources = [file for file in files if isinstance(file, Source)]
    if sources and len(sources) < len(files):
        raise UsageError(public("One table cannot be made of both files and data frames."))
    if len({source.name for source in sources}) == len(sources):
        return list(files)
    return [
        replace(source, name=name + "".join(PurePath(source.name).suffixes))
        for source, name in zip(sources, names, strict=True)
    ]


def _are_numbered_folds(names: Sequence[str]) -> bool:
    """Whether the names differ in a fold's number alone. `val_fold0` and `test_fold1` do not."""
    patterns = {_FOLD.sub("fold", name) for name in names}
    return len(patterns) == 1 and all(map(_FOLD.search, names))


def _are_parts(files: Sequence[Any]) -> bool:
    """Whether all are named as parts, and of one thing. `train-0-of-1` and `test-0-of-1` are not."""
    if not all(isinstance(file, Source) and is_part(file.name) for file in files):
        return False
    beginnings = {re.split(r"\d", PurePath(file.name).name)[0] for file in files}
    folders = {_PARTITION.sub("", _full_path(file).parent.as_posix()) for file in files}
    return len(beginnings) == 1 and len(folders) == 1


def _stem(path: PurePath) -> PurePath:
    return PurePath(str(path).removesuffix(".gz")).with_suffix("")


def _one_for_each_model(given: Sequence[Any], names: Sequence[str], options: ReadingOptions) -> list[TableInput]:
    if len(options.scores) not in (0, 1, len(given)):
        raise UsageError(public("Give --scores once, or once for each file."))
    inputs = []
    for place, name in enumerate(names):
        own_options = options
        if len(options.scores) > 1:
            own_options = replace(options, scores=(options.scores[place],))
        inputs.append(_one_table([given[place]], own_options, False, Key(model=name)))
    return inputs


def distinct_names(given: Sequence[Any]) -> list[str]:
    """Stems or, where they clash, as much more of each path as tells them apart. Data frames are numbered."""
    paths = []
    for place, source in enumerate(given, 1):
        if isinstance(source, Source):
            paths.append(_full_path(source))
        else:
            paths.append(PurePath(f"table {place}"))
    stems = list(map(_stem, paths))
    choices = [[stem.name for stem in stems], [path.name for path in paths]]
    for depth in range(2, _MOST_PATH_PARTS + 1):
        choices.append(["/".join(stem.parts[-depth:]) for stem in stems])
    for names in choices:
        if len(set(names)) == len(names):
            return names
    raise UsageError(public("The same file is given twice."))


def _full_path(source: Source) -> PurePath:
    if isinstance(source.content, Path):
        return source.content.resolve()
    return PurePath(source.name)


@contextmanager
def opened(table_input: TableInput, options: ReadingOptions) -> Iterator[tuple[Table, Future[str]]]:
    """The table, and its hash to come. A file that changes meanwhile is refused.

    Parsing uses every core, so the hash waits for the quieter work after it.
    """
    first = table_input.given[0]
    with ThreadPoolExecutor(1) as pool:
        if not isinstance(first, Source):
            table, digest = _frames_table(table_input.given, options)
            yield table, pool.submit(str, digest)
        elif len(table_input.given) > 1 or table_input.folder:
            table = read_pooled(table_input.given, lambda source: load_table(source, options), table_input.folder)
            yield table, pool.submit(pooled_hash, table_input.given)
        else:
            with first.open():
                table = load_table(first, options)
                yield table, pool.submit(first.sha256)


def _frames_table(frames: Sequence[Any], options: ReadingOptions) -> tuple[Table, str]:
    tables, digests = zip(*(frame_table(frame, options) for frame in frames), strict=True)
    if len(tables) == 1:
        return tables[0], digests[0]
    named = [replace(table, file=name) for table, name in zip(tables, distinct_names(frames), strict=True)]
    return pooled(named), hashlib.sha256("".join(digests).encode()).hexdigest()
