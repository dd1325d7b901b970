"""The demo bot: loaded once as the project `demo`, and trained in the background."""

from sqlalchemy.orm import Session

from rulefuse.data.training import TrainRequest
from rulefuse.formats.folder import from_files
from rulefuse.sequences.spec import SequenceSpec
from rulefuse.server.jobs.compiler import Compiler
from rulefuse.server.jobs.queue import JobQueue
from rulefuse.server.jobs.requests import SequenceRequest
from rulefuse.server.services.edits import Edit
from rulefuse.server.services.imports import plan_import
from rulefuse.server.store import jobs, models, projects, revisions
from rulefuse.server.store.database import Database
from rulefuse.server.store.tables import ProjectRow
from rulefuse.shipped import shipped

NAME = "demo"
MESSAGE = "where is the nearest station to Central Park"


def load_demo(database: Database, train: bool = True) -> bool:
    """False if a user has made a project of that name. The demo's own is loaded once, so edits to it last."""
    queue, folder = JobQueue(database), shipped("rules") / NAME
    with database.write() as session:
        created = projects.create(session, NAME, {})
        project = projects.lock(session, NAME)
        if not created and not _is_the_demo(session, project):
            return False
        load = None
        if not project.revision:
            paths = [path for path in folder.rglob("*") if path.is_file() and path.parent.name != "sequences"]
            bot = from_files({path.relative_to(folder).as_posix(): path.read_bytes() for path in paths})
            action, _ = plan_import(bot)
            load = queue.submit(session, project, "compile", Edit(action=action), NAME)
    if load:
        # Here and now, so that the rules answer from the first request on.
        Compiler(database).run(load.id)
    if not train:
        return True

    with database.write() as session:
        project = projects.lock(session, NAME)
        if models.live(session, project) or any(
            job.kind != "compile" for job in jobs.unfinished(session, project)
        ):
            return True
        queue.submit(session, project, "train", TrainRequest(), NAME)
        for path in sorted((folder / "sequences").glob("*.json")):
            request = SequenceRequest(
                name=path.stem, spec=SequenceSpec.model_validate_json(path.read_bytes())
            )
            queue.submit(session, project, "sequence", request, NAME)
    return True


def _is_the_demo(session: Session, project: ProjectRow) -> bool:
    """Its first revision is made in the demo's name, and no key has that id."""
    if project.revision:
        return revisions.get(session, project, 1).key == NAME
    return any(job.key == NAME for job in jobs.unfinished(session, project))
