"""`train` and `evaluate`."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from rulefuse.cli import output
from rulefuse.cli.client import Client, Code, Failure
from rulefuse.cli.jobs import follow, progress_bar
from rulefuse.cli.options import (
    DEFAULT_URL,
    BotPath,
    Encoding,
    Header,
    IntentColumn,
    Json,
    Key,
    Project,
    TextColumn,
    Url,
    load_bot,
)
from rulefuse.cli.scores import show_evaluation
from rulefuse.data.artifacts import no_progress
from rulefuse.data.conversation import in_turns
from rulefuse.formats.disk import check_zip_target, read_source

app = typer.Typer()
PANEL = "Train and try it"


@app.command(rich_help_panel=PANEL)
def train(
    recipe: Annotated[
        str, typer.Option(help="`default` is the most accurate; `fast` is the quickest.")
    ] = "default",
    seed: Annotated[int, typer.Option(min=0, help="The same seed and data give the same model.")] = 0,
    encoder: Annotated[
        str | None, typer.Option(help="A Hugging Face id, or a folder on the trainer.")
    ] = None,
    activate: Annotated[bool, typer.Option(help="Put it live, or keep it aside to compare first.")] = True,
    wait: Annotated[bool, typer.Option(help="Follow the job, or only start it.")] = True,
    target: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="With --bot: the zip to write.")
    ] = None,
    bot: BotPath = None,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Train a model and put it live. Ctrl-C cancels the training."""
    if (bot is None) != (target is None):
        raise Failure("--bot and --output go together: the trained bot is written as a zip.", Code.USAGE)
    if bot and target:
        _train_here(bot, target, as_json, recipe=recipe, seed=seed, encoder=encoder)
        return
    client = Client(url, key, project)
    job = client.call(
        "POST",
        f"{client.path}/train",
        json={"recipe": recipe, "seed": seed, "encoder": encoder, "activate": activate},
    )
    result = follow(client, job) if wait else job
    if as_json:
        output.emit(result)
    elif not wait:
        output.say(f"Started job {job['id']}.")
    elif result["activated"]:
        output.say(f"Model {result['model']} of {client.project} is live.{_tested(result)}", "green")
    elif not activate:
        output.say(f"Model {result['model']} of {client.project} is kept aside.{_tested(result)}", "green")
    if wait and not as_json:
        _show_prior(result["report"])
    if wait and activate and not result["activated"]:
        raise Failure(f"Model {result['model']} was held back. {result['reason']}")


@app.command(rich_help_panel=PANEL)
def evaluate(
    file: Annotated[
        Path | None,
        typer.Argument(exists=True, help="Examples in any format. By default the project's test examples."),
    ] = None,
    min_accuracy: Annotated[
        float | None, typer.Option(min=0, max=1, help="The pass mark, such as 0.9: fail below it.")
    ] = None,
    min_entity_f1: Annotated[
        float | None, typer.Option(min=0, max=1, help="The same for the F1 of the annotated entities.")
    ] = None,
    model: Annotated[int | None, typer.Option(min=1, help="By default the live model.")] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate, which needs no tests: 5 is usual.")
    ] = None,
    recipe: Annotated[str | None, typer.Option(help="With --folds. By default that of the model.")] = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="Try this one. The project keeps its own.")
    ] = None,
    curve: Annotated[
        bool, typer.Option("--curve", help="Show what each threshold answers and refuses.")
    ] = False,
    text_column: TextColumn = None,
    intent_column: IntentColumn = None,
    header: Header = None,
    encoding: Encoding = None,
    bot: BotPath = None,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Score the project's answers on labelled examples, which are not stored."""
    if bot and model:
        raise Failure("A bot's file holds one model, so --model does not go with --bot.", Code.USAGE)
    if (folds and file) or (recipe and not folds):
        raise Failure(
            "--folds uses the bot's own examples and no file, and --recipe goes with it.", Code.USAGE
        )
    source = load_bot(bot) if bot else Client(url, key, project)
    examples = None
    if file:
        from rulefuse.formats.read import read_bot

        language = (
            source.call("GET", source.path)["language"]
            if isinstance(source, Client)
            else source.settings.language
        )
        read = read_bot(
            *read_source(file),
            text_column=text_column,
            intent_column=intent_column,
            header=header,
            encoding=encoding,
            language=language,
        )
        output.encoding(read.encoding, read.encoding_sample)
        output.skipped(map(asdict, read.skipped), err=True)
        if not (examples := in_turns(read.examples, read.conversations)):
            raise Failure(f"{file} holds no labelled examples.")
    if isinstance(source, Client):
        body: dict[str, Any] = {
            "model": model,
            "examples": [example.to_json() for example in examples or ()] or None,
        }
        body |= {"folds": folds, "recipe": recipe, "threshold": threshold}
        report = follow(source, source.call("POST", f"{source.path}/evaluate", json=body))
    else:
        source = source if threshold is None else source.configure(threshold=threshold)
        with progress_bar() if folds else nullcontext(no_progress) as progress:
            found = (
                source.cross_validate(folds, recipe, progress=progress)
                if folds
                else source.evaluate(examples)
            )
        report = asdict(found)
    shortfalls = _shortfalls(report, min_accuracy, min_entity_f1)
    if as_json:
        output.emit({**report, "passed": not shortfalls})
    else:
        show_evaluation(report, curve)
    if shortfalls:
        raise Failure(" ".join(shortfalls))


def _shortfalls(report: dict[str, Any], min_accuracy: float | None, min_entity_f1: float | None) -> list[str]:
    found = []
    if min_accuracy is not None and report["accuracy"] < min_accuracy:
        found.append(f"The accuracy, {report['accuracy']:.4f}, is below the pass mark of {min_accuracy}.")
    if min_entity_f1 is not None:
        if not (entities := report["entities"]):
            found.append("No example annotates an entity, so there is no F1 to hold against --min-entity-f1.")
        elif entities["f1"] < min_entity_f1:
            found.append(
                f"The entities' F1, {entities['f1']:.4f}, is below the pass mark of {min_entity_f1}."
            )
    return found


def _train_here(path: Path, target: Path, as_json: bool, **options: Any) -> None:
    check_zip_target(target)  # Before the training, and not after it.
    with progress_bar() as progress:
        bot = load_bot(path).train(progress=progress, **options)
    bot.save(target)
    info = bot.model.info if bot.model else {}
    if as_json:
        output.emit({"output": str(target), **info})
    else:
        output.say(f"Wrote {target}.{_tested(info)}", "green")
        _show_prior(info["report"])


def _show_prior(report: dict[str, Any]) -> None:
    if prior := report.get("prior"):
        learnt = f"It has learnt what comes next from {output.count(prior['conversations'], 'conversation')}."
        output.say(
            learnt if prior["used"] else f"It has not learnt from the conversations. {prior['reason']}"
        )


def _tested(result: dict[str, Any]) -> str:
    accuracy = result.get("test_accuracy")
    return "" if accuracy is None else f" It gets {output.percent(accuracy)} of the test examples right."
