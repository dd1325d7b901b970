"""A Dialogflow ES agent: `agent.json`, and a file for each intent and entity with one more per language."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from rulefuse.data.artifacts import Files
from rulefuse.formats.documents import Node, parse_json
from rulefuse.formats.draft import Draft, join_chunks, language_tag, primary_language, shown
from rulefuse.formats.vendors import dialogflow_contexts as contexts
from rulefuse.formats.vendors.builtins import add_builtin

_MEMBER = re.compile(r"(?:.*/)?(intents|entities)/([^/]+)\.json")
_PHRASES = re.compile(r"(.*)_(?:usersays|entries)_([A-Za-z]{2,3}(?:-[A-Za-z0-9]+)?)\.json")


def _lower_suffixes(files: Files) -> Files:
    return {re.sub(r"(?i)\.json$", ".json", name): content for name, content in files.items()}


def is_agent(files: Files) -> bool:
    files = _lower_suffixes(files)
    return any(_MEMBER.fullmatch(name) for name in files) and any(
        name.rpartition("/")[2] == "agent.json" or _PHRASES.fullmatch(name) for name in files
    )


def opened(draft: Draft, files: Files) -> tuple[Callable[[str], Node], Node]:
    """What parses a member, of which a missing one is empty, and the agent's own."""

    def load(name: str) -> Node:
        return parse_json(draft.decode(files.get(name, b"{}")), shown(name, 200))

    draft.slots_only = True
    agent = load(next((name for name in files if name.rpartition("/")[2] == "agent.json"), ""))
    draft.timezone(agent["defaultTimezone"] or agent["timeZone"])
    return load, agent


def read(draft: Draft, files: Files, language: str | None) -> None:
    files = _lower_suffixes(files)
    for name in files:
        if not (_MEMBER.fullmatch(name) or name.rpartition("/")[2] in ("agent.json", "package.json")):
            draft.skip(name, "It is no JSON file in intents/ or entities/.")
    load, agent = opened(draft, files)
    versions: dict[str, dict[str, str]] = {}
    for name in sorted(filter(_MEMBER.fullmatch, files)):
        if phrases := _PHRASES.fullmatch(name):
            versions.setdefault(f"{phrases[1]}.json", {})[phrases[2].lower()] = name
        else:
            versions.setdefault(name, {})
    choose_language(draft, [tag for names in versions.values() for tag in names], language, agent["language"])
    builtins: dict[str, str] = {}
    intents = []
    for name, by_tag in versions.items():
        head = load(name)
        if name not in files:
            draft.skip(name, "The file is missing, so its phrases were taken as plain ones, under its name.")
        folder, stem = name.removesuffix(".json").split("/")[-2:]
        bodies = [load(by_tag[tag]) for tag in by_tag if is_chosen(draft, tag)]
        # Exports from before 2018 keep the phrases in the intent's or the entity's own file.
        items = [item for body in (head["userSays"], head["entries"], *bodies) for item in body]
        if folder == "entities":
            read_entity(draft, head["name"].text or stem, items, head["isRegexp"].flag, head["isEnum"].flag)
        elif not is_disabled(draft, head["name"].text or stem, head):
            before, title = len(draft.examples), head["name"].text or stem
            builtins |= _intent(draft, title, head, items)
            intent = None if head["fallbackIntent"].flag else title
            taken = frozenset(
                " ".join(re.findall(r"\w+", e.text.casefold())) for e in draft.examples[before:]
            )
            intents.append(contexts.Intent.of(intent, head, taken))
            if intent and taken:
                contexts.add_response(draft, intent, head)
    contexts.add_follow_ups(draft, intents)
    add_builtins(draft, builtins)
    draft.skip(
        "intents/", "Events, webhooks, prompts, rich messages and fallbacks' responses stay in the bot."
    )


def choose_language(draft: Draft, found: list[str], project: str | None, default: Node) -> None:
    """The project's if the agent has it, else the agent's default. `found` has a tag for each part."""
    tags = Counter(found)
    spoken = [primary_language(tag) for tag, _ in tags.most_common()]
    wanted = [primary_language(project or ""), primary_language(default.text)]
    chosen = next((choice for choice in wanted + spoken if choice in spoken), wanted[1])
    regional = (tag for tag in (default.text, *dict(tags.most_common())) if primary_language(tag) == chosen)
    draft.language = language_tag(next(regional, ""))
    draft.several_locales = spoken.count(chosen) > 1
    for tag in tags:
        if not is_chosen(draft, tag):
            reason = f"A project has one language. Import the file into a project whose language is '{tag}'."
            draft.skip(f"phrases in '{tag}'", reason)


def is_chosen(draft: Draft, tag: str) -> bool:
    """The phrases of all regions of the chosen language count."""
    return primary_language(tag) == primary_language(draft.language or "")


def is_disabled(draft: Draft, name: str, head: Node) -> bool:
    if disabled := head["priority"].text.startswith("-"):
        draft.skip(head.place, f"The intent '{shown(name)}' is switched off: its priority is negative.")
    return disabled


def add_builtins(draft: Draft, places: dict[str, str]) -> None:
    for kind, place in places.items():
        if kind.startswith("sys."):
            add_builtin(draft, place, kind)


def _intent(draft: Draft, name: str, head: Node, phrases: list[Node]) -> dict[str, str]:
    """Returns the types that it uses, each with a place."""
    intent = None if head["fallbackIntent"].flag else name
    if intent is None and phrases and (head["contexts"] or head["parentId"]):
        reason = "is a fallback in one context only. Its phrases may be in scope elsewhere."
        draft.skip(head.place, f"'{shown(name)}' {reason}")
        return {}
    if intent and not phrases:
        draft.no_examples(head.place, name)
    builtins: dict[str, str] = {}
    for phrase in phrases:
        text, annotations, types = join_chunks(_chunks(phrase["data"]))
        if phrase["isTemplate"].flag and "@" in text:
            draft.skip(phrase.place, f"'{shown(text)}' is a template, not a message. Write it as a rule.")
        else:
            draft.example(phrase.place, text, intent, annotations=annotations, types=types)
            builtins |= dict.fromkeys(types.values(), phrase.place)
    return builtins


def _chunks(data: Node) -> Iterator[tuple[str, str, str]]:
    for chunk in data:
        kind = chunk["meta"].text.removeprefix("@")
        yield chunk["text"].raw, "" if kind == "sys.ignore" else chunk["alias"].text or kind, kind


def read_entity(draft: Draft, name: str, entries: list[Node], is_regex: bool, is_composite: bool) -> None:
    for entry in entries:
        value = entry["value"].text
        if is_regex:
            draft.regex(entry.place, name, value)
        elif is_composite and re.search(r"(?<!\S)@\w", value):
            draft.skip(entry.place, f"'{shown(value)}' is made of other entities. Write it as a rule.")
        else:
            draft.entry(entry.place, name, value, filter(None, entry["synonyms"].texts))
