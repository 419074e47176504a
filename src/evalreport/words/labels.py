"""When two spellings are one label."""

import itertools
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from evalreport.core.provenance import NUMBERED_NAME
from evalreport.words.headers import VALUES, squeezed

# What str() leaves of a value in a training loop: tensor(3, device='cuda:0'), np.int64(3), [3], ('cat',), b'cat'.
_WRAPPED = re.compile(
    r"(?:tensor|array|(?:np|numpy)\.\w+)\((.*?)(?:,\s*(?:device|dtype|grad_fn|requires_grad)=.*)?\)"
    r"|\[\s*([-+.\deE]+|'[^',]*')\s*\]|\(([^,]+),\)|b?'([^']*)'|\"([^\"]*)\"",
    re.DOTALL,
)
_WHOLE = re.compile(r"[-+]?(?:0|[1-9]\d*)(?:[.,]0{0,2}|\.0+)?")
_PLAIN_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,17})")  # fits in 64 bits
_EXPONENT = re.compile(r"[-+]?\d(?:\.\d+)?[eE][-+]\d\d?")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+(?:[eE][-+]?\d+)?|\d+[eE]-\d+")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z_]+(?:/0)?[!?])|Err:\d+")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff\u200e\u200f"))
_BOOLEANS = {"true": "1", "false": "0"}
_LONGEST_IN_MESSAGE = 40  # characters of one name

# With hundreds of classes, the rules ask for each form of each name dozens of times.
_remembered = lru_cache(maxsize=2**15)


def unwrapped(text: str) -> str:
    """The value inside `tensor(3)`, `['cat']` and their like, without space or invisible marks around it."""
    text = text.translate(_INVISIBLE).strip()
    while match := _WRAPPED.fullmatch(text):
        text = match[match.lastindex or 0].strip()
    return text


def _is_one_word(text: str) -> bool:
    """Most labels are, and need none of the slower steps."""
    return text.isascii() and text.isidentifier()


@_remembered
def spelling(text: str) -> str:
    """The label as a report shows it."""
    if _is_one_word(text):
        return text
    text = unicodedata.normalize("NFC", unwrapped(text))
    plain = unicodedata.normalize("NFKC", text).replace("−", "-")
    if _WHOLE.fullmatch(plain):
        digits = re.split(r"[.,]", plain)[0]
        return str(int(digits))
    if _EXPONENT.fullmatch(plain) and float(plain).is_integer():
        return str(int(float(plain)))
    return text


@_remembered
def key(text: str) -> str:
    """Equal for spellings that are always one label. Letter case is left to the caller, which sees the whole table."""
    if not _is_one_word(text):
        words = unicodedata.normalize("NFKC", spelling(text)).split()
        text = " ".join(words)
    return _BOOLEANS.get(text.casefold(), text)


@_remembered
def folded(text: str) -> str:
    """Equal for spellings that are one label but for their letter case."""
    return key(text).casefold()


@_remembered
def loose(text: str) -> str:
    """The most forgiving form in which a header still names a label."""
    label = key(text)
    if whole_number(label) is not None:
        return label
    return squeezed(label) or label


@_remembered
def number_and_name(name: str) -> tuple[int, str] | None:
    """`0其他` is class 0, called 其他."""
    match = NUMBERED_NAME.fullmatch(name)
    if match is None or is_fraction(name):
        return None
    return int(match[1]), match[2]


def whole_number(label: str) -> int | None:
    """The number that a label is, if it is written plainly: `7`, but not `007`."""
    if _PLAIN_WHOLE.fullmatch(label):
        return int(label)
    return None


def is_whole_number(label: str) -> bool:
    """Whether the label is a plainly written whole number."""
    return bool(_PLAIN_WHOLE.fullmatch(label))


def is_fraction(label: str) -> bool:
    """Whether the label is a number with decimals."""
    return bool(_FRACTION.fullmatch(label))


def is_number(label: str) -> bool:
    """Whether the label is a number of either kind."""
    return is_whole_number(label) or is_fraction(label)


def is_error(label: str) -> bool:
    """Whether the label is what a spreadsheet shows for a formula that failed."""
    return bool(_SPREADSHEET_ERROR.fullmatch(label))


def may_be_missing(label: str) -> bool:
    """Whether the label is one that people write for no value, such as `NA`."""
    return label.casefold() in VALUES["missing"]


def natural_order(label: str) -> tuple[float, list[tuple[int, str]], str]:
    """Numbers by value, then text with its numbers by value: 2 before 10, `grade 2` before `grade 10`."""
    parts = []
    for part in re.split(r"(\d+)", label):
        if part.isdigit():
            digits = part.lstrip("0")
            parts.append((len(digits), digits))
        else:
            parts.append((0, part.casefold()))
    if is_number(label):
        return float(label.replace(",", ".")), parts, label
    return float("inf"), parts, label


def listed(names: Iterable[str], most: int = 6) -> str:
    """A few names for a message."""
    quoted = []
    for name in itertools.islice(names, most + 1):
        if len(name) > _LONGEST_IN_MESSAGE:
            name = name[: _LONGEST_IN_MESSAGE - 1] + "…"
        quoted.append(repr(name))
    if len(quoted) > most:
        quoted[-1] = "…"
    return ", ".join(quoted)
