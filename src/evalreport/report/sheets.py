"""A workbook's sheet of the tables of one model, or of several."""

from collections.abc import Mapping

from evalreport.report.blocks import DataSheet
from evalreport.report.language import Language
from evalreport.report.tables import TableBlock, model_column, stacked


def sheet_by_model(say: Language, title: str, tables: Mapping[str, TableBlock], first_width: int) -> list[DataSheet]:
    """A sheet with each model's table under the last, or none where there are no tables."""
    if not tables:
        return []
    if "" in tables:
        return [DataSheet(title, [tables[""]], (first_width,))]
    return [DataSheet(title, stacked(model_column(say), tables.items()), (24, first_width))]
