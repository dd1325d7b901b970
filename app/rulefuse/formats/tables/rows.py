"""Examples and messages from the rows of a sheet or the records of a JSON file."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rulefuse.data.example import Example, Mark
from rulefuse.errors import InvalidInput
from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, read_marks, shown, within
from rulefuse.formats.tables.columns import Choice, Layout, find_layout, usual_width
from rulefuse.formats.tables.lookalikes import refuse_lookalikes
from rulefuse.formats.tables.sheets import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Row
from rulefuse.formats.vendors import watson

_TEXT_LISTS = ("examples", "utterances", "patterns", "phrases", "samples", "texts")
_TEST_COLUMNS = {
    "test": ("true", "yes", "1", "x"),
    **dict.fromkeys(("split", "dataset", "set", "partition"), ("test",)),
}
_TEST_SHEET = re.compile(r"sheet 'test([ _]?(set|data))?'", re.IGNORECASE)
_NO_INTENTS = (
    "It has no column of intents, so its texts became unlabelled messages. "
    "If the sheet's name is their intent, put that in a column `intent`."
)


def sure_layout(rows: Sequence[Row], choice: Choice) -> Layout:
    layout = find_layout(rows, choice)
    if choice == Choice():
        refuse_lookalikes(rows, layout)
    return layout


def read_rows(draft: Draft, rows: Sequence[Row], layout: Layout, *, all_test: bool = False) -> None:
    header, body = layout.header, rows[layout.start :]
    *titles, first = rows[: layout.start + (header is None)]
    for row in titles:
        draft.skip(row.place, f"'{shown(_joined(row))}' stands above the table.")
    if layout.doubt:
        draft.skip(first.place, f"'{shown(_joined(first))}' {layout.doubt}")
    body = _filled_down(draft, body, layout)
    mark = _list_mark(draft, body, layout)
    names = [(cell or "").lower() for cell in header.cells] if header else []
    used = {*layout.texts, layout.intent}
    tests = {} if layout.wide else {c: _TEST_COLUMNS[n] for c, n in enumerate(names) if n in _TEST_COLUMNS}
    width = max(len(header.cells) if header else usual_width(body), *(c + 1 for c in used if c is not None))
    filled = {c for row in body for c, cell in enumerate(row.cells[:width]) if cell}
    for column in sorted(filled - used - set(tests)):
        name = f" '{shown(header.cell(column) or '')}'" if header else ""
        draft.skip(f"column {column + 1}{name}", "It holds neither the texts nor the intents.")
    split = _split_rows(body, layout, width) if draft.format in ("csv", "tsv") else set()
    for row in body:
        if header and row.cells == header.cells and not layout.wide and len(header.cells) > 1:
            draft.skip(row.place, "The header is repeated.")
        elif header and row is body[0] and re.fullmatch(r"(:?---+:?(, |$)){2,}", _joined(row)):
            draft.skip(row.place, "It underlines the header.")
        elif row.place in split:
            reason = f"'{shown(_joined(row))}' has {row.written} cells, not {width}."
            draft.skip(row.place, f"{reason} Put quotes around a text that holds the separator.")
        else:
            if len(row.cells) > width:
                draft.skip(row.place, "The cells to the right of the table were left out.")
            test = any((row.cell(column) or "").lower() in marks for column, marks in tests.items())
            _read_row(draft, row, layout, test or all_test, mark)


def _split_rows(body: Sequence[Row], layout: Layout, width: int) -> set[str]:
    """The places of rows with too many cells, unless a known intent after the text shows that it is whole."""
    counts = Counter(row.written for row in body)
    usual = max(width, max(counts, key=counts.__getitem__, default=0))
    last = max(*layout.texts, layout.intent or 0)
    long = {
        row.place: row.cell(last)
        for row in body
        if len(row.cells) > width or (row.written > usual and len(row.cells) > last + 1)
    }
    labels = {row.cell(last) for row in body if last == layout.intent and row.place not in long}
    return {place for place, label in long.items() if label not in labels}


def _filled_down(draft: Draft, body: Sequence[Row], layout: Layout) -> Sequence[Row]:
    """Merged cells, and people, name each intent only once, in front of the first of its examples."""
    column = layout.intent
    if column is None or column > min(layout.texts):
        return body
    starts = [index for index, row in enumerate(body) if row.cell(column) != ""]
    groups = [body[start:end] for start, end in pairwise([*starts, len(body)])]
    once = len({group[0].cell(column) for group in groups}) == len(groups)
    if not (once and starts[:1] == [0] and 2 * sum(len(group) > 1 for group in groups) > max(len(groups), 2)):
        return body
    draft.skip(f"column {column + 1}", "Each intent is named once, so it was given to the rows below it too.")
    return [
        row._replace(cells=[*row.cells[:column], group[0].cell(column), *row.cells[column + 1 :]])
        if len(row.cells) > column
        else row
        for group in groups
        for row in group
    ]


def _list_mark(draft: Draft, body: Sequence[Row], layout: Layout) -> str:
    """Under a name in the plural, an intent's only row may list its examples in one cell. What parts them."""
    if layout.intent is None or not layout.header:
        return ""
    column = layout.texts[0]
    plural = (layout.header.cell(column) or "").lower().endswith("s")
    if not plural or len({row.cell(layout.intent) for row in body}) < len(body):
        return ""
    cells = [row.cell(column) or "" for row in body]
    mark = next((mark for mark in "\n|;," if 2 * sum(mark in cell for cell in cells) > len(cells)), "")
    place = f"column {column + 1}"
    if mark == ",":
        draft.skip(place, "Each cell is one example. If commas part several, put each on a line of its own.")
        return ""
    if mark:
        draft.skip(place, f"Each intent has one row, so its cell was split into examples at {mark!r}.")
    return mark


