"""Imports real bots' files, and checks them against the counts in their folder's expected.tsv.

python -m benchmarks.imports FOLDER [--skipped]
"""

import argparse
import csv
import sys
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import get_args

from rulefuse import Bot
from rulefuse.data.example import Example
from rulefuse.formats.contents import Contents
from rulefuse.formats.read import read_bot
from rulefuse.formats.write import Format, write_bot


def found_entities(bot: Contents) -> set[tuple[str, str, int, int]]:
    """What the bot's rules and lists find in its own examples, before any training."""
    texts = list({example.text for example in bot.examples})
    answers = Bot(bot).classify(texts)
    return {(answer.text, e.name, e.start, e.end) for answer in answers for e in answer.entities}


def print_speeds(examples: list[Example], count: int = 100_000) -> None:
    """On the bots' examples, numbered to make each one distinct."""
    bot = Contents(examples=[replace(e, text=f"{e.text} {n}") for n, e in zip(range(count), cycle(examples))])
    print(f"\n| {count:,} examples as | Seconds to write | Seconds to read |\n|---|---|---|")
    for format in get_args(Format):
        started = time.process_time()
        data = write_bot(bot, format)
        written = time.process_time()
        read_bot(data, "export")
        print(f"| {format} | {written - started:.1f} | {time.process_time() - written:.1f} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--skipped", action="store_true", help="also print what each import skipped")
    arguments = parser.parse_args()
    with (arguments.folder / "expected.tsv").open(encoding="utf-8", newline="") as stream:
        expected = list(csv.DictReader(stream, delimiter="\t"))
    print("| File | Intents | Examples | As expected | Marks found untrained | Others found | Seconds |")
    print("|---|---|---|---|---|---|---|")
    failed = False
    examples: list[Example] = []
    for row in expected:
        started = time.process_time()
        bot = read_bot((arguments.folder / row["file"]).read_bytes(), row["file"])
        seconds = time.process_time() - started
        pairs = {(example.text, example.intent) for example in bot.examples}
        intents = len({intent for _, intent in pairs})
        right = (intents, len(pairs)) == (int(row["intents"]), int(row["distinct_pairs"]))
        failed |= not right
        examples += bot.examples
        found = found_entities(bot)
        marked = {(e.text, m.name, m.start, m.end) for e in bot.examples for m in e.entities}
        print(
            f"| {row['file']} | {intents} | {len(pairs)} | {'yes' if right else 'NO'} "
            f"| {len(found & marked)} of {len(marked)} | {len(found - marked)} | {seconds:.2f} |"
        )
        for skipped in bot.skipped if arguments.skipped else ():
            print(f"    {skipped.place}: {skipped.reason}")
    print_speeds(examples)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
