"""Cells that hold a list: of an intent's examples, or of a text's intents."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence

from rulefuse.errors import InvalidInput
from rulefuse.formats.draft import Draft, shown
from rulefuse.formats.tables.columns import Layout
from rulefuse.formats.tables.headers import is_plural
from rulefuse.formats.tables.sheets import Row

_OPENINGS = ('["', "['")
_STRING = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_LITERAL = re.compile(rf"\[\s*+(?:{_STRING}\s*+(?:,\s*+|(?=\])))*+\]")


def listed(cell: str | None) -> list[str] | None:
    """The items of a list as Python and JSON write it: `['hi', 'hello']`."""
    if not (cell and _LITERAL.fullmatch(cell)):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # of an unknown escape
            return [ast.literal_eval(item).strip() for item in re.findall(_STRING, cell)]
    except (SyntaxError, ValueError):
        return None


def text_splitter(draft: Draft, body: Sequence[Row], layout: Layout) -> Callable[[str], list[str]]:
    """Under a name in the plural, or in an intent's only row, a cell may list examples."""
    if layout.intent is None or not layout.header:
        return lambda cell: [cell]
    column = layout.texts[0]
    cells, place = [row.cell(column) or "" for row in body], f"column {column + 1}"
    plural = is_plural(layout.header.cell(column))
    one_row_each = len({row.cell(layout.intent) for row in body}) == len(body)
    if 2 * sum(cell.startswith(_OPENINGS) for cell in cells) > len(cells):
        if not (plural or one_row_each):
            raise InvalidInput(
                f"The texts are lists, such as {shown(cells[0])}. If these are words, join them. If they are "
                "examples, name the column `examples`."
            )
        return lambda cell: listed(cell) or [cell] * (cell != "[]")
    marks = "\n|;," if plural and one_row_each else ""
    mark = next((mark for mark in marks if 2 * sum(mark in cell for cell in cells) > len(cells)), "")
    if mark == ",":
        draft.skip(place, "Each cell is one example. If commas part several, put each on a line of its own.")
    elif mark:
        draft.skip(place, f"Each intent has one row, so its cell was split into examples at {mark!r}.")
        return lambda cell: [text for part in cell.split(mark) if (text := part.strip().removeprefix("- "))]
    return lambda cell: [cell]


def one_intent_each(draft: Draft, body: Sequence[Row], layout: Layout) -> Sequence[Row]:
    """Where intents stand in lists, the rows whose list has at most one. Under `labels`, `a, b` is a list."""
    if (column := layout.intent) is None:
        return body
    cells = [row.cell(column) or "" for row in body]
    if any(cell.startswith(_OPENINGS) for cell in cells):
        lists = [listed(cell) for cell in cells]
    elif layout.header and is_plural(layout.header.cell(column)):
        # Only where a part is an intent elsewhere, since a name may hold a comma.
        known, parted = set(cells), (re.split("[,;|]", cell) for cell in cells)
        lists = [p if len(p) > 1 and known & {part.strip() for part in p if part} else None for p in parted]
    else:
        return body
    several = [row for row, intents in zip(body, lists, strict=True) if len(intents or ()) > 1]
    # A few are typos. More say that the file is labelled in another way than ours.
    if 10 * len(several) > len(body):
        raise InvalidInput(
            f"The file gives a text several intents, as at {several[0].place}: "
            f"{shown(several[0].cell(column) or '')}. An example has one. Keep the main one of each."
        )
    for row in several:
        draft.skip(row.place, f"{shown(row.cell(column) or '')} are several intents. An example has one.")
    return [
        row if intents is None else row.with_cell(column, "".join(intents))
        for row, intents in zip(body, lists, strict=True)
        if len(intents or ()) < 2
    ]
