"""Examples and messages from the rows of a table."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from rulefuse.data.conversation import Utterance
from rulefuse.data.example import ORIGINS, Example, ExampleOrigin
from rulefuse.errors import InvalidInput
from rulefuse.formats.draft import Draft, shown
from rulefuse.formats.tables import answers
from rulefuse.formats.tables.cells import one_intent_each, text_splitter
from rulefuse.formats.tables.columns import Choice, Layout, find_layout, usual_width
from rulefuse.formats.tables.headers import is_conversation
from rulefuse.formats.tables.sheets import Row
from rulefuse.formats.vendors import watson

_TEST_COLUMNS = {
    "test": ("true", "yes", "1", "x"),
    "training": ("false",),
    **dict.fromkeys(("split", "dataset", "set", "partition"), ("test",)),
}
_TEST_SHEET = re.compile(r"sheet 'test([ _]?(set|data))?'", re.IGNORECASE)
_NO_INTENTS = (
    "It has no column of intents, so its texts became unlabelled messages. "
    "If the sheet's name is their intent, put that in a column `intent`."
)


def layout_of(rows: Sequence[Row], choice: Choice, *, headed: bool = False) -> Layout:
    return answers.question_layout(rows, choice) or find_layout(rows, choice, headed=headed)


def read_rows(draft: Draft, rows: Sequence[Row], layout: Layout, *, all_test: bool = False) -> None:
    header, body = layout.header, rows[layout.start :]
    *titles, first = rows[: layout.start + (header is None)]
    for row in titles:
        draft.skip(row.place, f"'{shown(_joined(row))}' stands above the table.")
    if layout.header_guessed:
        reason = "was read as the header. If it is an example, give header=false."
        draft.skip(first.place, f"'{shown(_joined(first))}' {reason}")
    if layout.answers and header:
        _skip_columns(draft, header, body, len(header.cells), {*layout.texts, layout.intent})
        answers.read_questions(draft, body, layout)
        return
    body = one_intent_each(draft, _filled_down(draft, body, layout), layout)
    parts = text_splitter(draft, body, layout)
    names = [(cell or "").lower() for cell in header.cells] if header else []
    used = {*layout.texts, layout.intent}
    tests = {} if layout.wide else {c: _TEST_COLUMNS[n] for c, n in enumerate(names) if n in _TEST_COLUMNS}
    width = max(len(header.cells) if header else usual_width(body), *(c + 1 for c in used if c is not None))
    origins = None if layout.wide else _origin_column(names, body)
    talks = next((c for c, n in enumerate(header.cells if header else ()) if is_conversation(n)), None)
    talks = None if layout.wide or talks in used else talks
    _skip_columns(
        draft,
        header,
        body,
        width,
        {*used, *tests, origins, talks, answers.read_responses(draft, body, layout)},
    )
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
            origin = (
                "written" if origins is None else ORIGINS.get((row.cell(origins) or "").lower(), "written")
            )
            conversation = None if talks is None else row.cell(talks)
            _read_row(draft, row, layout, test or all_test, origin, parts, conversation)


def _skip_columns(
    draft: Draft, header: Row | None, body: Sequence[Row], width: int, used: set[int | None]
) -> None:
    filled = {c for row in body for c, cell in enumerate(row.cells[:width]) if cell}
    for column in sorted(filled - used):
        name = f" '{shown(header.cell(column) or '')}'" if header else ""
        draft.skip(f"column {column + 1}{name}", "It holds neither the texts nor the intents.")


def _origin_column(names: list[str], body: Sequence[Row]) -> int | None:
    """A column `origin` with other values, such as a flight's cities, is not ours."""
    if "origin" not in names:
        return None
    column = names.index("origin")
    values = {(row.cell(column) or "").lower() for row in body}
    return column if values <= {*ORIGINS, "", "origin"} else None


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
    return [row.with_cell(column, group[0].cell(column)) for group in groups for row in group]


def _read_row(
    draft: Draft,
    row: Row,
    layout: Layout,
    test: bool,
    origin: ExampleOrigin,
    parts: Callable[[str], list[str]],
    conversation: str | None,
) -> None:
    if layout.wide and layout.header:
        for column, text in enumerate(row.cells):
            if text and (intent := layout.header.cell(column)) != "":
                draft.exact(f"{row.place}, column {column + 1}", Example(text, intent, test))
        return
    texts = [text for column in layout.texts if (cell := row.cell(column)) for text in parts(cell)]
    for text in texts or [""]:
        intent = "" if layout.intent is None else row.cell(layout.intent)
        example = None if intent == "" else Example(text, intent, test, row.annotations, origin)
        if conversation and intent and not text:
            if draft.named(row.place, "intent", intent):
                draft.turn(row.place, conversation, Utterance(None, intent))
        elif conversation:
            draft.said(row.place, conversation, example, text)
        elif example:
            draft.exact(row.place, example)
        else:
            (draft.message if layout.intent is None else draft.unlabelled)(row.place, text)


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
            layout = layout_of(rows, choice)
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
