"""One word list from a table or a text file: a value in each row, and its synonyms after it."""

import re
from dataclasses import dataclass

from rulefuse.data.example import Entry
from rulefuse.errors import InvalidInput
from rulefuse.formats.contents import Skipped
from rulefuse.formats.documents import lines
from rulefuse.formats.draft import Draft, shown
from rulefuse.formats.read import suffix_of, unzipped
from rulefuse.formats.tables import headers, sheets
from rulefuse.formats.tables.sheets import Row

_VALUE = frozenset(("value", "name", "entry", "term", "word", "canonical"))
_SYNONYM = frozenset(("synonym", "alias", "aliase", "variant", "alternative", "synonyme", "sinónimo"))
_PARTS = re.compile(r"[|\t]")


@dataclass(frozen=True)
class ListFile:
    entries: list[Entry]
    header: list[str] | None
    """The first row, if it was read as names and not as an entry."""
    encoding: str
    encoding_sample: str | None
    skipped: list[Skipped]


def read_word_list(
    data: bytes, filename: str, *, encoding: str | None = None, header: bool | None = None
) -> ListFile:
    draft = Draft(named_encoding=encoding)
    rows = _rows(draft, data, suffix_of(filename))
    if rows and header is not False and _is_header(rows[headers.after_titles(rows)], filename):
        header = True
    names: list[str] = []
    if rows and header:
        top = headers.after_titles(rows)
        for title in rows[:top]:
            draft.skip(title.place, f"'{shown(title.cell(0) or '')}' stands above the table.")
        names, rows = [cell or "" for cell in rows[top].cells], rows[top + 1 :]
    value, others = _columns(draft, names)
    for row in rows:
        columns = (
            range(1, len(row.cells)) if others is None else [*others, *range(len(names), len(row.cells))]
        )
        # Under `synonyms`, one cell may hold them all.
        synonyms = [
            synonym
            for c in columns
            for part in (re.split(r"[|;,\n]", row.cell(c) or "") if _lists(names, c) else [row.cell(c) or ""])
            if (synonym := part.strip())
        ]
        draft.entry(row.place, "list", row.cell(value) or "", synonyms)
    if not draft.entries:
        raise InvalidInput("The file holds no entries. Give a value in each row, and its synonyms after it.")
    entries = [Entry(text, tuple(dict.fromkeys(more))) for text, more in draft.entries["list"].items()]
    return ListFile(entries, names or None, draft.encoding, draft.encoding_sample, draft.skipped())


def _rows(draft: Draft, data: bytes, suffix: str) -> list[Row]:
    if (files := unzipped(data)) is not None:
        first, *others = sheets.read_workbook(files).items() or [("", [])]
        for place, _ in others:
            draft.skip(place, "Only the first sheet is read.")
        return first[1]
    text = draft.decode(data)
    if suffix in sheets.SUFFIXES:
        delimiter, share = sheets.separator(text, lambda cells: _is_header(Row("", list(cells)), ""))
        return sheets.read_csv(text, delimiter if share else ",")
    # In a text file a comma is part of the entry, as in `Washington, D.C.`.
    return sheets.to_rows((f"line {number}", _PARTS.split(line)) for number, line in lines(text))


def _is_header(row: Row, filename: str) -> bool:
    """It speaks of synonyms or values, or has the file's own name above one column."""
    first, *rest = (set(headers.words(cell)) for cell in row.cells)
    named = bool(first) and (
        first <= _VALUE | _SYNONYM or first == set(headers.words(filename.rpartition(".")[0]))
    )
    return named or any(name & _SYNONYM or (name and name <= _VALUE) for name in rest)


def _columns(draft: Draft, names: list[str]) -> tuple[int, list[int] | None]:
    """The column of values and those of synonyms. Without a header, all after the first are synonyms."""
    if not names:
        return 0, None
    spoken = [set(headers.words(name)) for name in names]
    synonyms = [c for c, name in enumerate(spoken) if name & _SYNONYM or (not name and c)]
    rest = [c for c in range(len(names)) if c not in synonyms] or [0]
    value = max(rest, key=lambda c: (bool(spoken[c] & _VALUE), "id" not in spoken[c]))
    for column in rest:
        if column != value:
            draft.skip(f"column {column + 1} '{shown(names[column])}'", "It is not named as one of synonyms.")
    return value, [column for column in synonyms if column != value]


def _lists(names: list[str], column: int) -> bool:
    return column < len(names) and headers.is_plural(names[column])
