"""The part of an import that is not rules or lists. It lands in the same transaction as they do."""

from dataclasses import replace
from typing import Any

from sqlalchemy.orm import Session

from rulefuse.artifacts import Files
from rulefuse.formats.bot import Bot
from rulefuse.jobs.edits import Import
from rulefuse.store import examples, files, messages, models
from rulefuse.store.tables import JobRow, ProjectRow


def plan_import(bot: Bot, settings: dict[str, Any], prune: bool) -> tuple[Import, Files]:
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
        models=[(model.name, model.info) for model in sized],
    )
    return action, {
        f"{i}/{name}": data for i, model in enumerate(sized) for name, data in model.files.items()
    }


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
