"""The column of --group."""

import numpy as np

from evalreport.core.arrays import Ints, renumbered
from evalreport.core.errors import public
from evalreport.sources.column import Column
from evalreport.sources.table import Table


def group_codes(table: Table, column: Column) -> Ints:
    """A code for each row's group. Ids that differ in letter case are different, and a blank one is its row's own."""
    codes = column.codes
    if column.is_text:
        codes = column.labels().codes
    is_blank = column.blank()
    if is_blank.any():
        codes = renumbered(np.where(is_blank, codes.max() + is_blank.cumsum(), codes))
    if codes.max() == 0:
        raise table.error(
            public(
                f"--group {column.name} has the same value in every row, and intervals need several groups.\n"
                "Use --group none."
            )
        )
    return codes.astype(np.int32, copy=False)
