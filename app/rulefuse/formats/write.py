"""A bot as a file. Each format gives back the same examples when it is imported."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress
from typing import Literal

from rulefuse.data.conversation import in_turns
from rulefuse.data.example import Example
from rulefuse.errors import InvalidInput
from rulefuse.formats import archive, folder
from rulefuse.formats.contents import Contents
from rulefuse.formats.draft import shown
from rulefuse.formats.rasa_export import write_rasa
from rulefuse.formats.tables.sheets import guard

Format = Literal["jsonl", "csv", "rasa", "zip"]
Batches = Callable[[], Iterable[list[Example]]]


def write_bot(bot: Contents, format: Format) -> bytes:
    if format in ("jsonl", "csv"):
        return b"".join(stream_examples(lambda: [in_turns(bot.examples, bot.conversations)], format))
    if format == "rasa":
        return write_rasa(bot)
    if format == "zip":
        files = folder.to_files(bot)
        return archive.pack(files, stored={name for name in files if name.startswith(folder.MODELS)})
    raise InvalidInput(f"There is no format '{shown(format)}'. Choose jsonl, csv, rasa or zip.")


def stream_examples(batches: Batches, format: Literal["jsonl", "csv"]) -> Iterator[bytes]:
    """Holds one batch at a time. A table's head depends on all its rows, so it goes through them twice."""
    if format == "jsonl":
        yield from map(folder.examples_file, batches())
        return
    has_tests, has_origins, has_turns, is_ascii = False, False, False, True
    for example in chain.from_iterable(batches()):
        has_tests |= example.test
        has_origins |= example.origin != "written"
        has_turns |= bool(example.conversation)
        is_ascii &= f"{example.text}{example.intent}{example.conversation}".isascii()
    kept = True, True, has_tests, has_origins, has_turns
    # Excel reads UTF-8 only after a byte order mark.
    header = ",".join(compress(("text", "intent", "test", "origin", "conversation"), kept))
    yield f"{header}\r\n".encode("ascii" if is_ascii else "utf-8-sig")
    for batch in batches():
        stream = io.StringIO(newline="")
        # All are quoted, or a spreadsheet that splits at semicolons would find a formula inside a text.
        csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(
            compress(
                (
                    guard(e.text),
                    guard(e.intent),
                    "true" if e.test else "",
                    e.origin,
                    guard(e.conversation or ""),
                ),
                kept,
            )
            for e in batch
        )
        yield stream.getvalue().encode()
