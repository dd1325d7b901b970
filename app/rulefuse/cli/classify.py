"""`classify`: messages from the arguments, a pipe or a prompt."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from typing import Annotated, Any, cast

import orjson
import typer

from rulefuse import limits
from rulefuse.cli import output
from rulefuse.cli.client import Client, Failure
from rulefuse.cli.options import DEFAULT_URL, BotPath, Json, Key, Project, Url, load_bot
from rulefuse.cli.training import PANEL

app = typer.Typer()

_READ_BYTES = 2**16


@app.command(rich_help_panel=PANEL)
def classify(
    texts: Annotated[
        list[str] | None,
        typer.Argument(help="One message each. Without any, one a line from standard input."),
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Also show why. Needs an author's key.")] = False,
    expect: Annotated[
        list[str] | None,
        typer.Option(metavar="ENTITY", help="An entity that the bot has just asked for. Repeat for several."),
    ] = None,
    now: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="An ISO time with offset, which `tomorrow` counts from."),
    ] = None,
    multiple: Annotated[
        bool, typer.Option("--multiple", help="Also show each request of a message.")
    ] = False,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="The least confidence of an answer. By default the project's."),
    ] = None,
    keep: Annotated[bool, typer.Option(help="Whether a project that keeps messages may keep these.")] = True,
    user: Annotated[str | None, typer.Option(metavar="ID", help="The sender, kept with them.")] = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Their conversation.")] = None,
    history: Annotated[
        list[str] | None,
        typer.Option(metavar="INTENT", help="An earlier turn's intent, or `null`. Repeat, oldest first."),
    ] = None,
    chat: Annotated[bool, typer.Option("--chat", help="The messages are one conversation's turns.")] = False,
    bot: BotPath = None,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Say what messages mean. Prints intent, confidence, source, text and any response, or JSON Lines."""
    from rulefuse.conversation import Conversation

    source = load_bot(bot) if bot else Client(url, key, project)
    show = output.emit if as_json else _describe if explain or multiple or sys.stdout.isatty() else _tabulate
    options = {"explain": explain, "expect": expect, "now": now, "multiple": multiple, "threshold": threshold}
    options |= {"keep": keep, "user": user, "conversation": conversation}
    earlier = [None if intent == "null" else intent for intent in history] if history else None
    turn = Conversation(source, earlier or (), **options).classify

    def answer(messages: list[str]) -> None:
        one_by_one = chat and messages
        for found in (
            map(turn, messages) if one_by_one else source.classify(messages, history=earlier, **options)
        ):
            show(orjson.loads(orjson.dumps(found.to_json())))

    if not texts and sys.stdin.isatty():
        answer([])  # A wrong key or project shows before the user has typed anything.
        for text in _prompted():
            answer([text])
        return
    done = 0
    for arrived in [texts] if texts else _piped():
        good = next((i for i, text in enumerate(arrived) if _fault(text)), len(arrived))
        if good:
            answer(arrived[:good])
        done += good
        if good < len(arrived):
            raise Failure(f"{'Argument' if texts else 'Line'} {done + 1:,} {_fault(arrived[good])}.")


def _fault(text: str) -> str | None:
    if len(text) > limits.MESSAGE_CHARS:
        return f"is longer than a message may be ({limits.MESSAGE_CHARS:,} characters)"
    try:
        text.encode()
    except UnicodeEncodeError:
        return "is not UTF-8 text"
    return None


def _piped() -> Iterator[list[str]]:
    """The lines that have arrived: a file goes in large batches, and a live stream is answered at once."""
    rest = b""
    while chunk := cast(BufferedReader, sys.stdin.buffer).read1(_READ_BYTES):
        *lines, rest = (rest + chunk).split(b"\n")
        yield [_text(line) for line in lines]
        if len(rest) > _READ_BYTES:  # Too long for a message already, so the rest of it is not awaited.
            break
    if rest:
        yield [_text(rest)]


def _text(line: bytes) -> str:
    return line.removesuffix(b"\r").decode("utf-8-sig", "surrogateescape")


def _prompted() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` its editing keys and history)
    output.note("Type a message. Ctrl-D ends.")
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            text = input("> " if sys.stdout.isatty() else "")
            if fault := _fault(text):
                output.note(f"That {fault}.")
            elif text.strip():
                yield text
    output.note("")


def _tabulate(result: Any) -> None:
    cells = result["intent"] or "", f"{result['confidence']:.3f}", result["source"], result["text"]
    response = [result["response"]] if "response" in result else []
    print(*map(output.visible, (*cells, *response)), sep="\t", flush=True)


def _describe(result: Any) -> None:
    text = result["text"]
    if result["intent"] is None:
        output.say(f"no intent ({result['reason'].replace('_', ' ')}): {text}", "yellow")
    else:
        output.say(f"{result['intent']} ({result['confidence']:.2f}, by {result['source']}): {text}", "green")
    others = [ranked for ranked in result["ranking"] if ranked["intent"] != result["intent"]]
    details = {
        "response": [result["response"]] if "response" in result else [],
        "entities": [f"{entity['name']} = {entity['value']}" for entity in result["entities"]],
        "parts": [f'{p["intent"]} "{text[p["start"] : p["end"]]}"' for p in result.get("parts", ())],
        "guesses": _ranked([ranked for ranked in others[:3] if ranked["confidence"] >= 0.01]),
    }
    if why := result.get("explanation"):
        weighty = sorted(why["words"], key=lambda word: -word["weight"])[:5]
        details |= {
            "rules": [
                f'{m["rule"]} ({m["mode"]}, {m["intent"]}) on "{text[m["start"] : m["end"]]}"'
                for m in result["matches"]
            ],
            "steps": [step["name"] for step in why["steps"]],
            "model": _ranked(why["model_ranking"]),
            "words": [f"{word['word']} {word['weight']:.2f}" for word in weighty],
            "nearly": [
                f"{near['pattern']} ({near['intent']}) wanted {' or '.join(near['expected'])}"
                for near in why["near_misses"]
            ],
        }
    for label, items in details.items():
        if items:
            output.say(f"  {label:9}{'; '.join(items)}")


def _ranked(ranking: list[dict[str, Any]]) -> list[str]:
    return [f"{ranked['intent']} {ranked['confidence']:.2f}" for ranked in ranking]
