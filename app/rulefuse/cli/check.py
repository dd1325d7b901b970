"""`check`: compiles and analyses rules without a server, and reports as a compiler does."""

import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rulefuse.cli import output
from rulefuse.cli.client import Code, Failure
from rulefuse.cli.options import BOT_PANEL, Json
from rulefuse.formats.disk import read_folder

if TYPE_CHECKING:
    from rulefuse.formats.contents import Contents
    from rulefuse.patterns import Rule, RuleSet

app = typer.Typer()

ANALYSIS_SECONDS = 60
_CONTEXT_CHARS = 70
_NOT_RULES = (".yml", ".yaml", ".json", ".jsonl", ".csv", ".tsv", ".xlsx", ".zip")


@dataclass(frozen=True)
class Diagnostic:
    line: int
    column: int
    kind: Literal["error", "overlap", "redundant", "vetoed", "unknown"]
    message: str


@app.command(rich_help_panel=BOT_PANEL)
def check(
    path: Annotated[Path, typer.Argument(exists=True, help="A rule file or a bot folder.")] = Path(),
    language: Annotated[str | None, typer.Option(help="By default the bot folder's, else `en`.")] = None,
    samples: Annotated[int, typer.Option(min=0, max=100, help="Show this many sentences for each rule.")] = 0,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    as_json: Json = False,
) -> None:
    """Find errors in rules, and rules that overlap, add nothing or are vetoed. Needs no server."""
    from rulefuse.patterns import Source, analysis

    file, bot = _load(path)
    rules, errors = compile_bot(replace(bot, language=language or bot.language))
    warnings, complete = _warnings(rules, bot.rules) if rules is not None else ([], True)
    if rules is not None and path.is_dir():  # A rule file alone does not know the examples' intents.
        unknown = analysis.unknown_intents(Source(bot.rules), {e.intent for e in bot.examples if e.intent})
        warnings += [Diagnostic(p.line, p.column, "unknown", p.message) for p in unknown]
    sampled = (
        [(rule, analysis.samples(rules, index, samples)) for index, rule in enumerate(rules.rules)]
        if rules is not None and samples
        else []
    )
    skipped = [asdict(item) for item in bot.skipped]
    if as_json:
        output.emit(
            {
                "file": str(file),
                "rules": len(rules.rules) if rules is not None else None,
                "errors": [asdict(error) for error in errors],
                "warnings": [asdict(warning) for warning in warnings],
                "complete": complete,
                "skipped": skipped,
                "samples": [{"line": rule.line, "sentences": sentences} for rule, sentences in sampled],
            }
        )
    else:
        for rule, sentences in sampled:
            output.listing(f"{file}:{rule.line}: {rule.pattern}", sentences, None)
        show_diagnostics(file, bot.rules, errors + warnings)
        output.skipped(skipped)
        if not complete:
            output.say("The analysis stopped at its limit: there may be more warnings.", "yellow")
        found = {"errors": len(errors), "warnings": len(warnings) + len(skipped)}
        checked = f"{output.count(len(rules.rules), 'rule')}, " if rules is not None else ""
        output.say(f"{file}: {checked}{output.counts(found) if any(found.values()) else 'no problems'}")
    if errors or (strict and (warnings or skipped)):
        raise typer.Exit(Code.FAILED)


def compile_bot(bot: "Contents") -> tuple["RuleSet | None", list[Diagnostic]]:
    from rulefuse.patterns import RuleError

    try:
        return bot.compile(), []
    except RuleError as error:
        return None, [Diagnostic(p.line, p.column, "error", p.message) for p in error.problems]


def show_diagnostics(file: Path, text: str, diagnostics: list[Diagnostic], err: bool = False) -> None:
    from rich.cells import cell_len

    lines = re.split(r"\r\n|\r|\n", text.replace("\t", " "))
    for found in diagnostics:
        severity, colour = ("error", "red") if found.kind == "error" else ("warning", "yellow")
        output.say(f"{file}:{found.line}:{found.column}: {severity}: {found.message}", colour, err)
        line, at = lines[found.line - 1], found.column - 1
        before = "..." * (at > _CONTEXT_CHARS) + line[max(at - _CONTEXT_CHARS, 0) : at]
        after = line[at : at + _CONTEXT_CHARS] + "..." * (len(line) > at + _CONTEXT_CHARS)
        output.say(f"{found.line:5} | {before}{after}", err=err)
        output.say(f"      | {' ' * cell_len(output.visible(before))}^", err=err)


def _load(path: Path) -> tuple[Path, "Contents"]:
    """A rule file in a bot folder is checked with that folder's lists and language."""
    from rulefuse.formats import folder
    from rulefuse.formats.contents import Contents
    from rulefuse.formats.decode import decode

    if path.is_dir():
        return path / folder.RULES, folder.from_files(read_folder(path))
    if path.suffix.lower() in _NOT_RULES:
        raise Failure(
            f"{path} is no rule file. `rulefuse import` reports the faults of other files.", Code.USAGE
        )
    bot = Contents()
    if (path.parent / folder.MANIFEST).is_file():
        files = read_folder(path.parent)
        bot = folder.from_files({n: files[n] for n in files if n not in (folder.RULES, folder.EXAMPLES)})
    return path, replace(bot, rules=decode(path.read_bytes()))


def _warnings(rules: "RuleSet", text: str) -> tuple[list[Diagnostic], bool]:
    from rulefuse.patterns import Source
    from rulefuse.patterns.analysis import analyse

    columns = {line.number: line.column for line in Source(text).outline.rules}

    def at(rule: "Rule", kind: Literal["overlap", "redundant", "vetoed"], message: str) -> Diagnostic:
        return Diagnostic(rule.line, columns[rule.line], kind, message)

    found = analyse(rules, ANALYSIS_SECONDS)
    warnings = [
        at(b, "overlap", f'This rule of {b.intent} and line {a.line} of {a.intent} both match "{o.example}".')
        for o in found.overlaps
        for a, b in [o.rules]
    ]
    warnings += [
        at(c.rule, "redundant", f"This rule adds nothing: line {c.by.line} matches all that it does.")
        for c in found.redundant
    ]
    warnings += [
        at(
            c.rule,
            "vetoed",
            f"This rule never counts: the veto on line {c.by.line} matches all that it does.",
        )
        for c in found.vetoed
    ]
    return sorted(warnings, key=lambda warning: warning.line), found.complete
