"""What an import takes of a file, its report, and its part that is not rules or lists."""

from dataclasses import replace
from typing import TypeVar

from sqlalchemy.orm import Session

from rulefuse.data.artifacts import INTENT_MODEL, Files
from rulefuse.data.changes import renames
from rulefuse.data.example import distinct
from rulefuse.data.responses import renamed
from rulefuse.data.settings import OPERATION, ProjectSettings
from rulefuse.data.validation import validated
from rulefuse.entities.merge import captured
from rulefuse.errors import BadBundle, InvalidInput
from rulefuse.formats import folder
from rulefuse.formats.checkout import Checkout
from rulefuse.formats.contents import Contents, Skipped
from rulefuse.formats.difference import difference
from rulefuse.inference.model.intent_model import IntentModel
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.patterns import Problem, RuleError, RuleSet, Source
from rulefuse.server.services.edits import Import, NextRevision
from rulefuse.server.services.examples import conflicts, untrained_intents
from rulefuse.server.services.import_report import (
    LISTED,
    SAMPLES,
    EntityRecall,
    ImportedModel,
    ImportMode,
    ImportReport,
    Sample,
    SettingChange,
)
from rulefuse.server.services.intents import rename_in_models
from rulefuse.server.services.snapshot import open_bundle
from rulefuse.server.store import conversations, examples, files, messages, models, projects, responses
from rulefuse.server.store.tables import JobRow, ProjectRow
from rulefuse.text import tokenize

T = TypeVar("T")


def plan_import(
    bot: Contents,
    mode: ImportMode = "add",
    prune: bool = False,
    *,
    dry_run: bool = False,
    exact: bool = False,
    if_state: int | None = None,
    language: str | None = None,
    checkout: Checkout | None = None,
    fast_forward: bool = False,
) -> tuple[Import, Files]:
    """The edit that brings this bot into a project, and the files to attach to its job."""
    if (prune or mode != "add") and bot.format != "rulefuse":
        verb = "prune" if prune else mode
        raise InvalidInput(f"Only a project's own zip can {verb}; this file's format is {bot.format}.")
    if fast_forward and mode != "sync":
        raise InvalidInput("fast_forward needs mode=sync.")
    settings = validated(ProjectSettings, replace(bot, language=language or bot.language).stated_settings)
    sized = [replace(m, info={**m.info, "size": sum(map(len, m.files.values()))}) for m in bot.models]
    action = Import(
        format=bot.format,
        mode=mode,
        dry_run=dry_run,
        prune=prune or mode == "replace",
        exact=exact or prune or mode == "replace",
        if_state=if_state,
        language=language,
        checkout=checkout,
        fast_forward=fast_forward,
        rules=bot.rules,
        lists=bot.lists,
        # A `Bot` has the default of a setting that its zip leaves out, and so must its equal.
        settings=settings.model_dump(
            exclude_unset=mode != "replace", exclude=set(OPERATION) - bot.settings.keys()
        ),
        examples=bot.examples,
        messages=bot.messages,
        responses=bot.responses,
        conversations=bot.conversations,
        encoding=bot.encoding,
        encoding_sample=bot.encoding_sample,
        unfilled_entities=bot.unfilled_entities,
        skipped=bot.skipped,
        models=[(model.key, model.info) for model in sized],
    )
    return action, {
        f"{i}/{name}": data for i, model in enumerate(sized) for name, data in model.files.items()
    }


def with_usable_models(bot: Contents, runtime: Runtime | None) -> Contents:
    """A model is a program that the server runs, so without a runtime to try it on, none is taken."""
    usable, skipped = [], list(bot.skipped)
    for model in bot.models:
        place = f"model {model.key.name}".strip()
        if runtime is None:
            skipped.append(
                Skipped(place, "Only an admin of the whole server may import a model. Train it here.")
            )
            continue
        try:
            open_bundle(model.key.kind, model.files, runtime)
        except BadBundle as error:
            raise InvalidInput(f"The archive's {place} cannot be loaded. {error.message}") from error
        usable.append(model)
    return replace(bot, models=usable, skipped=skipped)


