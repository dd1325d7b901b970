"""A whole project as files that are easy to edit and to diff: one example or list entry a line."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from rulefuse import limits
from rulefuse.data.artifacts import Files, ModelKey
from rulefuse.data.conversation import Conversations, Utterance, current
from rulefuse.data.example import Entry, Example
from rulefuse.data.settings import FORMAT_2_DEFAULT_THRESHOLD, ProjectSettings, threshold_from_format_2
from rulefuse.errors import InvalidInput
from rulefuse.formats.contents import Contents, StoredModel
from rulefuse.formats.decode import decode
from rulefuse.formats.documents import Node, parse_json, parse_json_lines
from rulefuse.formats.draft import Draft, read_annotations, read_origin, rule_file, shown, within

VERSION = 3
MANIFEST = "rulefuse.json"
RULES = "bot.rules"
LISTS = "lists.json"
EXAMPLES = "examples.jsonl"
RESPONSES = "responses.json"
MESSAGES = "messages.jsonl"
CONVERSATIONS = "conversations.jsonl"
MODELS = "models/"


def to_files(bot: Contents) -> dict[str, bytes]:
    manifest: dict[str, Any] = {"format": "rulefuse", "version": VERSION, "settings": bot.stated_settings}
    if bot.models:
        manifest["models"] = [
            {**m.key._asdict(), "info": m.info, "files": sorted(m.files)} for m in bot.models
        ]
    return {
        MANIFEST: (json.dumps(manifest, ensure_ascii=False, indent=2) + "\n").encode(),
        RULES: bot.rules.encode(),
        LISTS: _lists_file(bot.lists),
        EXAMPLES: examples_file(bot.examples),
        RESPONSES: (json.dumps(bot.responses, ensure_ascii=False, indent=2, sort_keys=True) + "\n").encode(),
        MESSAGES: _json_lines({"text": text} for text in bot.messages),
        **({CONVERSATIONS: _conversations_file(bot.conversations)} if bot.conversations else {}),
        **{
            f"{MODELS}{number}/{name}": content
            for number, model in enumerate(bot.models)
            for name, content in model.files.items()
        },
    }


def examples_file(examples: Iterable[Example]) -> bytes:
    return _json_lines(example.to_json() for example in examples)


def _conversations_file(conversations: Conversations) -> bytes:
    """As an import takes them: a story's turn has no `text`, and an unlabelled one no `intent`."""
    return _json_lines(
        {"conversation": name}
        | ({"text": turn.text} if turn.text else {})
        | ({"intent": turn.intent} if turn.labelled else {})
        for name, turns in conversations.items()
        for turn in turns
    )


def _json(value: object) -> str:
    # Left bare, these three end a line for many readers of JSON Lines.
    text = json.dumps(value, ensure_ascii=False)
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def _json_lines(records: Iterable[object]) -> bytes:
    return "".join(f"{_json(record)}\n" for record in records).encode()


def list_items(entries: Iterable[Entry]) -> list[object]:
    return [{"value": e.value, "synonyms": list(e.synonyms)} if e.synonyms else e.value for e in entries]


def _lists_file(lists: dict[str, list[Entry]]) -> bytes:
    blocks = []
    for name, entries in sorted(lists.items()):
        items = list_items(entries)
        blocks.append(f"\n  {_json(name)}: [" + ",".join(f"\n    {_json(item)}" for item in items) + "\n  ]")
    return ("{" + ",".join(blocks) + "\n}\n").encode()


def from_files(files: Files, encoding: str | None = None) -> Contents:
    """Any file but the manifest may be missing."""
    manifest = _manifest(files)
    draft = Draft("rulefuse", named_encoding=encoding, stored=True)
    lists: dict[str, list[Entry]] = {}
    rules = ""
    models = [_model(files, number, node) for number, node in enumerate(manifest["models"])]
    known = {MANIFEST, *(f"{MODELS}{n}/{name}" for n, model in enumerate(models) for name in model.files)}
    for name, content in files.items():
        draft.file = name
        try:
            if name == RULES:
                rules = rule_file(draft.decode(content))
            elif name == LISTS:
                lists = read_lists(draft, parse_json(draft.decode(content)))
            elif name == EXAMPLES:
                for record in parse_json_lines(draft.decode(content)):
                    if conversation := record["conversation"].text:
                        draft.said(record.place, conversation, _example(record))
                    else:
                        draft.exact(record.place, _example(record))
            elif name == CONVERSATIONS:
                for record in parse_json_lines(draft.decode(content)):
                    _read_turn(draft, record)
            elif name == RESPONSES:
                read_responses(draft, parse_json(draft.decode(content).strip() or "{}"))
            elif name == MESSAGES:
                for record in parse_json_lines(draft.decode(content)):
                    draft.message(record.place, record["text"].raw)
            elif name not in known and not name.startswith("."):
                draft.file = ""
                draft.skip(name, "This file is no part of a project.")
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error.message}") from None
    _drop_stray_turns(draft)
    language = manifest["settings"]["language"].text or None
    return draft.contents(
        language=language, lists=lists, rules=rules, settings=_settings(manifest), models=models
    )


