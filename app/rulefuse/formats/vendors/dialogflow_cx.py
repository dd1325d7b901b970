"""A Dialogflow CX agent's JSON package: a folder for each intent and entity type, a file a language."""

import re

from rulefuse.data.artifacts import Files
from rulefuse.formats.documents import Node, parse_json
from rulefuse.formats.draft import Draft, join_chunks, primary_language, shown
from rulefuse.formats.vendors import dialogflow

_HEAD = re.compile(r"((?:.*/)?(intents|entityTypes)/[^/]+)/[^/]+\.json")
_PHRASES = re.compile(r"((?:.*/)?(?:intents|entityTypes)/[^/]+)/(?:trainingPhrases|entities)/([^/]+)\.json")


def is_agent(files: Files) -> bool:
    return any(map(_PHRASES.fullmatch, files))


def read(draft: Draft, files: Files, language: str | None) -> None:
    def load(name: str) -> Node:
        return parse_json(draft.decode(files.get(name, b"{}")), shown(name, 200))

    draft.slots_only = True
    agent = load(next((name for name in files if name.rpartition("/")[2] == "agent.json"), ""))
    phrases = [found for name in sorted(files) if (found := _PHRASES.fullmatch(name))]
    dialogflow.choose_language(draft, [found[2] for found in phrases], language, agent["defaultLanguageCode"])
    bodies: dict[str, list[str]] = {}
    for found in phrases:
        if primary_language(found[2]) == draft.language:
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
    draft.skip("flows/", "Flows, pages and webhooks belong to the dialogue, which stays in the bot.")


def _intent(draft: Draft, name: str, head: Node, phrases: list[Node]) -> dict[str, str]:
    """Returns the types that it uses, each with a place."""
    intent = None if head["isFallback"].flag or name == "Default Negative Intent" else name
    if intent and not phrases:
        draft.no_examples(head.place, name)
    # The API gives a type as a path, and the package by its name.
    kinds = {p["id"].text: p["entityType"].text.rpartition("/")[2].lstrip("@") for p in head["parameters"]}
    for phrase in phrases:
        parts = ((part["text"].raw, part["parameterId"].text) for part in phrase["parts"])
        text, marks, types = join_chunks((words, slot, kinds.get(slot, "")) for words, slot in parts)
        draft.example(phrase.place, text, intent, marks=marks, types=types)
    return dict.fromkeys(kinds.values(), head.place)