def with_lessons_stored(bot: Contents, runtime: Runtime) -> Contents:
    """For a project that does not refit: the model takes along what it had learnt at its source."""
    if not validated(ProjectSettings, bot.stated_settings).instant_learning:
        return bot

    def stored(bundle: Files) -> Files:
        model = IntentModel.load(bundle, runtime)
        return model.refitted(bot.examples).stored_in(bundle) if model.unlearnt(bot.examples) else bundle

    return replace(
        bot, models=[replace(m, files=stored(m.files)) if m.key == INTENT_MODEL else m for m in bot.models]
    )


def survey(action: Import, draft: NextRevision, before: Source, old: RuleSet, rules: RuleSet) -> ImportReport:
    """The report so far: on the file itself, and on the step from the `old` rules and lists to `rules`."""
    annotated = {
        (e.text, annotation.name, annotation.start, annotation.end)
        for e in action.examples
        for annotation in e.entities
    }
    found = set()
    for text in {text for text, *_ in annotated}:
        entities = captured(text, rules.scan(tokenize(text, rules.language), text), None)
        found |= {(text, entity.name, entity.start, entity.end) for entity in entities}
    pairs = distinct(action.examples)
    held = projects.settings_of(draft.project).model_dump()
    report = ImportReport(
        **action.model_dump(
            include={"format", "encoding", "encoding_sample", "mode", "dry_run", "unfilled_entities"}
        ),
        language=draft.language,
        revision=draft.project.revision,
        intents=len({example.intent for example in pairs} - {None}),
        examples=len(pairs),
        out_of_scope=sum(example.intent is None for example in pairs),
        duplicates=len(action.examples) - len(pairs),
        lists=len(action.lists),
        messages=len(action.messages),
        responses=len(action.responses),
        conversations=len(action.conversations),
        samples=[Sample(text=example.text, intent=example.intent) for example in _spread(pairs)],
        message_samples=_spread(action.messages),
        entities=EntityRecall(annotated=len(annotated), found=len(found & annotated)),
        skipped=action.skipped,
        settings=[
            SettingChange(name=name, project=held[name], file=value, applied=name in draft.settings)
            for name, value in action.settings.items()
            if value != held[name]
        ],
        warnings=draft.warnings,
    )
    project = Contents(
        rules=before.text, lists={name: list(words.entries) for name, words in old.lists.items()}
    )
    new, lacking = difference(Contents(rules=action.rules, lists=action.lists), project)
    if not action.mirrors:  # A definition that the file has too is replaced, and not kept.
        theirs = Source(action.rules).definitions()
        kept = [line for line in lacking.pop("definitions", ()) if line[1:].partition(" =")[0] not in theirs]
        lacking |= {"definitions": kept} if kept else {}
    report.note(("rules", "definitions", "lists", "list_entries"), new, lacking, deleted=action.mirrors)
    return report


