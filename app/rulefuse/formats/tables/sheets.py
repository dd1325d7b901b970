"""CSV, TSV and XLSX as rows of text, and the cell guards that keep an export safe in a spreadsheet."""

import csv
import datetime
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from rulefuse import limits
from rulefuse.data.artifacts import Files
from rulefuse.data.example import Mark
from rulefuse.errors import InvalidInput, RulefuseError
from rulefuse.formats import archive
from rulefuse.formats.draft import shown, within

OUT_OF_SCOPE = "(out of scope)"
SUFFIXES = (".csv", ".tsv", ".tab")
MAX_ROWS = limits.EXAMPLES + limits.MESSAGES + 50_000
MAX_CELLS = 20_000_000
MAX_COLUMNS = 2_000

# A spreadsheet runs what starts as a formula does, and an import trims spaces.
_RISKY_START = re.compile(rf"'*(?:[=+\-@＝＋－＠\s]|{re.escape(OUT_OF_SCOPE)}\Z)")


class Row(NamedTuple):
    """A cell of None is the explicit lack of an intent. Empty cells at the end are left off."""

    place: str
    cells: list[str | None]
    written: int = 0
    """The number of cells in the file, the empty ones too."""
    annotations: tuple[Mark, ...] = ()

    def cell(self, column: int) -> str | None:
        return self.cells[column] if column < len(self.cells) else ""

    def with_cell(self, column: int, cell: str | None) -> "Row":
        before = [self.cell(index) for index in range(column)]
        return self._replace(cells=[*before, cell, *self.cells[column + 1 :]])


def guard(value: str | None) -> str:
    """The cell that a spreadsheet shows as text and that is read back as exactly `value`."""
    if value is None:
        return OUT_OF_SCOPE
    return "'" * bool(_RISKY_START.match(value)) + value + "'" * value.rstrip("'")[-1:].isspace()


def _unguard(cell: str) -> str | None:
    cell = cell.strip()
    if "'" not in cell:
        return None if cell == OUT_OF_SCOPE else cell
    if cell[-1] == "'" and cell.rstrip("'")[-1:].isspace():
        cell = cell[:-1]
    return cell[1:] if cell[0] == "'" and _RISKY_START.match(cell) else cell


def to_rows(records: Iterable[tuple[str, list[str]]]) -> list[Row]:
    """Without the blank rows."""
    rows, size = [], 0
    for count, (place, cells) in enumerate(records):
        written = len(cells)
        size += written
        within(count, MAX_ROWS, "rows")
        within(size, MAX_CELLS, "cells")
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            within(len(cells), MAX_COLUMNS, "columns")
            rows.append(Row(place, [_unguard(cell) for cell in cells], written))
    return rows


def separator(text: str, is_header: Callable[[list[str]], bool]) -> tuple[str, float]:
    """The one that splits off a header, else the most rows evenly; and the share of rows that it splits.

    csv.Sniffer is misled by commas in sentences and by title rows, and takes quadratic time on quotes.
    """
    if declared := re.match(r"sep=([^\r\n\"])[\r\n]", text):
        return declared[1], 1.0
    scores = {}
    for candidate in "\t;,|":
        reader = csv.reader(io.StringIO(text[:100_000], None), delimiter=candidate, skipinitialspace=True)
        rows = list(islice((row for row in reader if any(cell.strip() for cell in row)), 200))
        even = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        headed = any(len(row) > 1 and is_header(row) for row in rows[:20])
        scores[candidate] = (headed, even / max(len(rows), 1))
    best = max(scores, key=scores.__getitem__)
    return best, max(scores[best])


def read_csv(text: str, delimiter: str) -> list[Row]:
    try:
        records = list(_records(text, delimiter, csv.QUOTE_MINIMAL))
        # A cell with both a tab and a line break is rows that two stray quotes have joined.
        if delimiter != "\t" or not any("\t" in c and "\n" in c for _, cells in records for c in cells):
            return to_rows(records)
    except InvalidInput:
        if delimiter != "\t":
            raise
    # Spreadsheets quote the cells of a TSV file, but most programs write a quote as it is.
    return to_rows(_records(text, delimiter, csv.QUOTE_NONE))


def _records(text: str, delimiter: str, quoting: Any) -> Iterator[tuple[str, list[str]]]:
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if line > 1 or not text.startswith(f"sep={delimiter}"):
                yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(
            f"The row at line {line} cannot be read ({error}). A cell that starts with a quote must end "
            "with one, and quotes inside it are doubled."
        ) from None


def read_workbook(files: Files) -> dict[str, list[Row]]:
    """The rows of each sheet, from the members of a zip whose size was checked."""
    import openpyxl  # A third of a second, which only a workbook should pay.

    # Packed again, so that openpyxl meets only bytes whose size is known.
    data = archive.pack(files, stored=files)
    sheets: dict[str, list[Row]] = {}
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            workbook = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )
            for row in to_rows(_sheet_records(workbook)):
                sheets.setdefault(row.place.rpartition(", row ")[0], []).append(row)
    except RulefuseError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file.
        raise InvalidInput(f"The workbook cannot be read: {shown(str(error), 200)}") from None
    return sheets


def _sheet_records(workbook: Any) -> Iterator[tuple[str, list[str]]]:
    within(len(workbook.worksheets), MAX_COLUMNS, "sheets")
    for sheet in workbook.worksheets:
        # The size that a sheet states is often wrong, and every row would be padded to it.
        sheet.reset_dimensions()
        title = shown(sheet.title)
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield f"sheet '{title}', row {number}", [_displayed(cell) for cell in cells]


def _displayed(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        return re.sub(r"_x00([01][0-9A-F])_", lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, int | float) and re.fullmatch("0+", cell.number_format) and value == int(value):
        return str(int(value)).zfill(min(len(cell.number_format), 30))
    return str(value)
