"""The process that measures one project's quality: `python -m rulefuse.server.jobs.measure PROJECT`."""

import sys
from contextlib import suppress

from rulefuse.errors import NotFound, Unavailable
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.quality.traffic import quality_of
from rulefuse.server.jobs.progress import die_with_parent
from rulefuse.server.logs import configure_logging
from rulefuse.server.priority import give_way
from rulefuse.server.services.quality import keep, samples
from rulefuse.server.services.snapshot import load_snapshot
from rulefuse.server.settings import load_settings
from rulefuse.server.store import projects
from rulefuse.server.store.database import Database


def main(name: str) -> None:
    die_with_parent()
    settings = load_settings()
    configure_logging(settings.log_level)
    give_way(settings.train_nice)
    database = Database(settings.url)
    with suppress(NotFound, Unavailable):
        with database.read() as session:
            project = projects.get(session, name)
            snapshot = load_snapshot(session, project, None, Runtime("cpu", 1), {})
            labelled = samples(session, project)
        found = quality_of(snapshot.classifier, labelled)
        with database.write() as session:
            keep(session, projects.lock(session, name), snapshot, found)


if __name__ == "__main__":
    main(sys.argv[1])
