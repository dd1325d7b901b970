"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rulefuse.cli import output

if TYPE_CHECKING:
    from rulefuse.bot import Bot

DEFAULT_URL = "http://127.0.0.1:8000"
BOT_PANEL = "Move and check a bot"
_PANEL = "Server"

Url = Annotated[
    str, typer.Option("--url", envvar="RULEFUSE_URL", help="The server's address.", rich_help_panel=_PANEL)
]
Key = Annotated[
    str | None,
    typer.Option(
        "--key",
        envvar="RULEFUSE_KEY",
        help="An API key. For a server on this machine, by default its admin key.",
        rich_help_panel=_PANEL,
    ),
]
Project = Annotated[
    str | None,
    typer.Option(
        "--project",
        "-p",
        envvar="RULEFUSE_PROJECT",
        help="By default the key's project, else `default`.",
        rich_help_panel=_PANEL,
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
BotPath = Annotated[
    Path | None,
    typer.Option("--bot", exists=True, help="A bot's folder, zip or file, to use here and with no server."),
]
TextColumn = Annotated[str | None, typer.Option(help="In a table: its header, or its number from 1.")]
IntentColumn = Annotated[
    str | None, typer.Option(help="The same; `*` if each column is an intent, `-` for texts alone.")
]
Header = Annotated[bool | None, typer.Option(help="In a table: whether the first row holds names.")]
Encoding = Annotated[str | None, typer.Option(help="The file's encoding, such as `cp1252` or `mac_roman`.")]


def list_by_default(group: typer.Typer, command: Callable[[str | None, str, str | None, bool], None]) -> None:
    """Lets `rulefuse models` mean `rulefuse models list`."""

    @group.callback(invoke_without_command=True)
    def bare(
        context: typer.Context,
        project: Project = None,
        url: Url = DEFAULT_URL,
        key: Key = None,
        as_json: Json = False,
    ) -> None:
        if context.invoked_subcommand is None:
            command(project, url, key, as_json)
        # Ignored, the option of `models -p shop activate 2` would let it act on another project.
        elif any(
            (s := context.get_parameter_source(name)) and s.name == "COMMANDLINE" for name in context.params
        ):
            context.fail(f"Put the options after `{context.invoked_subcommand}`.")


def load_bot(path: Path) -> "Bot":
    from rulefuse.bot import Bot

    bot = Bot.load(path)
    output.encoding(bot.contents.encoding, bot.contents.encoding_sample, "save it as UTF-8")
    output.skipped(map(asdict, bot.skipped), err=True)
    return bot
