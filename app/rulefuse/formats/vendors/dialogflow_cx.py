"""Dialogflow CX: an agent's JSON package, and the CSV file that its intents are exported as."""

import re
from collections.abc import Sequence

from rulefuse.data.artifacts import Files
from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, join_chunks
from rulefuse.formats.tables.headers import after_titles, words
from rulefuse.formats.tables.sheets import Row
from rulefuse.formats.vendors import dialogflow, dialogflow_pages

_HEAD = re.compile(r"((?:.*/)?(intents|entityTypes)/[^/]+)/[^/]+\.json")
_PHRASES = re.compile(r"((?:.*/)?(?:intents|entityTypes)/[^/]+)/(?:trainingPhrases|entities)/([^/]+)\.json")
_ANNOTATION = re.compile(r"\(([^()]+)\)\[@([^\[\],]+), *([^\[\]]+)\]")
_COLUMNS = (["intent", "display", "name"], ["language"], ["phrase"])
_NEGATIVE = "Default Negative Intent"


def is_agent(files: Files) -> bool:
    return any(map(_PHRASES.fullmatch, files))


def read(draft: Draft, files: Files, language: str | None) -> None:
    load, agent = dialogflow.opened(draft, files)
    phrases = [found for name in sorted(files) if (found := _PHRASES.fullmatch(name))]
    dialogflow.choose_language(draft, [found[2] for found in phrases], language, agent["defaultLanguageCode"])
    bodies: dict[str, list[str]] = {}
    for found in phrases:
        if dialogflow.is_chosen(draft, found[2]):
            bodies.setdefault(found[1], []).append(found[0])
    heads = {found[1]: found for name in sorted(files) if (found := _HEAD.fullmatch(name))}
    for folder in bodies.keys() - heads.keys():
        draft.skip(folder, "The file that describes it is missing.")
    builtins: dict[str, str] = {}
    for folder, found in heads.items():
        head, own = load(found[0]), [load(name) for name in bodies.get(folder, ())]
        name = head["displayName"].text or folder.rpartition("/")[2]
        if found[2] == "entityTypes":
            entries = [entry for body in own for entry in body["entities"]]
            kind = head["kind"].text
            dialogflow.read_entity(draft, name, entries, kind == "KIND_REGEXP", kind == "KIND_LIST")
        elif not dialogflow.is_disabled(draft, name, head):
            builtins |= _intent(draft, name, head, [p for body in own for p in body["trainingPhrases"]])
    dialogflow.add_builtins(draft, builtins)
    dialogflow_pages.read(draft, files, load, agent)
    draft.skip("flows/", "Conditions, events, forms, webhooks and rich messages stay in the bot.")


def _intent(draft: Draft, name: str, head: Node, phrases: list[Node]) -> dict[str, str]:
    """Returns the types that it uses, each with a place."""
    intent = None if head["isFallback"].flag or name == _NEGATIVE else name
    if intent and not phrases:
        draft.no_examples(head.place, name)
    # The API gives a type as a path, and the package by its name.
    kinds = {p["id"].text: p["entityType"].text.rpartition("/")[2].lstrip("@") for p in head["parameters"]}
    for phrase in phrases:
        parts = ((part["text"].raw, part["parameterId"].text) for part in phrase["parts"])
        text, annotations, types = join_chunks((piece, slot, kinds.get(slot, "")) for piece, slot in parts)
        draft.example(phrase.place, text, intent, annotations=annotations, types=types)
    return dict.fromkeys(kinds.values(), head.place)


def is_table(rows: Sequence[Row]) -> bool:
    names = [words(cell) for cell in rows[after_titles(rows)].cells]
    return all(name in names for name in _COLUMNS)


def read_table(draft: Draft, rows: Sequence[Row], language: str | None) -> None:
    """An intent and a language hold until the next. An annotation is written `(green)[@sys.color, color]`."""
    draft.slots_only = True
    header, *body = rows[after_titles(rows) :]
    name_at, tag_at, phrase_at = map([words(cell) for cell in header.cells].index, _COLUMNS)
    phrases, name, tag = [], "", ""
    for row in body:
        name, tag = row.cell(name_at) or name, row.cell(tag_at) or tag
        phrases.append((row, name, tag))
    dialogflow.choose_language(draft, [tag for *_, tag in phrases], language, Node(""))
    builtins: dict[str, str] = {}
    for row, name, tag in phrases:
        if not dialogflow.is_chosen(draft, tag):
            continue
        if len(row.cells) > len(header.cells):
            draft.skip(row.place, "It has too many cells. Put quotes around a phrase that holds a comma.")
            continue
        # Plain words, then the three parts of an annotation, in turn.
        parts = [*_ANNOTATION.split(row.cell(phrase_at) or ""), "", "", ""]
        chunks = []
        for plain, annotated, kind, slot in zip(*(parts[start::4] for start in range(4)), strict=True):
            chunks += [(plain, "", ""), (annotated, slot, kind)]
        text, annotations, types = join_chunks(chunks)
        draft.example(
            row.place, text, None if name == _NEGATIVE else name, annotations=annotations, types=types
        )
        builtins |= dict.fromkeys(types.values(), row.place)
    dialogflow.add_builtins(draft, builtins)
