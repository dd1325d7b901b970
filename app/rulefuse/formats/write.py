"""A bot as a file. Each format gives back the same examples when it is imported."""

import csv
import io
from typing import Any, Literal

import yaml

from rulefuse.data.example import Example
from rulefuse.errors import InvalidInput
from rulefuse.formats import archive, folder
from rulefuse.formats.contents import Contents
from rulefuse.formats.draft import shown
from rulefuse.formats.tables.sheets import guard
from rulefuse.formats.vendors.rasa import for_rasa

Format = Literal["jsonl", "csv", "rasa", "zip"]


def write_bot(bot: Contents, format: Format) -> bytes:
    if format == "jsonl":
        return folder.examples_file(bot.examples)
    if format == "csv":
        return _csv(bot.examples)
    if format == "rasa":
        return _rasa(bot)
    if format == "zip":
        files = folder.to_files(bot)
        return archive.pack(files, stored={name for name in files if name.startswith(folder.MODELS)})
    raise InvalidInput(f"There is no format '{shown(format)}'. Choose jsonl, csv, rasa or zip.")


def _csv(examples: list[Example]) -> bytes:
    width = 3 if any(example.test for example in examples) else 2
    stream = io.StringIO(newline="")
    csv.writer(stream).writerow(("text", "intent", "test")[:width])
    # All are quoted, or a spreadsheet that splits at semicolons would find a formula inside a text.
    csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(
        (guard(example.text), guard(example.intent), "true" * example.test)[:width] for example in examples
    )
    text = stream.getvalue()
    # Excel reads UTF-8 only after a byte order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


class _Block(str):
    """Lines that each start with a dash."""


class _Dumper(yaml.SafeDumper):
    """In Python, because libyaml will not put an emoji in a block of lines."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Rasa reads YAML 1.2, where more looks like a number than PyYAML knows to quote.
        style = None if text[:1].isalpha() and text.isprintable() else '"'
        return self.represent_scalar(
            "tag:yaml.org,2002:str", text, "|" if isinstance(text, _Block) else style
        )


_Dumper.add_representer(_Block, _Dumper.represent_text)
_Dumper.add_representer(str, _Dumper.represent_text)


def _rasa(bot: Contents) -> bytes:
    # Those that need metadata get blocks of their own, so that the rest stay plain lines.
    groups: dict[tuple[str | None, bool, bool], list[str]] = {}
    for example in bot.examples:
        plain = for_rasa(example.text) == example.text
        groups.setdefault((example.intent, example.test, plain), []).append(example.text)
    blocks = [_intent_block(*key, texts) for key, texts in groups.items()]
    for name, entries in bot.lists.items():
        if entries:
            phrases = [phrase for entry in entries for phrase in (entry.value, *entry.synonyms)]
            blocks.append({"lookup": name, "examples": _dashed(phrases)})
            blocks += [
                {"synonym": e.value, "examples": _dashed(list(e.synonyms))} for e in entries if e.synonyms
            ]
    document = {"version": "3.1", "nlu": blocks}
    return yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=2**30).encode()


def _intent_block(intent: str | None, test: bool, plain: bool, texts: list[str]) -> dict[str, Any]:
    block: dict[str, Any] = {"intent": intent or "out_of_scope"}
    if ours := {key: True for key, holds in (("out_of_scope", intent is None), ("test", test)) if holds}:
        block["metadata"] = {"rulefuse": ours}
    if plain:
        return block | {"examples": _dashed(texts)}
    return block | {"examples": [{"text": for_rasa(t), "metadata": {"rulefuse": {"text": t}}} for t in texts]}


def _dashed(texts: list[str]) -> str:
    return _Block("".join(f"- {' '.join(text.split())}\n" for text in texts))
