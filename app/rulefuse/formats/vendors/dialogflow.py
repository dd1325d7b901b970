"""A Dialogflow ES agent: `agent.json`, and a file for each intent and entity with one more per language."""

import re
from collections import Counter
from collections.abc import Iterator

from rulefuse.data.artifacts import Files
from rulefuse.formats.decode import decode
from rulefuse.formats.documents import Node, parse_json
from rulefuse.formats.draft import Draft, join_chunks, primary_language, shown

_MEMBER = re.compile(r"(?:.*/)?(intents|entities)/([^/]+)\.json")
_PHRASES = re.compile(r"(.*)_(?:usersays|entries)_([A-Za-z]{2,3}(?:-[A-Za-z0-9]+)?)\.json")
_NUMBERS = ("sys.number", "sys.number-integer", "sys.cardinal")


def _lower_suffixes(files: Files) -> Files:
    return {re.sub(r"(?i)\.json$", ".json", name): content for name, content in files.items()}


def is_agent(files: Files) -> bool:
    files = _lower_suffixes(files)
    return any(_MEMBER.fullmatch(name) for name in files) and any(
        name.rpartition("/")[2] == "agent.json" or _PHRASES.fullmatch(name) for name in files
    )


def read(draft: Draft, files: Files, language: str | None) -> None:
    def load(name: str) -> Node:
        return parse_json(decode(files.get(name, b"{}")), shown(name, 200))

    files = _lower_suffixes(files)
    for name in files:
        if not (_MEMBER.fullmatch(name) or name.rpartition("/")[2] in ("agent.json", "package.json")):
            draft.skip(name, "It is no JSON file in intents/ or entities/.")
    draft.slots_only = True
    agent = load(next((name for name in files if name.rpartition("/")[2] == "agent.json"), ""))
    versions: dict[str, dict[str, str]] = {}
    for name in sorted(filter(_MEMBER.fullmatch, files)):
        if phrases := _PHRASES.fullmatch(name):
            versions.setdefault(f"{phrases[1]}.json", {})[phrases[2].lower()] = name
        else:
            versions.setdefault(name, {})
    tags = Counter(tag for names in versions.values() for tag in names)
    spoken = [primary_language(tag) for tag, _ in tags.most_common()]
    wanted = [primary_language(language or ""), primary_language(agent["language"].text)]
    draft.language = next((choice for choice in wanted + spoken if choice in spoken), wanted[1])
    for tag in tags:
        if primary_language(tag) != draft.language:
            reason = f"A project has one language. Import the zip into a project whose language is '{tag}'."
            draft.skip(f"{tags[tag]} files of phrases in '{tag}'", reason)

    builtins: dict[str, str] = {}
    for name, by_tag in versions.items():
        head = load(name)
        if name not in files:
            draft.skip(name, "The file is missing, so its phrases were taken as plain ones, under its name.")
        folder, stem = name.removesuffix(".json").split("/")[-2:]
        bodies = [load(by_tag[tag]) for tag in by_tag if primary_language(tag) == draft.language]
        # Exports from before 2018 keep the phrases in the intent's or the entity's own file.
        items = [item for body in (head["userSays"], head["entries"], *bodies) for item in body]
        if folder == "entities":
            _entity(draft, head["name"].text or stem, head, items)
        else:
            builtins |= _intent(draft, head["name"].text or stem, head, items)
    for kind, place in builtins.items():
        if kind in _NUMBERS:
            draft.builtin(place, kind, number=True)
        else:
            draft.skip(place, f"Of the built-in entity '{shown(kind)}', only the marked values were taken.")
    draft.skip("intents/", "Responses, contexts and events belong to the dialogue, which stays in the bot.")


def _intent(draft: Draft, name: str, head: Node, phrases: list[Node]) -> dict[str, str]:
    """Returns the built-in entities that it uses, each with a place."""
    intent = None if head["fallbackIntent"].flag else name
    if intent and not phrases:
        draft.no_examples(head.place, name)
    builtins: dict[str, str] = {}
    for phrase in phrases:
        text, marks, types = join_chunks(_chunks(phrase["data"]))
        if phrase["isTemplate"].flag and "@" in text:
            draft.skip(phrase.place, f"'{shown(text)}' is a template, not a message. Write it as a rule.")
        else:
            draft.example(phrase.place, text, intent, marks=marks, types=types)
            builtins |= {kind: phrase.place for kind in types.values() if kind.startswith("sys.")}
    return builtins


def _chunks(data: Node) -> Iterator[tuple[str, str, str]]:
    for chunk in data:
        kind = chunk["meta"].text.removeprefix("@")
        yield chunk["text"].raw, "" if kind == "sys.ignore" else chunk["alias"].text or kind, kind


def _entity(draft: Draft, name: str, head: Node, entries: list[Node]) -> None:
    for entry in entries:
        value = entry["value"].text
        if head["isRegexp"].flag:
            draft.regex(entry.place, name, value)
        elif head["isEnum"].flag and re.search(r"(?<!\S)@\w", value):
            draft.skip(entry.place, f"'{shown(value)}' is made of other entities. Write it as a rule.")
        else:
            draft.entry(entry.place, name, value, filter(None, entry["synonyms"].texts))