def _read_row(draft: Draft, row: Row, layout: Layout, test: bool, mark: str) -> None:
    if layout.wide and layout.header:
        for column, text in enumerate(row.cells):
            if text and (intent := layout.header.cell(column)) != "":
                draft.exact(f"{row.place}, column {column + 1}", Example(text, intent, test))
        return
    texts = [text for column in layout.texts if (text := row.cell(column))]
    if mark:
        texts = [text for cell in texts for part in cell.split(mark) if (text := part.strip())]
    for text in texts or [""]:
        if layout.intent is None:
            draft.message(row.place, text)
        elif (intent := row.cell(layout.intent)) == "":
            draft.unlabelled(row.place, text)
        else:
            draft.exact(row.place, Example(text, intent, test, row.marks))


def _joined(row: Row) -> str:
    return ", ".join(cell for cell in row.cells if cell)


def read_sheets(draft: Draft, sheets: dict[str, list[Row]], choice: Choice) -> None:
    """Among several sheets, one that is no table of examples is reported, unless none is."""
    errors = []
    for place, rows in sheets.items():
        try:
            if choice == Choice() and watson.is_entity_table(rows, place):
                watson.read_entity_table(draft, rows)
                continue
            layout = sure_layout(rows, choice)
            if len(sheets) > 1 and layout.intent is None and not (layout.wide or layout.header):
                raise InvalidInput("It has no column of intents, and no header.")
        except InvalidInput as error:
            errors.append(error)
            draft.skip(place, error.message)
        else:
            if len(sheets) > 1 and layout.intent is None and not layout.wide:
                draft.skip(place, _NO_INTENTS)
            read_rows(draft, rows, layout, all_test=len(sheets) > 1 and bool(_TEST_SHEET.fullmatch(place)))
    if len(errors) == len(sheets):
        raise errors[0] if errors else InvalidInput("The workbook is empty.")


def read_records(draft: Draft, records: Iterable[Node], choice: Choice) -> None:
    """Objects, whose keys are the header; or lists, or bare texts. A null intent is out of scope."""
    keys: dict[str, int] = {}
    nested: dict[str, str] = {}
    rows: list[Row] = []
    size = 0
    for record in _one_text_each(draft, records):
        marks = _marks(record)
        if isinstance(record.value, dict):
            fields = {key: value for key, value in record.value.items() if key != "entities" or not marks}
            columns = {keys.setdefault(key, len(keys)): _cell(value) for key, value in fields.items()}
            within(len(keys), MAX_COLUMNS, "different keys")
            cells = [columns.get(column, "") for column in range(len(keys))]
            for key, value in fields.items():
                if value and cells[keys[key]] == "":
                    nested.setdefault(key, record.place)
        else:
            cells = [
                _cell(value) for value in (record.value if isinstance(record.value, list) else [record.value])
            ]
            within(len(cells), MAX_COLUMNS, "columns")
        rows.append(Row(record.place, cells, marks=marks))
        size += len(cells)
        within(len(rows), MAX_ROWS, "records")
        within(size, MAX_CELLS, "values")
    for key, place in nested.items():
        draft.skip(place, f"'{shown(key)}' holds several values, here and maybe below. They were left out.")
    if keys:
        rows.insert(0, Row("the top", list(keys)))
    if not rows:
        return
    layout = find_layout(rows, choice, headed=bool(keys))
    for row in rows:
        # A stray space would make an intent of its own.
        if layout.intent is not None and (intent := row.cell(layout.intent)):
            row.cells[layout.intent] = intent.strip()
    read_rows(draft, rows, layout)


def _marks(record: Node) -> tuple[Mark, ...]:
    """None if `entities` holds something else than spans."""
    spans = "entities" in record and isinstance(record["entities"].value, list) and record["entities"]
    return read_marks(spans) if spans and all("start" in span for span in spans) else ()


def _one_text_each(draft: Draft, records: Iterable[Node]) -> Iterator[Node]:
    """A record may list all the texts of its intent."""
    for record in records:
        key = next((k for k in _TEXT_LISTS if k in record and isinstance(record[k].value, list)), None)
        if key is None or "text" in record:
            yield record
            continue
        if not record[key]:
            draft.skip(record.place, f"'{key}' is empty.")
        shared = {name: value for name, value in record.value.items() if name != key}
        for item in record[key]:
            text = item.value if isinstance(item.value, dict) else {"text": item.value}
            yield Node(shared | text, item.place)


def _cell(value: object) -> str | None:
    if isinstance(value, dict) and "name" in value:  # The intent, as classifiers' logs give it.
        value = value["name"]
    elif isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, bool):
        return json.dumps(value)
    return value if value is None or isinstance(value, str) else ""
