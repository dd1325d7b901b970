"""IBM Watson Assistant: a skill's JSON, and the CSV file of its entities."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from rulefuse.data.example import Mark
from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, language_tag, shown
from rulefuse.formats.tables.headers import (
    ANSWER,
    INTENT,
    REMARK,
    TEXT,
    after_titles,
    header_index,
    speaks_of,
    words,
)
from rulefuse.formats.tables.sheets import Row
from rulefuse.formats.vendors.builtins import add_builtin

_ENTITY_NAME = re.compile(r"[^\W\d][\w.-]*")
_ACTION_INTENT = re.compile(r"action_\d+_intent_\d+")


def is_skill(root: Node) -> bool:
    skill = _skill(root)
    for section, name, body in (("intents", "intent", "examples"), ("entities", "entity", "values")):
        items = skill[section] if section in skill and isinstance(skill[section].value, list) else ()
        if any(name in item and body in item for item in items):
            return True
    return any(key in skill for key in ("dialog_nodes", "counterexamples", "workspace_id"))


def _skill(root: Node) -> Node:
    return root["workspace"] if isinstance(root.value, dict) and root["workspace"] else root


def read_json(draft: Draft, root: Node) -> None:
    skill = _skill(root)
    draft.language = language_tag(skill["language"].text or root["language"].text)
    titles = _titles(skill)
    for intent in skill["intents"]:
        name = titles.get(intent["intent"].text, intent["intent"].text)
        if not intent["examples"]:
            draft.no_examples(intent.place, name)
        for example in intent["examples"]:
            if isinstance(example.value, dict):
                annotations = [_mention(mention) for mention in example["mentions"]]
                draft.example(example.place, example["text"].raw, name, annotations=annotations)
            else:
                draft.example(example.place, example.raw, name)
    for example in skill["counterexamples"]:
        draft.example(example.place, example["text"].raw, None)
    for entity in skill["entities"]:
        name = entity["entity"].text
        if name.startswith("sys-"):
            add_builtin(draft, entity.place, name)
        for value in entity["values"]:
            for pattern in value["patterns"]:
                draft.regex(pattern.place, name, pattern.raw)
            if not value["patterns"]:
                draft.entry(value.place, name, value["value"].text, value["synonyms"].texts)
    for section in ("dialog_nodes", "actions"):
        if skill[section]:
            draft.skip(skill[section].place, "The dialogue stays in the bot.")


def _titles(skill: Node) -> dict[str, str]:
    """An actions skill numbers its intents, and names only their actions. Alike titles keep the numbers."""
    titles = {
        intent: action["title"].text
        for action in skill["actions"]
        if _ACTION_INTENT.fullmatch(intent := action["condition"]["intent"].text) and action["title"].text
    }
    uses = Counter([*titles.values(), *(intent["intent"].text for intent in skill["intents"])])
    return {intent: title if uses[title] == 1 else f"{title} ({intent})" for intent, title in titles.items()}


def _mention(mention: Node) -> Mark:
    start, end, *_ = [*(edge.offset for edge in mention["location"]), -1, -1]
    return Mark(mention["entity"].text, start, end)


def is_entity_table(rows: Sequence[Row], filename: str) -> bool:
    """Rows of an entity, a value, and any number of synonyms or /patterns/."""
    rows = rows[after_titles(rows) :]
    if _named_columns(rows[0]):
        return True
    cells = [[cell for cell in row.cells if cell] for row in rows[:2000]]
    named = fmean(len(row) > 1 and bool(_ENTITY_NAME.fullmatch(row[0])) for row in cells)
    if named < 0.9 or header_index(rows) is not None:
        return False
    if re.search("(?<![a-z])entit", filename.lower()) and "intent" not in filename.lower():
        return True
    widths = [len(row) for row in cells]
    patterns = any(_is_pattern(row[-1]) for row in cells)
    return (
        len({tuple(row[:2]) for row in cells}) == len(cells) > len({row[0] for row in cells})
        and (patterns or (len(set(widths)) > 1 and max(widths) > 3 and fmean(w > 2 for w in widths) >= 0.5))
        and fmean(len(" ".join(row[1:2]).split()) for row in cells) <= 2
        and fmean(len(cell.split()) for row in cells for cell in row[1:]) <= 2.5
    )


def read_entity_table(draft: Draft, rows: Sequence[Row]) -> None:
    header = next((row for row in rows if _named_columns(row)), None)
    entity_at, value_at = (header and _named_columns(header)) or (0, 1)
    others = {entity_at, value_at}
    for column, name in enumerate(header.cells if header else ()):
        if column not in others and not (REMARK | ANSWER).isdisjoint(words(name)):
            others.add(column)
            draft.skip(f"column {column + 1} '{shown(name or '')}'", "It holds no synonyms.")
    if not header:
        draft.skip(
            rows[0].place,
            "With no header, the rows were read as Watson's entities. For examples, give text_column and "
            "intent_column.",
        )
    for row in rows:
        entity, value = row.cell(entity_at) or "", row.cell(value_at) or ""
        rest = [cell or "" for column, cell in enumerate(row.cells) if column not in others]
        if not value:
            draft.skip(row.place, f"'{shown(entity)}' is not followed by a value.")
        elif not _named_columns(row):
            patterns = [cell[1:-1] for cell in rest if _is_pattern(cell)]
            for pattern in patterns:
                draft.regex(row.place, entity, pattern)
            synonyms = [cell for cell in rest if cell and not _is_pattern(cell)]
            if synonyms or not patterns:
                draft.entry(row.place, entity, value, synonyms)


def _named_columns(row: Row) -> tuple[int, int] | None:
    """In a header, those of the entity and of the value. Beside texts they would be annotations."""
    names = [re.sub("[ _]", "", cell or "").lower() for cell in row.cells]
    entity = next((c for c, name in enumerate(names) if name in ("entity", "entityname", "entitytype")), None)
    value = next((c for c, name in enumerate(names) if re.fullmatch("(entity)?values?", name)), None)
    if entity is None or value is None:
        return None
    has_texts = (entity, value) != (0, 1) and any(speaks_of(cell, TEXT | INTENT) for cell in row.cells)
    return None if has_texts else (entity, value)


def _is_pattern(cell: str) -> bool:
    return len(cell) > 2 and cell[0] == cell[-1] == "/"
