"""CSV cannot mark a cell as text, so an apostrophe goes before whatever a spreadsheet would compute.

Python and Arrow both read these patterns. Arrow is not imported here, since a batch with nothing new never loads it.
"""

import re

MARK = "'"
FORMULA = r"(?s)^\s*[=+\-@].*[^\s=+\-@]"  # a sign alone, as in a test result of "+", computes nothing
SIGNED_NUMBER = r"^\s*[+\-](\d+\.?\d*|\.\d+)([eE][+\-]?\d+)?%?\s*$"


def as_text(cell: str) -> str:
    """One cell, marked if it is a formula and no mere number."""
    if re.match(FORMULA, cell) and not re.match(SIGNED_NUMBER, cell):
        return MARK + cell
    return cell