def _spread(items: list[T]) -> list[T]:
    return items[:: len(items) // SAMPLES or 1][:SAMPLES]


def relocate(error: RuleError, action: Import, merged: Source) -> RuleError:
    """The same problems, at their places in the uploaded rule file rather than in the merged one."""
    upload = Source(action.rules)
    theirs, ours = (source.outline.definitions + source.outline.rules for source in (upload, merged))
    by_identity = {line.identity: line for line in theirs}
    by_number = {line.number: line for line in ours}

    def moved(problem: Problem) -> Problem:
        line = by_number.get(problem.line)
        if line is None or (own := by_identity.get(line.identity)) is None:
            return replace(problem, message=f"In the project's own rules: {problem.message}")
        return Problem(own.number, problem.column - line.column + own.column, problem.message)

    return RuleError(map(moved, error.problems)) if merged.text != upload.text else error


def land(
    session: Session, project: ProjectRow, job: JobRow, action: Import, report: ImportReport, blank: bool
) -> None:
    """Stores the examples, messages and models, and completes the report. A `blank` project held no data."""
    _land_examples(session, project, action, report)
    _land_responses(session, project, action, report)
    report.added["messages"] = messages.upload(session, project, action.messages)
    if report.added["messages"]:
        projects.mark_edited(project)
    alone = action.mode == "replace"
    sides = conversations.add(session, project, action.conversations, action.exact, alone)
    if any(sides):
        new, lacking = ({"conversations": names} if names else {} for names in sides)
        report.note(("conversations",), new, lacking, deleted=alone)
    _land_models(session, project, job, action, report, blank)
    report.conflicts = conflicts(session, project, (example.text for example in action.examples))
    report.untrained_intents = untrained_intents(session, project)
    if not action.dry_run:
        report.revision = project.revision


def _land_examples(session: Session, project: ProjectRow, action: Import, report: ImportReport) -> None:
    given = {(example.text, example.intent): example for example in distinct(action.examples)}
    stored = examples.by_id(session, project)
    if action.mirrors and (names := renames(((e.text, e.intent) for e in stored.values()), given)):
        moved = {i: replace(e, intent=names[e.intent]) for i, e in stored.items() if e.intent in names}
        examples.rewrite(session, project, moved)
        rename_in_models(session, project, names)
        conversations.rename(session, project, names)
        report.renamed, stored = names, examples.by_id(session, project)
    texts = {text for text, _ in given} if action.exact else ()
    lacking = {i: held for i, held in stored.items() if (held.text, held.intent) not in given}
    doomed = {i for i, held in lacking.items() if action.prune or held.text in texts}
    report.relabelled = 0 if action.prune else len(doomed)
    listed = [held for i, held in stored.items() if action.prune or i not in doomed]
    sides = Contents(examples=list(given.values())), Contents(examples=listed)
    report.note(("examples",), *difference(*sides), deleted=action.prune)
    for held in stored.values():
        if repeat := given.get((held.text, held.intent)):
            report.changed_examples += held != (repeat if action.exact else held.updated(repeat))
    examples.remove(session, project, list(doomed))
    examples.add(session, project, given.values(), exact=action.exact)


def _land_responses(session: Session, project: ProjectRow, action: Import, report: ImportReport) -> None:
    """The file's replace the project's, so that a corrected sheet can be imported again."""
    held = responses.everything(session, project)
    if action.spares(folder.RESPONSES):
        responses.store(session, project, renamed(held, report.renamed))
        return
    responses.store(session, project, action.responses if action.mirrors else held | action.responses)
    if not action.mirrors:
        replaced = [intent for intent, text in held.items() if action.responses.get(intent, text) != text]
        report.warnings += [
            f"The file's response for {intent} replaces the project's: {held[intent]}"
            for intent in replaced[:LISTED]
        ]
        held = {intent: held[intent] for intent in sorted(held.keys() - replaced)}
    sides = Contents(responses=action.responses), Contents(responses=held)
    report.note(("responses",), *difference(*sides), deleted=action.mirrors)


def _land_models(
    session: Session, project: ProjectRow, job: JobRow, action: Import, report: ImportReport, blank: bool
) -> None:
    attached, live = files.listing(session, job), models.live(session, project)
    report.added["models"] = 0
    for place, (key, info) in enumerate(action.models):
        prefix = f"{place}/"
        digests = {n.removeprefix(prefix): digest for n, digest in attached.items() if n.startswith(prefix)}
        model = next(
            (m for m in models.versions(session, project, key) if files.listing(session, m) == digests), None
        )
        # A sequence model of a new name replaces nothing.
        welcome = action.mirrors or blank or (key.kind == "sequence" and key not in live)
        goes_live = action.mode == "replace" or (model is None and welcome)
        if model is None:
            report.added["models"] += 1
            model = models.add(
                session,
                project,
                key,
                digests,
                job_order=job.order,
                revision=-1,
                data_version=-1,
                size=info["size"],
                info={
                    name: value for name, value in info.items() if name not in ("size", "stale", "encoder")
                },
                held_back="It was imported into a project that held data. Activate it by hand to use it.",
            )
        if goes_live:
            models.choose(session, project, model)
            # A model that was up to date at its source is so here only if the project holds nothing else.
            if not info.get("stale") and (action.prune or blank):
                model.revision, model.data_version = project.revision, project.data_version
                if key == INTENT_MODEL:  # Else `auto_train` would soon replace the model that was released.
                    project.train_asked_at = project.edited_at
        was_live = live[key].number if key in live else None
        report.models.append(
            ImportedModel(**key._asdict(), model=model.number, live=model.active, was_live=was_live)
        )
    if action.mode == "replace":
        report.warnings += [
            f"The zip brings no {f'sequence model {key.name}' if key.name else 'intent model'}, "
            f"so the project's version {model.number} stays live."
            for key, model in live.items()
            if key not in dict(action.models)
        ]
