"""Which columns hold the texts and the intents: by the caller's word, by name, or as Watson's two.

Anything else is refused with the likeliest choice, for the caller to confirm.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rulefuse.errors import InvalidInput
from rulefuse.formats.draft import shown
from rulefuse.formats.tables import headers
from rulefuse.formats.tables.headers import ANSWER, INTENT, REMARK, TEXT, speaks_of, words
from rulefuse.formats.tables.profile import Column, is_sentence
from rulefuse.formats.tables.sheets import Row

EVERY_COLUMN = "*"
NO_COLUMN = "-"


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
    if `wide`, each column's header is their intent. With `answers`, the `intent` column holds answers."""

    start: int
    header: Row | None
    texts: list[int]
    intent: int | None
    wide: bool = False
    header_guessed: bool = False
    answers: bool = False


def find_layout(rows: Sequence[Row], choice: Choice, *, headed: bool = False) -> Layout:
    """`headed` says that the first row is known to be a header."""
    known = 0 if headed else None if choice.header is False else headers.header_index(rows, choice.names)
    top = headers.after_titles(rows) if known is None else known
    first, body = rows[top], rows[top + 1 :]
    if choice.intent == EVERY_COLUMN:
        return Layout(top + 1, first, list(range(len(first.cells))), None, wide=True)
    sample = [first, *body[:: len(body) // headers.SAMPLE_ROWS + 1]]
    headed, chosen = known is not None or bool(choice.header), bool(choice.text or choice.intent)
    width = (
        max(len(r.cells) for r in sample) if chosen else len(first.cells) if headed else usual_width(sample)
    )
    data = sample[1:] if headed else sample
    columns = [Column(c, first.cell(c) or "", [v for r in data if (v := r.cell(c))]) for c in range(width)]
    try:
        texts, intent = _by_name(columns, choice, headed) if headed or chosen else _by_shape(columns, sample)
        guessed = not headed and choice.header is None and _stands_out(texts[0], intent)
        if guessed and not chosen:
            raise InvalidInput("The first row may be a header of unknown names, or an example.")
    except InvalidInput as doubt:
        raise _refusal(doubt.message, [first, *body[:5]], columns, headed) from None
    header, label = first if headed or guessed else None, intent.index if intent else None
    return Layout(top + bool(header), header, [c.index for c in texts], label, header_guessed=guessed)


def usual_width(rows: Sequence[Row]) -> int:
    """The number of cells that more than a quarter of the rows reach. Wider rows have stray separators."""
    widths = sorted(len(row.cells) for row in rows if len(row.cells) > 1) or [1]
    return widths[-1 - max(len(widths) // 4, len(widths) > 2)]


def _by_name(columns: list[Column], choice: Choice, headed: bool) -> tuple[list[Column], Column | None]:
    text, intent = _chosen(columns, choice.text), _chosen(columns, choice.intent)
    if text and text is intent:
        raise InvalidInput("text_column and intent_column name the same column.")
    named = [c for c in columns if headed and c not in (text, intent)]
    # `label_text` holds intents beside `text`, and `intent_examples` holds texts beside `intent`.
    pure = [column for column in named if not speaks_of(column.top, INTENT | {"type"})]
    texts = [text] if text else _named(pure, TEXT, "text") or _named(named, TEXT, "text")
    if len({re.sub(r"[\W\d_]", "", column.top) for column in texts}) > 1:
        raise InvalidInput("Several columns could hold the texts.")
    if not choice.intent:
        others = [column for column in named if column not in texts]
        listed = any(headers.is_plural(c.top) and c.share(r"[|;\n]|^\[") > 0.5 for c in texts)
        spare = {"intent id", "label id", "request type", *(("name", "title") if listed else ())}
        intents = _named(others, INTENT, "intent") or [c for c in others if " ".join(words(c.top)) in spare]
        if len(intents) > 1:
            raise InvalidInput("Several columns could hold the intents.")
        intent = next(iter(intents), None)
    rest = [c for c in columns if c.values and c not in (*texts, intent) and not (headed and _is_remark(c))]
    # Where no other column holds the texts, one that is named `conversation` may.
    if texts or len(rest) > 1:
        rest = [column for column in rest if not (headed and headers.is_conversation(column.top))]
    if not texts and intent and len(rest) == 1 and ANSWER.isdisjoint(words(rest[0].top)):
        return rest, intent
    if not texts or (rest and not intent and not choice.intent):
        raise InvalidInput(f"No column is named as the one of {'intents' if texts else 'texts'}.")
    return texts, intent


def _chosen(columns: list[Column], name: str | None) -> Column | None:
    if not name or name == NO_COLUMN:
        return None
    if name.isdecimal() and len(name) < 6 and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    found = [column for column in columns if column.top.casefold() == name.strip().casefold()]
    if len(found) != 1:
        raise InvalidInput(f"{'Several columns are' if found else 'No column is'} named '{shown(name)}'.")
    return found[0]


def _named(columns: list[Column], known: frozenset[str], word: str) -> list[Column]:
    """Those named by the very word, else by any known one. A label's number gives way to its name."""
    exact = [c for c in columns if words(c.top) in ([word], [word, "name"])]
    filled = [c for c in columns if c.values and speaks_of(c.top, known)]
    return [c for c in exact if c.values] or [c for c in filled if c.worded] or filled or exact


def _is_remark(column: Column) -> bool:
    """An index that pandas wrote has no name."""
    return bool(REMARK.intersection(words(column.top))) or not (column.top or column.worded)


def _by_shape(columns: list[Column], rows: list[Row]) -> tuple[list[Column], Column | None]:
    """One column of texts; or two, of texts and of names that repeat, where most rows have both."""
    filled = [column for column in columns if column.values]
    if len(filled) == 1:
        return filled, None
    if len(filled) == 2 and 4 * sum(max(row.written, len(row.cells)) < 2 for row in rows) <= len(rows):
        often = max(2, len(rows) / 3)
        for text, intent in (filled, filled[::-1]):
            # Short texts could be values after their entity, `city,Boston`, or synonyms, `NYC,New York`.
            plain = text.index < intent.index and not intent.share(" ") and intent.spare >= often
            if text.worded and intent.worded and (text.sentences or plain) and intent.labels(text):
                return [text], intent
    raise InvalidInput("No header says which column holds the texts and which the intents.")


def _stands_out(text: Column, intent: Column | None) -> bool:
    """Whether the first row is no sentence, and the only one of its intent where intents repeat."""
    return bool(intent and intent.repeats and intent.values.count(intent.top) == 1) and not is_sentence(
        text.top
    )


def _refusal(doubt: str, sample: list[Row], columns: list[Column], headed: bool) -> InvalidInput:
    names, *rows = ([shown(cell or "") for cell in row.cells[:50]] for row in sample)
    listed = ", ".join(f"{number} '{shown(name, 40)}'" for number, name in enumerate(names, 1))
    message = (
        f"{doubt} The columns at {sample[0].place} are {listed}. Name them with text_column and "
        f"intent_column, by header or number; intent_column={EVERY_COLUMN} makes each column an intent, "
        f"and {NO_COLUMN} takes the texts alone."
    )
    if suggestion := _likeliest(columns, headed):
        message += " The likeliest: " + ", ".join(f"{k}={v}".lower() for k, v in suggestion.items()) + "."
    if not headed and len(columns) < 4 and columns[0].worded and not columns[0].share(r"\s"):
        message += " If these are entities and their values, put `entity,value` in a row above them."
    return InvalidInput(message, columns=names, rows=rows, suggestion=suggestion)


def _likeliest(columns: list[Column], headed: bool) -> dict[str, str | bool] | None:
    """As the import's parameters: the texts have the most spaces, and the intents repeat or have none."""
    filled = [column for column in columns if column.values]
    usable = [column for column in filled if ANSWER.isdisjoint(words(column.top))]
    if not (worded := [column for column in usable if column.worded]):
        return None
    if len(worded) == len(filled) and _is_wide(filled, headed):
        return {"intent_column": EVERY_COLUMN, "header": True}
    text = max(worded, key=lambda c: (speaks_of(c.top, TEXT), not c.repeats, c.share(" ")))
    names = [c for c in usable if c.labels(text) or (c.worded and c.share(" ") == 0 < text.share(" "))]
    names = [c for c in names if len(set(c.values[0 if headed else 1 :])) > 1]
    intent = max(names, key=lambda c: (speaks_of(c.top, INTENT), c.repeats, c.worded), default=None)
    if not intent and not headed and len(worded) == len(filled) > 1:
        return {"intent_column": EVERY_COLUMN, "header": True}
    return {
        "text_column": str(text.index + 1),
        "intent_column": str(intent.index + 1) if intent else NO_COLUMN,
        "header": headed or (_stands_out(text, intent) if intent else not is_sentence(text.top)),
    }


def _is_wide(columns: list[Column], headed: bool) -> bool:
    """Whether several columns hold phrases, or they differ in length, and none repeats as intents do.

    An intent may be called `question` or `print_label`, so a known name tells only among two columns.
    """
    below = columns if headed else [replace(column, values=column.values[1:]) for column in columns]
    phrases = sum(column.share(" ") > 0 for column in below)
    uneven = len({len(column.values) for column in below}) > 1
    labels = any(c.repeats or (speaks_of(c.top, INTENT) and not c.share(" ")) for c in below)
    return len(columns) > 1 + headed and not labels and phrases >= 2 - uneven
