"""A table's column of answers: the responses of its intents, or what makes each question an intent."""

import re
from collections import defaultdict
from collections.abc import Sequence
from hashlib import blake2b

import regex

from rulefuse.data.example import Example
from rulefuse.formats.draft import Draft, shown
from rulefuse.formats.tables import headers
from rulefuse.formats.tables.cells import listed
from rulefuse.formats.tables.columns import Choice, Layout
from rulefuse.formats.tables.headers import INTENT, TEXT, speaks_of, words
from rulefuse.formats.tables.profile import Column
from rulefuse.formats.tables.sheets import Row

# With these, the rows are a chat's log, whose answers nobody has approved.
_OF_A_LOG = frozenset(("timestamp", "session", "conversation", "confidence", "predicted"))
_NAME_CHARS = 60


def question_layout(rows: Sequence[Row], choice: Choice) -> Layout | None:
    """That of a sheet of questions and answers, with no intents. Its `intent` column holds the answers."""
    if choice.header is False:
        return None
    top = next((n for n, row in enumerate(rows[: headers.HEADER_ROWS]) if _names_answers(row)), None)
    if top is None or headers.are_examples(rows[:top]):
        return None
    header, sample = rows[top], rows[top + 1 : top + headers.SAMPLE_ROWS]
    columns = [
        Column(c, name or "", [cell for row in sample if (cell := row.cell(c))])
        for c, name in enumerate(header.cells)
    ]
    answers = next(column for column in columns if _is_answer(column.top))
    others = [column for column in columns if column.values and not _is_answer(column.top)]
    if choice.text:
        questions = [column for column in others if _is_chosen(column, choice.text)]
    else:
        pure = [column for column in others if not speaks_of(column.top, INTENT | {"type"})]
        questions = [c for c in pure if c.worded and (speaks_of(c.top, TEXT) or words(c.top) == ["q"])]
        worded = [column for column in pure if column.worded]
        if not questions and len(worded) == 1 and top == headers.after_titles(rows) and len(answers.top) > 1:
            # Under any short name, if the rows below are plainly not like it.
            questions = [c for c in worded if c.sentences and len(words(c.top)) < 3 and answers.sentences]
    if not questions or answers.share(r"\S\s+\S|[.!]$|[^\0-\u2fff]") <= 0.3:
        return None  # Single words are labels, whatever their column is called.
    if choice.intent:
        fits = _is_chosen(answers, choice.intent)
    else:
        rest = [column for column in others if column not in questions]
        fits = not any(_holds_intents(column, questions[0], answers, sample) for column in rest)
    return (
        Layout(top + 1, header, [c.index for c in questions], answers.index, answers=True) if fits else None
    )


def _names_answers(row: Row) -> bool:
    return (
        sum(map(bool, row.cells)) > 1
        and any(map(_is_answer, row.cells))
        and all(len(cell or "") <= 40 and not (cell or "").endswith(("?", ".")) for cell in row.cells)
    )


def _is_answer(name: str | None) -> bool:
    found = words(name)
    return found == ["a"] or (
        0 < len(found) <= 3
        and not headers.RESPONSE.isdisjoint(found)
        and (found[-1] in {*headers.RESPONSE, "text"})
    )


def _is_chosen(column: Column, name: str) -> bool:
    return name.strip().casefold() in (column.top.casefold(), str(column.index + 1))


def _holds_intents(column: Column, questions: Column, answers: Column, sample: Sequence[Row]) -> bool:
    """Or is something else for which the rows are no questions with answers of their own."""
    name = set(words(column.top))
    if name & headers.CATEGORY:
        # A category whose questions have different answers is a chapter of the sheet.
        pairs = {(row.cell(column.index), answer) for row in sample if (answer := row.cell(answers.index))}
        return len(pairs) == len({category for category, _ in pairs})
    if name & (INTENT | _OF_A_LOG) or (name & {"name", "title"} and headers.is_plural(questions.top)):
        return True
    return column.worded and column.labels(questions) and name.isdisjoint(headers.REMARK)


def read_questions(draft: Draft, body: Sequence[Row], layout: Layout) -> None:
    """Each question is an intent. Questions with the same answer are examples of one."""
    assert layout.header and layout.intent is not None
    by_answer = {text: intent for intent, text in draft.responses.items()}
    asked = {example.text.casefold(): example.intent for example in draft.examples}
    taken = set(asked.values())
    for row in body:
        if row.cells == layout.header.cells:
            draft.skip(row.place, "The header is repeated.")
            continue
        answer = _variants(row.cell(layout.intent))[0]
        questions = [text for c in layout.texts for text in _questions(row.cell(c), layout.header.cell(c))]
        if not questions:
            draft.skip(row.place, "It has no question.")
            continue
        if draft.format in ("csv", "tsv") and len(row.cells) > len(layout.header.cells):
            draft.skip(row.place, "It has too many cells. Put quotes around a text that holds the separator.")
            continue
        intent = asked.get(questions[0].casefold()) or by_answer.get(answer) or _name(questions[0], taken)
        if not [text for text in questions if draft.exact(row.place, Example(text, intent))]:
            continue
        taken.add(intent)
        asked |= dict.fromkeys(map(str.casefold, questions), intent)
        if answer:
            draft.response(row.place, intent, answer)
            if draft.responses.get(intent) == answer:
                by_answer[answer] = intent
        elif intent not in draft.responses:
            draft.skip(row.place, f"'{shown(questions[0])}' has no answer, so its intent has no response.")


def _questions(cell: str | None, name: str | None) -> list[str]:
    """Under a name in the plural, a cell may list them, or have one on each line."""
    texts = listed(cell) or ((cell or "").splitlines() if headers.is_plural(name) else [cell or ""])
    return [text.strip() for text in texts if text.strip()]


def _name(question: str, taken: set[str | None]) -> str:
    """It depends on the question alone where it can, so that a sheet can be edited and imported again."""
    name = "_".join(regex.findall(r"[\p{L}\p{M}\p{N}]+", re.sub("['’]", "", question[:1000].lower())))
    if name and len(name) <= _NAME_CHARS and name not in taken:
        return name
    digest = blake2b(question.encode(errors="replace"), digest_size=3).hexdigest()
    return f"{name[:_NAME_CHARS].rpartition('_')[0] if len(name) > _NAME_CHARS else name}_{digest}".lstrip(
        "_"
    )


def _variants(cell: str | None) -> list[str]:
    found = listed(cell)
    return [(cell or "").strip()] if found is None else found or [""]


def read_responses(draft: Draft, body: Sequence[Row], layout: Layout) -> int | None:
    """Beside a column of intents. Returns the column that was read, if there is one."""
    if not layout.header or layout.intent is None:
        return None
    used = {*layout.texts, layout.intent}
    column = next(
        (c for c, name in enumerate(layout.header.cells) if c not in used and _is_answer(name)), None
    )
    if column is None:
        return None
    found: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in body:
        intent, answer = row.cell(layout.intent), _variants(row.cell(column))[0]
        if (
            intent
            and answer
            and row.cells != layout.header.cells
            and len(row.cells) <= len(layout.header.cells)
        ):
            found[intent].setdefault(answer, row)
    for intent, answers in found.items():
        (answer, row), *others = answers.items()
        if others:
            draft.skip(
                others[0][1].place,
                f"The rows of '{shown(intent)}' differ in their answers, so it got no response.",
            )
        elif text := draft.plain_variant(row.place, _variants(row.cell(column)), r"\{\{.*\}\}"):
            draft.response(row.place, intent, text)
    return column
