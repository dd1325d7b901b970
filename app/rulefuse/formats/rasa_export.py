"""A bot as Rasa's training data, which gives the same bot when it is imported."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import yaml

from rulefuse.data.example import Entry, Example
from rulefuse.formats.contents import Contents
from rulefuse.formats.draft import Draft
from rulefuse.formats.read import finish
from rulefuse.formats.vendors import rasa, rasa_markup, rasa_notes, rasa_section
from rulefuse.formats.vendors.rasa_wire import is_retrieval
from rulefuse.patterns import is_name

Block = dict[str, Any]


class _Lines(str):
    """Text that is written as a block of lines, where YAML allows."""


class _Dumper(yaml.SafeDumper):
    """In Python, because libyaml will not put an emoji in a block of lines."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Rasa reads YAML 1.2, where more looks like a number than PyYAML knows to quote.
        style = None if text[:1].isalpha() and text.isprintable() else '"'
        in_lines = isinstance(text, _Lines) and "\x85" not in text
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if in_lines else style)


_Dumper.add_representer(_Lines, _Dumper.represent_text)
_Dumper.add_representer(str, _Dumper.represent_text)


def write_rasa(bot: Contents) -> bytes:
    blocks = _intent_blocks(bot) + _synonym_blocks(bot)
    blocks += [
        {"regex": name, "examples": _dashed(all)} for name, all in rasa_notes.regexes(bot.rules).items()
    ]
    nlu = _dump({"version": "3.1", "nlu": blocks})
    # A list that the annotations give is no lookup table.
    derived = _read_back(nlu, bot)
    lookups = [
        {"lookup": name, "examples": _dashed(_phrases(entries))}
        for name, entries in sorted(bot.lists.items())
        if entries and entries != derived.lists.get(name)
    ]
    if lookups:
        nlu = nlu + _dump(lookups) if blocks else _dump({"version": "3.1", "nlu": lookups})
        derived = _read_back(nlu, bot)
    # Rasa would read braces as a slot, and an import trims a text.
    plain = {i: t for i, t in bot.responses.items() if is_retrieval(i) and "{" not in t and t == t.strip()}
    if plain:
        nlu += _dump({"responses": {f"utter_{intent}": [{"text": text}] for intent, text in plain.items()}})
        derived = replace(derived, responses=plain)
    if section := rasa_section.write(bot, derived):
        section[rasa_section.KEY]["rule_file"] = _Lines(bot.rules)
        return nlu + _dump(section)
    return nlu


def _read_back(nlu: bytes, bot: Contents) -> Contents:
    draft = Draft("rasa-yaml")
    rasa.read_yaml(draft, nlu.decode())
    return finish(draft, bot.language)


def _phrases(entries: Iterable[Entry]) -> dict[str, None]:
    return dict.fromkeys(phrase for entry in entries for phrase in (entry.value, *entry.synonyms))


def _dump(document: object) -> bytes:
    return yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=2**30).encode()


def _intent_blocks(bot: Contents) -> list[Block]:
    # Those that need metadata get blocks of their own, so that the rest stay plain lines.
    groups: dict[tuple[str | None, bool, str, bool], list[Any]] = {}
    for example in bot.examples:
        line = rasa_markup.render(example)
        plain = _comes_back(example, line)
        exact = {key: value for key, value in example.to_json().items() if key in ("text", "entities")}
        item = line if plain else {"text": line, "metadata": {"rulefuse": exact}}
        groups.setdefault((example.intent, example.test, example.origin, plain), []).append(item)
    noted = rasa_notes.metadata(bot.rules)
    blocks = []
    for (intent, test, origin, plain), items in groups.items():
        block: Block = {"intent": intent or "out_of_scope"}
        metadata = noted.get(intent or "")
        facts = {"out_of_scope": intent is None, "test": test, "origin": origin != "written" and origin}
        if ours := {key: value for key, value in facts.items() if value}:
            metadata = (metadata if isinstance(metadata, dict) else {}) | {"rulefuse": ours}
        if metadata:
            block["metadata"] = metadata
        blocks.append(block | {"examples": _dashed(items) if plain else items})
    return blocks


def _comes_back(example: Example, line: str) -> bool:
    """An import also trims annotations, and renames those that a rule cannot hold."""
    text, annotations, _ = rasa_markup.parse(line)
    return (text, tuple(annotations)) == (example.text, example.entities) and all(
        is_name(annotation.name) and (words := text[annotation.start : annotation.end]) == words.strip()
        for annotation in annotations
    )


def _synonym_blocks(bot: Contents) -> list[Block]:
    """Rasa also takes an annotation with a value as a synonym."""
    annotated = {
        (e.text[annotation.start : annotation.end], annotation.value)
        for e in bot.examples
        for annotation in e.entities
    }
    synonyms: dict[str, dict[str, None]] = {}
    for _, entries in sorted(bot.lists.items()):
        for entry in entries:
            for synonym in entry.synonyms:
                if (synonym, entry.value) not in annotated:
                    synonyms.setdefault(entry.value, {})[synonym] = None
    return [{"synonym": value, "examples": _dashed(others)} for value, others in synonyms.items()]


def _dashed(texts: Iterable[str]) -> str:
    return _Lines("".join(f"- {' '.join(text.splitlines()).strip()}\n" for text in texts))
