"""An import's report, and its part that is not rules or lists, which lands in the same transaction."""

from dataclasses import asdict, replace
from typing import Any

from sqlalchemy.orm import Session

from rulefuse.data.artifacts import Files
from rulefuse.formats.contents import Annotation, Contents
from rulefuse.patterns import Problem, RuleError, RuleSet, Source
from rulefuse.server.services.edits import Import
from rulefuse.server.store import examples, files, messages, models, projects
from rulefuse.server.store.tables import JobRow, ProjectRow
from rulefuse.text import tokenize


def plan_import(bot: Contents, settings: dict[str, Any], prune: bool) -> tuple[Import, Files]:
    """The edit that adds this bot to a project, and the files to attach to its job."""
    sized = [replace(m, info={**m.info, "size": sum(map(len, m.files.values()))}) for m in bot.models]
    action = Import(
        format=bot.format,
        prune=prune,
        rules=bot.rules,
        lists=bot.lists,
        settings=settings,
        examples=bot.examples,
        messages=bot.messages,
        annotations=bot.annotations,
        skipped=bot.skipped,
        models=[(model.name, model.info) for model in sized],
    )
    return action, {
        f"{i}/{name}": data for i, model in enumerate(sized) for name, data in model.files.items()
    }


def survey(action: Import, rules: RuleSet) -> dict[str, Any]:
    """What the report says of the file itself. `rules` are the project's, with the file's among them."""
    found = set()
    for text in {annotation.text for annotation in action.annotations}:
        entities = rules.entities(text, rules.scan(tokenize(text, rules.language)), None)
        found |= {Annotation(text, entity.name, entity.start, entity.end) for entity in entities}
    pairs = {(example.text, example.intent) for example in action.examples}
    return {
        "format": action.format,
        "intents": len({intent for _, intent in pairs} - {None}),
        "examples": len(pairs),
        "out_of_scope": sum(intent is None for _, intent in pairs),
        "duplicates": len(action.examples) - len(pairs),
        "lists": len(action.lists),
        "entities": {
            "annotated": len(action.annotations),
            "found": len(found.intersection(action.annotations)),
        },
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
    for place, (name, info) in enumerate(action.models):
        prefix = f"{place}/"
        digests = {n.removeprefix(prefix): digest for n, digest in attached.items() if n.startswith(prefix)}
        if any(files.listing(session, model) == digests for model in models.versions(session, project, name)):
            continue
        # A model that was up to date where it came from is so here only if the project holds nothing else.
        current = not info.get("stale") and (action.prune or max(project.revision, project.data_version) <= 1)
        model = models.add(
            session,
            project,
            name,
            digests,
            job_order=job.order,
            revision=project.revision if current else -1,
            data_version=project.data_version if current else -1,
            size=info["size"],
            info={key: value for key, value in info.items() if key not in ("size", "stale", "encoder")},
        )
        models.activate(session, project, model)
        added += 1
    return added
