"""A bot as a file. Each format gives back the same examples when it is imported."""

import csv
import io
from typing import Literal

from rulefuse.data.example import Example
from rulefuse.errors import InvalidInput
from rulefuse.formats import archive, folder
from rulefuse.formats.contents import Contents
from rulefuse.formats.draft import shown
from rulefuse.formats.rasa_export import write_rasa
from rulefuse.formats.tables.sheets import guard

Format = Literal["jsonl", "csv", "rasa", "zip"]


def write_bot(bot: Contents, format: Format) -> bytes:
    if format == "jsonl":
        return folder.examples_file(bot.examples)
    if format == "csv":
        return _csv(bot.examples)
    if format == "rasa":
        return write_rasa(bot)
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
