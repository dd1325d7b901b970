"""What an edit stores besides its revision: settings, an import's data, a rename's examples and models."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from rulefuse.errors import StaleRevision
from rulefuse.server.services import imports, intents
from rulefuse.server.services.edits import Action, Import, NextRevision, RenameIntent
from rulefuse.server.services.import_report import ImportReport
from rulefuse.server.services.pushes import Push
from rulefuse.server.store import projects
from rulefuse.server.store.tables import JobRow, ProjectRow


@contextmanager
def landing(
    session: Session,
    project: ProjectRow,
    job: JobRow,
    action: Action,
    draft: NextRevision,
    report: ImportReport | None,
) -> Iterator[None]:
    """Goes around the publishing of the revision, and completes `draft.result`. An import has a `report`."""
    if isinstance(action, Import) and report:
        if action.if_state not in (None, project.version):
            raise StaleRevision("The project was changed meanwhile, so nothing was stored. Try again.")
        # A dry run does all that the import would, so that it reports and refuses the same.
        with session.begin_nested() as savepoint:
            blank = not projects.holds_data(session, project)
            push = Push(session, project, action, action.checkout) if action.checkout else None
            _configure(project, draft)
            yield
            imports.land(session, project, job, action, report, blank)
            if push:
                push.finish(report.renamed)
            draft.result = report.model_dump(mode="json")
            if action.dry_run:
                savepoint.rollback()
    elif isinstance(action, RenameIntent):
        current = [] if draft.result["merged"] else intents.current_versions(session, project)
        yield
        draft.result["examples"] = intents.rename(session, project, action.old, action.new, current)
    else:
        _configure(project, draft)
        yield


def _configure(project: ProjectRow, draft: NextRevision) -> None:
    if draft.settings:
        projects.configure(project, draft.settings)
