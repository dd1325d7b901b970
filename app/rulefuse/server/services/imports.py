"""What an import takes of a file, its report, and its part that is not rules or lists."""

from dataclasses import asdict, replace
from typing import Any

from sqlalchemy.orm import Session

from rulefuse.data.artifacts import Files
from rulefuse.data.settings import ProjectSettings
from rulefuse.data.validation import validated
from rulefuse.entities.merge import captured
from rulefuse.errors import BadBundle, InvalidInput
from rulefuse.formats.contents import Contents, Skipped
from rulefuse.inference.runtime import Runtime
from rulefuse.patterns import Problem, RuleError, RuleSet, Source
from rulefuse.server.services.edits import Import
from rulefuse.server.services.snapshot import open_bundle
from rulefuse.server.store import examples, files, messages, models, projects
from rulefuse.server.store.tables import JobRow, ProjectRow
from rulefuse.text import tokenize


def plan_import(bot: Contents, adopt_language: bool = True, prune: bool = False) -> tuple[Import, Files]:
    """The edit that adds this bot to a project, and the files to attach to its job."""
    if prune and bot.format != "rulefuse":
        raise InvalidInput(f"Only a project's own zip can prune; this file's format is {bot.format}.")
    sized = [replace(m, info={**m.info, "size": sum(map(len, m.files.values()))}) for m in bot.models]
    action = Import(
        format=bot.format,
        prune=prune,
        rules=bot.rules,
        lists=bot.lists,
        settings=_settings(bot, adopt_language),
        examples=bot.examples,
        messages=bot.messages,
        encoding=bot.encoding,
        encoding_sample=bot.encoding_sample,
        unfilled_entities=bot.unfilled_entities,
        skipped=bot.skipped,
        models=[(model.key, model.info) for model in sized],
    )
    return action, {
        f"{i}/{name}": data for i, model in enumerate(sized) for name, data in model.files.items()
    }


def _settings(bot: Contents, adopt_language: bool) -> dict[str, Any]:
    """Another tool's file sets the language only of a project that is blank and has not chosen one."""
    settings = dict(bot.settings)
    if bot.language and (adopt_language or bot.format == "rulefuse"):
        settings["language"] = bot.language
    return validated(ProjectSettings, settings).model_dump(exclude_unset=True)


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


def survey(action: Import, rules: RuleSet) -> dict[str, Any]:
    """What the report says of the file itself. `rules` are the project's, with the file's among them."""
    marked = {(e.text, mark.name, mark.start, mark.end) for e in action.examples for mark in e.entities}
    found = set()
    for text in {text for text, *_ in marked}:
        entities = captured(text, rules.scan(tokenize(text, rules.language)), None)
        found |= {(text, entity.name, entity.start, entity.end) for entity in entities}
    pairs = {(example.text, example.intent) for example in action.examples}
    return {
        "format": action.format,
        "intents": len({intent for _, intent in pairs} - {None}),
        "examples": len(pairs),
        "out_of_scope": sum(intent is None for _, intent in pairs),
        "duplicates": len(action.examples) - len(pairs),
        "lists": len(action.lists),
        "entities": {"annotated": len(marked), "found": len(found & marked)},
        **action.model_dump(include={"encoding", "encoding_sample", "unfilled_entities"}),
        "skipped": [asdict(skipped) for skipped in action.skipped],
    }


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


def land(session: Session, project: ProjectRow, job: JobRow, action: Import, result: dict[str, Any]) -> None:
    """Adds its counts to `result`."""
    others = examples.outside(session, project, action.examples)
    result["removed" if action.prune else "not_in_file"]["examples"] = len(others)
    if action.prune:
        examples.remove(session, project, others)
    result["added"] |= {
        "examples": examples.add(session, project, action.examples, exact=action.prune),
        "messages": messages.upload(session, project, action.messages),
        "models": _land_models(session, project, job, action),
    }
    conflicts = examples.conflicts(session, project, (example.text for example in action.examples))
    result["conflicts"] = [{"text": text, "intents": intents} for text, intents in conflicts.items()]
    result["language"] = projects.settings_of(project).language


def _land_models(session: Session, project: ProjectRow, job: JobRow, action: Import) -> int:
    attached = files.listing(session, job)
    added = 0
    for place, (key, info) in enumerate(action.models):
        prefix = f"{place}/"
        digests = {n.removeprefix(prefix): digest for n, digest in attached.items() if n.startswith(prefix)}
        if any(files.listing(session, model) == digests for model in models.versions(session, project, key)):
            continue
        # A model that was up to date where it came from is so here only if the project holds nothing else.
        current = not info.get("stale") and (action.prune or max(project.revision, project.data_version) <= 1)
        model = models.add(
            session,
            project,
            key,
            digests,
            job_order=job.order,
            revision=project.revision if current else -1,
            data_version=project.data_version if current else -1,
            size=info["size"],
            info={name: value for name, value in info.items() if name not in ("size", "stale", "encoder")},
        )
        models.activate(session, project, model)
        added += 1
    return added
