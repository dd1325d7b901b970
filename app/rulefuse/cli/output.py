"""All that the commands print. Results go to standard output, and remarks to standard error.

Any of it may hold users' text, so none is read as markup or reaches the terminal as an escape.
"""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import typer

SHOWN = 10

# Control characters, line separators, the marks that reorder a line, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: object) -> str:
    """One line, with what a terminal would act on spelt out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: str, colour: str | None = None, err: bool = False) -> None:
    typer.secho(visible(text), fg=colour, err=err)


def note(text: str, colour: str | None = None) -> None:
    say(text, colour, err=True)


def emit(value: object) -> None:
    """One line of JSON."""
    print(json.dumps(value), flush=True)


def listing(
    title: str, lines: Sequence[str], most: int | None = SHOWN, err: bool = False, total: int | None = None
) -> None:
    """`total` counts the lines, where only the first are given."""
    total = total or len(lines)
    if lines:
        say(title, "yellow", err)
        for line in lines[:most]:
            say(f"  {line}", err=err)
        if most and total > most:
            say(f"  and {total - most:,} more, which --json lists", err=err)


def by_kind(title: str, kinds: Mapping[str, Sequence[str]], totals: Mapping[str, int] | None = None) -> None:
    for kind, lines in kinds.items():
        total = (totals or {}).get(kind.replace("entries", "phrases"), len(lines))
        listing(f"{title}, {kind.replace('_', ' ')} ({total:,}):", lines, total=total)


def warnings(reply: Mapping[str, Any]) -> None:
    for warning in reply.get("warnings", ()):
        note(warning, "yellow")


def encoding(name: str, sample: str | None, remedy: str = "give --encoding") -> None:
    if sample is not None:
        note(f"Read as {name}. If this line looks wrong, {remedy}: {sample}", "yellow")


def question(details: Mapping[str, Any]) -> None:
    """A refused table's first rows, and the likeliest choice as flags."""
    for row in (details["columns"], *details["rows"]):
        note("  " + " | ".join(row))
    if choice := details["suggestion"]:
        flags = [f"--{key.replace('_', '-')}={shlex.quote(choice[key])}" for key in choice if key != "header"]
        flags.append("--header" if choice["header"] else "--no-header")
        note(f"If the likeliest is right, add: {' '.join(flags)}")


def skipped(items: Iterable[Mapping[str, str]], err: bool = False) -> None:
    listing("Skipped:", [f"{item['place']}: {item['reason']}" for item in items], None, err)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    grid = Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*(Text("" if cell is None else visible(cell)) for cell in row))
    # In a pipe, a row stays on one line.
    Console(width=None if sys.stdout.isatty() else 100_000).print(grid)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counts(by_plural: Mapping[str, int]) -> str:
    """`{"rules": 1, "lists": 0, "examples": 2}` reads "1 rule, 2 examples"."""
    return ", ".join(count(n, name.removesuffix("s").replace("_", " ")) for name, n in by_plural.items() if n)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def when(moment: str | None) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M") if moment else ""
