"""Which columns hold the texts and the intents: by the caller's word, by name, or by an unmistakable shape.

Anything else is refused with the likeliest choice, for the caller to confirm.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rulefuse.errors import InvalidInput
from rulefuse.formats.draft import shown
from rulefuse.formats.tables import headers
from rulefuse.formats.tables.headers import ANSWER, INTENT, REMARK, TEXT, speaks_of, words
from rulefuse.formats.tables.profile import Column, is_sentence
from rulefuse.formats.tables.sheets import Row

EVERY_COLUMN = "*"
NO_COLUMN = "-"

_SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Choice:
    """The columns that the caller named, by header or by number from 1, and whether there is a header."""

    text: str | None = None
    intent: str | None = None
    header: bool | None = None

    @property
    def names(self) -> set[str]:
        given = {self.text, self.intent} - {EVERY_COLUMN, NO_COLUMN}
        return {name.strip().casefold() for name in given if name and not name.isdecimal()}


@dataclass(frozen=True)
class Layout:
    """Rows before `start` are titles and the header. With no `intent` column, texts are unlabelled or,
    if `wide`, each column's header is their intent."""

    start: int
    header: Row | None
    texts: list[int]
    intent: int | None
    wide: bool = False
    remark: str = ""
    """What was made of the first row, for the report."""