def _manifest(files: Files) -> Node:
    if MANIFEST not in files:
        raise InvalidInput(f"This is not a Rulefuse project: it has no {MANIFEST}.")
    manifest = parse_json(decode(files[MANIFEST]), MANIFEST, numbers=True)
    version = manifest["version"].value
    if manifest["format"].value != "rulefuse" or not isinstance(version, int):
        raise InvalidInput(f'{MANIFEST} must hold "format": "rulefuse" and "version": {VERSION}.')
    if version > VERSION:
        raise InvalidInput(
            f"The project is in format {version}, and this release reads {VERSION}. Upgrade it."
        )
    return manifest


def _settings(manifest: Node) -> dict[str, Any]:
    """The settings as the present format would state them."""
    settings: dict[str, Any] = {key: node.value for key, node in manifest["settings"].fields()}
    if manifest["version"].value in (1, 2):
        if manifest["models"].value:
            settings.setdefault("threshold", FORMAT_2_DEFAULT_THRESHOLD)
        # One that is not valid stays, to be refused with the other settings' faults.
        with suppress(KeyError, ValidationError):
            stated = ProjectSettings(threshold=settings["threshold"])
            settings["threshold"] = threshold_from_format_2(stated.threshold)
    return settings


def upgraded_manifest(content: bytes) -> dict[str, Any]:
    """A manifest's fields in the present format, by which those of two formats can be compared."""
    manifest = _manifest({MANIFEST: content})
    fields = {key: node.value for key, node in manifest.fields()}
    return fields | {"version": VERSION, "settings": _settings(manifest)}


def _example(record: Node) -> Example:
    if "intent" not in record:
        raise InvalidInput(f'At {record.place}: "intent" is missing. Write null for an out-of-scope example.')
    intent = None if record["intent"].value is None else record["intent"].raw
    annotations, origin = read_annotations(record["entities"]), read_origin(record["origin"])
    return Example(record["text"].raw, intent, record["test"].flag, annotations, origin)


def _read_turn(draft: Draft, record: Node) -> None:
    text, intent = record["text"].text or None, record["intent"].text or None
    if intent is None or draft.named(record.place, "intent", intent):
        draft.turn(record.place, record["conversation"].text, Utterance(text, intent, "intent" in record))


def _drop_stray_turns(draft: Draft) -> None:
    """A turn follows its example, so that an edit of the examples' file is enough."""
    before = sum(map(len, draft.conversations.values()))
    draft.conversations, draft.file = current(draft.conversations, draft.examples, draft.messages), ""
    if stray := before - sum(map(len, draft.conversations.values())):
        draft.skip(CONVERSATIONS, f"Turns whose text is no example or message were left out: {stray:,}.")


def read_lists(draft: Draft, root: Node) -> dict[str, list[Entry]]:
    within(len(root.fields()), limits.LISTS, "word lists")
    lists: dict[str, list[Entry]] = {}
    for name, items in root.fields():
        if not draft.named(items.place, "list", name):
            continue
        lists[name] = []
        for item in items:
            value, synonyms = (
                (item["value"], item["synonyms"]) if isinstance(item.value, dict) else (item, ())
            )
            entry = Entry(value.raw, tuple(synonym.raw for synonym in synonyms))
            if all(draft.usable(item.place, "list entry", text) for text in (entry.value, *entry.synonyms)):
                lists[name].append(entry)
                within(len(lists[name]), limits.LIST_ENTRIES, "entries in one list")
    return lists


def read_responses(draft: Draft, root: Node) -> None:
    for intent, text in root.fields():
        draft.response(text.place, intent, text.raw)


def _model(files: Files, number: int, model: Node) -> StoredModel:
    paths = {name: f"{MODELS}{number}/{name}" for name in model["files"].texts}
    for name, path in paths.items():
        if path not in files or name.startswith("/") or ".." in name or shown(name, 200) != name:
            raise InvalidInput(f"The model file {shown(path)} is missing, or its name is not allowed.")
    info = {key: node.value for key, node in model["info"].fields()}
    key = ModelKey.from_format_1(model["name"].text)
    if model["kind"].text not in ("", key.kind):
        raise InvalidInput(f"At {model.place}: a model is of the kind `intent`, or a `sequence` with a name.")
    return StoredModel(key, info, {name: files[path] for name, path in paths.items()})
