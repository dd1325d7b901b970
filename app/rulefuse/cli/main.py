"""The entry point. A command imports what is slow to load only when it runs, so that `--help` is quick."""

import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper

import typer

from rulefuse.cli import (
    check,
    classify,
    keys,
    models,
    promote,
    quality,
    service,
    sync,
    training,
    transfer,
    upkeep,
)
from rulefuse.cli.client import Code, Failure
from rulefuse.cli.output import note, question
from rulefuse.errors import RulefuseError

app = typer.Typer(
    help="Intent classification from word-level rules and a neural model.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for commands in (service, transfer, sync, promote, check, classify, quality, training):
    app.add_typer(commands.app)
for group in (upkeep.intents, upkeep.examples, upkeep.history):
    app.add_typer(group, rich_help_panel=upkeep.PANEL)
app.add_typer(models.app, name="models", rich_help_panel=training.PANEL)
app.add_typer(keys.app, name="keys", rich_help_panel=service.PANEL)


def main(arguments: Sequence[str] | None = None) -> None:
    # NumPy reads this at import. Its products here are small, and its threads would spin on every core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        # A redirected output may have a code page that lacks users' letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="rulefuse")
    except RulefuseError as error:
        note(f"rulefuse: {error.message}")
        for fault in error.details.get("errors") or ():
            if "line" in fault and len(error.details["errors"]) > 1:
                note(f"  line {fault['line']}, column {fault['column']}: {fault['message']}")
        if "suggestion" in error.details:
            question(error.details)
        for line in str(getattr(error.__cause__, "orig", None) or "").splitlines():
            note(line)
        sys.exit(error.code if isinstance(error, Failure) else Code.FAILED)
    except (OSError, UnicodeError) as error:
        note(f"rulefuse: {error}")
        sys.exit(1)
