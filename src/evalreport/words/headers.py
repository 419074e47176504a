"""What the words of a header or a cell say."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

Span = tuple[int, int]

_VOCABULARY = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))
VALUES: dict[str, frozenset[str]] = {meaning: frozenset(words) for meaning, words in _VOCABULARY["value"].items()}

SCORE_WORDS = frozenset({"score", "probability", "confidence", "logit"})
_ROLE_WORDS = SCORE_WORDS | {"truth", "prediction", "label", "id", "highest", "filler"}
_SHORTEST_UNACCENTED = 5  # letters; `réel` without its accent is another word


def _has_case(word: str) -> bool:
    """Whether it is in an alphabet, whose words stand apart."""
    return word.upper() != word.lower()


def _lowered(word: str) -> str:
    """In lower case, with the Turkish dotted and dotless i as one letter, as they are in capitals."""
    return word.lower().replace("ı", "i").replace("\u0307", "")


def _spellings(word: str) -> set[str]:
    spellings = {_lowered(word)}
    if _has_case(word) and len(word) >= _SHORTEST_UNACCENTED:
        letters = unicodedata.normalize("NFD", _lowered(word))
        spellings.add("".join(letter for letter in letters if not unicodedata.combining(letter)))
    return spellings


def _meanings_by_word() -> dict[str, frozenset[str]]:
    meanings: dict[str, frozenset[str]] = {}
    for lists in (_VOCABULARY["header"], *_VOCABULARY["language"].values()):
        for meaning, words in lists.items():
            for spelling in set().union(*map(_spellings, words)):
                meanings[spelling] = meanings.get(spelling, frozenset()) | {meaning}
    return meanings


_MEANINGS = _meanings_by_word()
_UNSPACED = "|".join(sorted((word for word in _MEANINGS if not _has_case(word)), key=len, reverse=True))
# For a text in which every letter that has a case stands as A or a.
_WORD = re.compile(rf"\d+|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|{_UNSPACED}|(?:(?!{_UNSPACED})[^\W\d_A-Za-z])+")
_LETTERS = re.compile(r"[^\W\d_]+")
_MARKS = re.compile(r"[\W_]+")
_LONGEST_COMPOUND = 30  # letters in two known words typed as one
_LONGEST_CHANCE_WORD = 3  # two words this short meet by chance, as in `pris`


@dataclass(frozen=True)
class Header:
    """A column's name, parted into words."""

    text: str
    spans: tuple[Span, ...]
    words: tuple[str, ...]  # in lower case
    meanings: frozenset[str]  # the lists of vocabulary.toml that its words are in

    def says(self, *meanings: str) -> bool:
        """Whether any of its words has any of these meanings."""
        return not self.meanings.isdisjoint(meanings)

    def says_outright(self, *meanings: str) -> bool:
        """Whether it has one of these meanings in a way that a feature's header would not.

        `probability` and `y_score` do, but `score` and `credit_score` do not.
        """
        technical = set[str]()
        for word in self.words:
            if "everyday" not in meanings_of(word):
                technical |= meanings_of(word)
        if not technical.isdisjoint(meanings):
            return True
        return self.says(*meanings) and self.is_plain and not technical.isdisjoint({"label", "prediction"})

    @property
    def is_plain(self) -> bool:
        """Whether it is made of role words alone, as `y_true` is and `actual_price` is not."""
        return bool(self.words) and not self.rest

    @cached_property
    def rest(self) -> str:
        """The text from its first word to its last that names no role: `SVM` in `Prob_SVM`."""
        return self.without({word for word in self.words if meanings_of(word) & _ROLE_WORDS})

    def without(self, words: set[str]) -> str:
        """The text from its first word to its last that is none of these."""
        spans = [span for span, word in zip(self.spans, self.words, strict=True) if word not in words]
        if not spans:
            return ""
        return self.text[spans[0][0] : spans[-1][1]]

    @cached_property
    def roles(self) -> frozenset[str]:
        """Which of truth, prediction, label, id and score it speaks of."""
        roles = self.meanings & {"truth", "prediction", "label", "id"}
        if self.says(*SCORE_WORDS):
            return roles | {"score"}
        return roles


def meanings_of(word: str) -> frozenset[str]:
    """The lists of vocabulary.toml that one of a header's words is in."""
    return _MEANINGS.get(word, frozenset())


@lru_cache(maxsize=2**16)
def header(text: str) -> Header:
    """Parts a name at spaces, marks, digits and changes of case."""
    text = unicodedata.normalize("NFKC", text).strip()
    spans = []
    for match in _WORD.finditer("".join(map(_case_of, text))):
        spans += _parted(text, *match.span())
    words = tuple(_lowered(text[start:end]) for start, end in spans)
    meanings = frozenset[str]().union(*map(meanings_of, words))
    return Header(text, tuple(spans), words, meanings)


def _case_of(character: str) -> str:
    if character.isupper():
        return "A"
    if character.islower():
        return "a"
    return character


def _parted(text: str, start: int, end: int) -> list[Span]:
    """Two known words typed as one, such as `truelabel`, `PREDCLASS` or `patientid`, are parted."""
    word = _lowered(text[start:end])
    if word in _MEANINGS or len(word) > _LONGEST_COMPOUND:
        return [(start, end)]
    for cut in range(2, len(word) - 1):
        first, second = word[:cut], word[cut:]
        is_chance = max(len(first), len(second)) <= _LONGEST_CHANCE_WORD
        if first in _MEANINGS and second in _MEANINGS and not is_chance:
            return [(start, start + cut), (start + cut, end)]
    return [(start, end)]


def squeezed(text: str) -> str:
    """Letters and digits alone, so that `Foreign Body` meets `foreign_body`."""
    return _MARKS.sub("", unicodedata.normalize("NFKC", text).casefold())


def split_named(text: str) -> str | None:
    """`training` or `held_out`, where a folder or a value such as `train_images` or `val2017` names a split."""
    words = set(_LETTERS.findall(text.casefold())) - VALUES["collection"]
    for split in ("held_out", "training"):
        if words and words <= VALUES[split]:
            return split
    return None


def is_summary(text: str) -> bool:
    """Whether a cell starts a row of totals: `Total`, `macro avg`, `Test accuracy: 0.93`."""
    caption = re.split(r"[:：=(（]", text)[0]
    is_numbered = re.search(r"\d\d|[\s_-]\d", caption)
    words = set(_LETTERS.findall(caption.casefold()))
    if is_numbered or words.isdisjoint(VALUES["summary"]):
        return False
    return words <= VALUES["summary"] | VALUES["held_out"] | {"score"}