def find_layout(rows: Sequence[Row], choice: Choice, *, headed: bool = False) -> Layout:
    """`headed` says that the first row is known to be a header."""
    known = 0 if headed else None if choice.header is False else headers.header_index(rows, choice.names)
    top = headers.after_titles(rows) if known is None else known
    first, body = rows[top], rows[top + 1 :]
    sample = body[:: len(body) // _SAMPLE_ROWS + 1]
    headed = known is not None or bool(choice.header)
    width = len(first.cells) if headed else usual_width([first, *sample])
    if choice.text or choice.intent:
        width = max(len(row.cells) for row in (first, *sample))
    columns = [
        Column(c, first.cell(c) or "", [v for row in sample if (v := row.cell(c))]) for c in range(width)
    ]
    if choice.intent == EVERY_COLUMN or (not choice.text and not choice.intent and _is_wide(columns, body)):
        remark = "" if choice.intent else "was read as the names of intents, each above its examples."
        return Layout(top + 1, first, [c.index for c in columns if c.top], None, wide=True, remark=remark)
    try:
        if headed or choice.text or choice.intent:
            texts, intent = _by_name(columns, choice, headed)
        else:
            texts, intent = _by_shape(columns, [first, *sample], may_be_headed=choice.header is None)
    except InvalidInput as doubt:
        raise _refusal(doubt.message, first, body, columns, headed) from None
    remark = ""
    if not headed and choice.header is None and intent and _stands_out(texts[0], intent):
        headed, remark = True, "was read as the header. If it is an example, give header=false."
    places, label = [column.index for column in texts], intent.index if intent else None
    return Layout(top + headed, first if headed else None, places, label, remark=remark)


def usual_width(rows: Sequence[Row]) -> int:
    """The number of cells that more than a quarter of the rows reach. Wider rows have stray separators."""
    widths = sorted(len(row.cells) for row in rows if len(row.cells) > 1) or [1]
    return widths[-1 - max(len(widths) // 4, len(widths) > 2)]


def _by_name(columns: list[Column], choice: Choice, headed: bool) -> tuple[list[Column], Column | None]:
    text = _chosen(columns, choice.text)
    intent = None if choice.intent == NO_COLUMN else _chosen(columns, choice.intent)
    if text and text is intent:
        raise InvalidInput("text_column and intent_column name the same column.")
    named = [c for c in columns if c is not text and c is not intent] if headed else []
    # `label_text` holds intents beside `text`, and `intent_examples` holds texts beside `intent`.
    pure = [column for column in named if not speaks_of(column.top, INTENT)]
    texts = [text] if text else _best(pure, TEXT, "text") or _best(named, TEXT, "text")
    if len({re.sub(r"[\W\d_]", "", column.top) for column in texts}) > 1:
        raise InvalidInput("Several columns could hold the texts.")
    if not choice.intent:
        others = [column for column in named if column not in texts]
        intents = _best(others, INTENT, "intent") or _kinds(others, texts)
        if len(intents) > 1:
            raise InvalidInput("Several columns could hold the intents.")
        intent = next(iter(intents), None)
    rest = [c for c in columns if c.values and c not in (*texts, intent) and not (headed and _is_remark(c))]
    if not texts and intent:
        texts = [column for column in rest if ANSWER.isdisjoint(words(column.top))]
        texts = texts if len(texts) == 1 else []
    if not texts or (rest and not intent and not choice.intent):
        raise InvalidInput(f"No column is named as the one of {'intents' if texts else 'texts'}.")
    return texts, intent


def _chosen(columns: list[Column], name: str | None) -> Column | None:
    if not name:
        return None
    if name.isdecimal() and len(name) < 6 and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    found = [column for column in columns if column.top.casefold() == name.strip().casefold()]
    if len(found) != 1:
        raise InvalidInput(f"{'Several columns are' if found else 'No column is'} named '{shown(name)}'.")
    return found[0]


def _best(columns: list[Column], known: frozenset[str], best: str) -> list[Column]:
    """Those whose names fit best: the very word, then another word for it, then a name holding one."""

    def rank(column: Column) -> tuple[bool, ...]:
        name = words(column.top)
        # A label that is a number gives way to the label's name beside it.
        numeric = name != [best] and not column.worded
        return not column.values, numeric, name != [best], len(name) > 1, best not in name

    fitting = [c for c in columns if speaks_of(c.top, known) and (c.values or words(c.top) == [best])]
    first = min(map(rank, fitting), default=())
    return [column for column in fitting if rank(column) == first]


def _kinds(columns: list[Column], texts: list[Column]) -> list[Column]:
    """Names that mean an intent only above what behaves as one: it repeats, or stands beside a list.

    A bare `type` with two values is more often who spoke.
    """
    listed = len(texts) == 1 and headers.is_plural(texts[0].top) and texts[0].share(r"[|;\n]|^\[") > 0.5
    return [
        column
        for column in columns
        for name in [words(column.top)]
        if (name in (["intent", "id"], ["label", "id"]) and column.values)
        or (
            name[-1:] in (["type"], ["action"])
            and column.repeats
            and len(column.counts) > 1 + (len(name) == 1)
        )
        or (name in (["name"], ["title"]) and listed and column.values)
    ]


def _is_remark(column: Column) -> bool:
    """An index that pandas wrote has no name."""
    return bool(REMARK.intersection(words(column.top))) or not (column.top or column.worded)


def _by_shape(
    columns: list[Column], rows: list[Row], *, may_be_headed: bool
) -> tuple[list[Column], Column | None]:
    """One column of texts; or two, of sentences and of names, in a file whose rows mostly have both."""
    filled = [Column(c.index, c.top, [c.top, *c.values] if c.top else c.values) for c in columns]
    filled = [column for column in filled if column.values]
    if len(filled) == 1:
        return filled, None
    if len(filled) == 2 and 4 * sum(max(row.written, len(row.cells)) < 2 for row in rows) <= len(rows):
        fits = [(text, intent) for text, intent in (filled, filled[::-1]) if _are_examples(text, intent)]
        if len(fits) == 1:
            text, intent = (columns[column.index] for column in fits[0])
            if not may_be_headed or intent.top in intent.counts or is_sentence(text.top):
                return [text], intent
            raise InvalidInput("The first row may be a header of unknown names, or an example.")
    raise InvalidInput("No header says which column holds the texts and which the intents.")


def _are_examples(text: Column, intent: Column) -> bool:
    # Short texts could be values after their entity, `city,Boston`, or synonyms before it, `NYC,New York`.
    often = len(intent.values) - len(intent.counts) >= max(2, len(intent.values) / 3)
    short_will_do = often and text.index < intent.index and not intent.share(" ")
    sentences = text.worded and (text.sentences or short_will_do)
    return sentences and intent.repeats and intent.names and len(text.counts) > len(intent.counts)


def _stands_out(text: Column, intent: Column) -> bool:
    """Whether the first row is unlike all others: no sentence, and the only one of its intent."""
    lone = intent.top not in intent.counts and intent.repeats and 1 not in intent.counts.values()
    return lone and not is_sentence(text.top)


def _may_be_wide(columns: list[Column]) -> bool:
    """Names on top, and under each texts that do not repeat."""
    filled = [column for column in columns if column.values]
    return 1 < len(filled) == len({column.top for column in filled}) and all(
        c.top and len(c.top.split()) <= 3 and c.worded and not c.repeats for c in filled
    )


def _is_wide(columns: list[Column], body: Sequence[Row]) -> bool:
    """Columns that end at different rows are lists, and no rows of related cells."""
    known = sum(not (TEXT | INTENT | ANSWER | REMARK).isdisjoint(words(column.top)) for column in columns)
    if len(columns) < 3 or 3 * known >= len(columns) or not _may_be_wide(columns):
        return False
    filled = [[bool(row.cell(column.index)) for row in body[:_SAMPLE_ROWS]] for column in columns]
    ends = [sum(cells) for cells in filled]
    # With a row for each intent, every column would be as long as the next, or longer.
    uneven = ends != sorted(ends, reverse=True) or (len(set(ends)) > 1 and columns[0].sentences)
    return uneven and all(all(cells[:end]) for cells, end in zip(filled, ends, strict=True))


def _refusal(
    doubt: str, first: Row, body: Sequence[Row], columns: list[Column], headed: bool
) -> InvalidInput:
    names, *rows = ([shown(cell or "") for cell in row.cells[:50]] for row in (first, *body[:5]))
    listed = ", ".join(f"{number} '{shown(name, 40)}'" for number, name in enumerate(names, 1))
    message = (
        f"{doubt} The columns at {first.place} are {listed}. Name them with text_column and intent_column, "
        f"by header or number; intent_column={EVERY_COLUMN} makes each column an intent, and {NO_COLUMN} "
        "takes the texts alone."
    )
    if suggestion := _likeliest(columns, headed):
        message += " The likeliest: " + ", ".join(f"{k}={v}".lower() for k, v in suggestion.items()) + "."
    if not headed and len(columns) < 4 and columns[0].worded and not columns[0].share(r"\s"):
        message += " If these are entities and their values, put `entity,value` in a row above them."
    return InvalidInput(message, columns=names, rows=rows, suggestion=suggestion)


def _likeliest(columns: list[Column], headed: bool) -> dict[str, str | bool] | None:
    """As the import's parameters."""
    usable = [column for column in columns if column.values and ANSWER.isdisjoint(words(column.top))]
    if not (worded := [column for column in usable if column.worded]):
        return None
    text = max(worded, key=lambda c: (speaks_of(c.top, TEXT), not c.repeats, c.sentences, c.share(" ")))
    names = [c for c in usable if c is not text and len(c.counts) > 1 and c.names]
    names = [c for c in names if c.repeats or (c.worded and c.share(" ") < text.share(" ") / 2)]
    if not names and not headed and _may_be_wide(usable):
        return {"intent_column": EVERY_COLUMN, "header": True}
    intent = max(names, key=lambda c: (speaks_of(c.top, INTENT), c.repeats, c.worded), default=None)
    example = is_sentence(text.top) or (intent and (intent.top in intent.counts or not intent.repeats))
    return {
        "text_column": str(text.index + 1),
        "intent_column": str(intent.index + 1) if intent else NO_COLUMN,
        "header": headed or not example,
    }
