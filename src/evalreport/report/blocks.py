"""A report as words and numbers ready to be set, with nothing of HTML or matplotlib in it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from evalreport.core.findings import Severity
from evalreport.report.cells import Tone
from evalreport.report.charts import Chart, labelled_values
from evalreport.report.language import Language
from evalreport.report.shown import shown_names
from evalreport.report.tables import TableBlock
from evalreport.results.mistakes import CellMistakes
from evalreport.results.storage import AnyDocument, results_in

ROWS_OF_A_SHEET = 1_048_576  # Excel's limit

_VALUES_IN_WORDS = 25


class Figure(Struct, frozen=True):
    """A chart with its words."""

    name: str  # safe as a file name
    title: str
    caption: str
    chart: Chart

    def in_words(self, say: Language) -> str:
        """The figure for those who cannot see it: what it is, and the numbers that it prints."""
        sentences = [say("figure.title", title=self.title), self.caption]
        values = [say.labelled(label, value) for label, value in labelled_values(self.chart)[:_VALUES_IN_WORDS]]
        if values:
            sentences.append(say("figure.values", values=values))
        return say.sentences(sentences)


class Figures(Struct, frozen=True):
    """Figures that may stand side by side."""

    figures: Sequence[Figure]


class Paragraph(Struct, frozen=True):
    """Running text."""

    text: str


class Entry(Struct, frozen=True):
    """A term and what is said of it."""

    term: str
    text: str


class Facts(Struct, frozen=True):
    """A list of terms."""

    entries: Sequence[Entry]
    title: str = ""


class Advice(Struct, frozen=True):
    """A finding in words."""

    severity: Severity
    label: str  # the severity in words
    title: str
    evidence: str
    action: str


class Findings(Struct, frozen=True):
    """A list of findings."""

    items: Sequence[Advice]
    title: str = ""
    note: str = ""


class Picture(Struct, frozen=True):
    """A mistake's thumbnail, with three lines of text."""

    source: str | None  # a data URI; None where the image is missing
    row: str
    truth: str
    predicted: str


class Gallery(Struct, frozen=True):
    """Thumbnails of mistakes."""

    pictures: Sequence[Picture]
    missing: str  # set in place of a missing image


class Tile(Struct, frozen=True):
    """One of the large numbers on page 1."""

    label: str
    value: str
    interval: str
    beside: str  # what to hold the value against
    meaning: str


class Tiles(Struct, frozen=True):
    """A row of large numbers."""

    tiles: Sequence[Tile]
    note: str


class Bar(Struct, frozen=True):
    """A rate from 0 to 1 with its interval."""

    label: str
    value: float
    low: float
    high: float
    shown: str  # the value as text
    detail: str
    marked: bool


class Bars(Struct, frozen=True):
    """Rates as bars, one under another."""

    title: str
    bars: Sequence[Bar]


class CellList(Struct, frozen=True):
    """The number of mistakes in one cell of the confusion matrix, and the first of them."""

    cases: int
    held: CellMistakes


class CellLists(Struct, frozen=True):
    """On a screen, where a link in the same section shows the mistakes of its cell."""

    hint: str
    rest: str  # says where the mistakes are that a list leaves out
    names: Sequence[str]  # a key such as `2-0` gives the places in this of the truth and the prediction
    by_key: Callable[[], Mapping[str, CellList]]  # called only for a screen


class Slider(Struct, frozen=True):
    """On a screen, a value that the reader moves, and the numbers that follow from it."""

    label: str
    heads: Sequence[str]
    positions: Sequence[Sequence[str]]  # the value, and then a text for each head
    start: int


Block = TableBlock | Figures | Paragraph | Facts | Findings | Gallery | Tiles | Bars | CellLists | Slider


class Section(Struct, frozen=True):
    """A heading and what stands under it."""

    key: str  # safe as an anchor
    title: str
    lead: str
    blocks: Sequence[Block]
    is_interactive: bool = False  # so that only a screen has it


class Banner(Struct, frozen=True):
    """The verdict in words."""

    tone: Tone
    status: str
    headline: str
    text: str

    def opening(self, say: Language) -> str:
        """The status and the headline on one line. A status with a colon of its own ends in a full stop."""
        if say("format.label_separator") in self.status:
            return say.sentences([say("format.sentence", text=self.status), self.headline])
        return say.labelled(self.status, self.headline)


class FirstPage(Struct, frozen=True):
    """Page 1: what someone who is no statistician decides from."""

    title: str
    facts: Sequence[Entry]
    note: str
    verdict: Banner
    blocks: Sequence[Block]


class DataSheet(Struct, frozen=True):
    """Blocks for a sheet of a workbook, where tables have all their rows."""

    title: str
    blocks: Sequence[TableBlock | Findings | Facts]
    widths: Sequence[int] = ()  # of the first columns, in characters
    opening: FirstPage | None = None  # whose title, facts and verdict head the sheet


class Methods(Struct, frozen=True):
    """A manuscript's paragraph on the statistical methods, and the works that it cites."""

    text: str
    references: Sequence[str]


class Report(ABC):
    """The blocks of one document, which every writer draws on. Each part is built when a writer asks for it."""

    def __init__(self, document: AnyDocument) -> None:
        self.presentation = presentation = document.presentation
        self.author = presentation.author or ""
        self.created = document.created
        first = results_in(document)[0]
        names = shown_names(first)
        self.say = Language(presentation.lang, names, first.is_multi_label)
        # Where rows are looked up in the user's file, `1` stays `1` although pages call it `cancer`.
        as_in_file = {name: shown for name, shown in names.items() if name not in first.classes}
        self._say_for_data = Language(presentation.lang, as_in_file | presentation.rename, first.is_multi_label)

    @cached_property
    def summary(self) -> FirstPage:
        """Page 1."""
        return self._first_page()

    @cached_property
    def sections(self) -> list[Section]:
        """The pages behind it."""
        return [section for section in self._sections() if section is not None]

    def sections_on_paper(self) -> list[Section]:
        """Those that mean something without a screen."""
        return [section for section in self.sections if not section.is_interactive]

    def figures(self) -> list[Figure]:
        """Every figure, in the order of the pages."""
        blocks = list(self.summary.blocks)
        for section in self.sections:
            blocks.extend(section.blocks)
        figures: list[Figure] = []
        for block in blocks:
            if isinstance(block, Figures):
                figures.extend(block.figures)
        return figures

    def digest(self) -> list[Block]:
        """What follows the verdict in a short text: page 1, the main table, every finding and the reading."""
        first_page = [block for block in self.summary.blocks if not isinstance(block, Findings)]
        return [*first_page, *self._digest_details()]

    @abstractmethod
    def sheets(self) -> Iterable[DataSheet]:
        """The tables in full."""

    @abstractmethod
    def paper(self) -> Sequence[TableBlock]:
        """The tables for a manuscript, in the form that journals ask for."""

    @abstractmethod
    def methods(self) -> Methods:
        """The statistical methods of this run."""

    @abstractmethod
    def failures(self) -> Iterable[str]:
        """A line for each requirement that is not met."""

    @abstractmethod
    def _first_page(self) -> FirstPage: ...

    @abstractmethod
    def _sections(self) -> Iterable[Section | None]:
        """None stands for a section with nothing to show."""

    @abstractmethod
    def _digest_details(self) -> Iterable[Block]: ...
