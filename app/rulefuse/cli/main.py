"""The entry point."""

import sys

import typer

from rulefuse.cli import service
from rulefuse.errors import RulefuseError

app = typer.Typer(
    help="Intent classification from word-level rules and a neural model.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.add_typer(service.app)


def main() -> None:
    try:
        app()
    except RulefuseError as error:
        cause = getattr(error.__cause__, "orig", None)
        sys.exit(f"rulefuse: {error.message}" + (f"\n{cause}" if cause else ""))
