"""Writes rows as an Excel workbook of one sheet, in which no text is converted to a number, date or formula."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain
from typing import IO

from mutuals.errors import MutualsError

MAX_ROWS = 1_048_575  # below the header row
MAX_CELL_LENGTH = 32_767
MAX_EXACT_INTEGER = 10**15 - 1
# Characters that XML rejects or normalizes, and an underscore that would be read as the start of an _xHHHH_ escape.
ESCAPED_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write_workbook(output: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Nothing reaches `output` until every row has been converted."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def create_cell(column: str, value: object) -> object:
        if value is None or _is_exact_number(value):
            return value
        text = ESCAPED_CHARACTERS.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        if len(text.encode("utf-16-le")) // 2 > MAX_CELL_LENGTH:
            raise MutualsError(
                f"a value of {column} exceeds the {MAX_CELL_LENGTH:,} characters of an xlsx cell. "
                "Use csv, jsonl or parquet, or for a list the table's _flat form."
            )
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # openpyxl infers a formula from =1+1, and an error from #N/A
        cell.number_format = "@"  # the cell also stays text when it is edited
        return cell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"
    for index, column in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(index)].width = max(len(column) + 2, 20)
    try:
        for row in chain([columns], rows):
            sheet.append(list(map(create_cell, columns, row, strict=True)))
    finally:
        sheet.close()
    workbook.save(output)


def _is_exact_number(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and -MAX_EXACT_INTEGER <= value <= MAX_EXACT_INTEGER
