"""The compile job: applies an edit to the live revision, compiles it, and publishes it if it compiled."""

from collections import OrderedDict
from threading import Lock

from rulefuse import limits
from rulefuse.data.artifacts import Progress
from rulefuse.errors import InvalidInput, StaleRevision
from rulefuse.patterns import RuleError, RuleSet, compile_rules
from rulefuse.server.jobs.pacing import Pacer
from rulefuse.server.jobs.progress import Reporter, patiently, reporting_failure
from rulefuse.server.services import imports
from rulefuse.server.services.edits import Action, Edit, Import, NextRevision, RenameIntent, Restore
from rulefuse.server.services.landing import landing
from rulefuse.server.store import files, jobs, projects, revisions
from rulefuse.server.store.database import Database

WARM_PROJECTS = 8


class Compiler:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._warm: OrderedDict[int, revisions.LoadedRevision] = OrderedDict()
        self._lock = Lock()
        self._pacer = Pacer()

    def run(self, job_id: str) -> None:
        """Safe to run twice, and beside another run of the same job."""
        with reporting_failure(self._database, job_id), self._pacer.job() as give_way:
            report = Reporter(self._database, job_id)

            def progress(share: float, stage: str) -> None:
                give_way()
                report(share, stage)

            while not patiently(self._database, lambda: self._attempt(job_id, progress)):
                pass

    def _attempt(self, job_id: str, progress: Progress) -> bool:
        """False if another revision was published meanwhile."""
        with self._database.read() as session:
            job, project = jobs.open_job(session, job_id)
            edit = Edit.model_validate_json(jobs.request(session, job))
            check_revision(edit.expected, project.revision)
            base = revisions.load(session, project, self._warm.get(project.id))
            before = revisions.source(session, project, base.number)
            draft = NextRevision(
                session, project, before, dict(base.rules.lists), projects.settings_of(project).language
            )
            language = draft.language
            self._remember(project.id, base)
            action = edit.action
            summary = action.apply(draft)
            if not isinstance(action, Import | RenameIntent):  # Their examples are not stored yet.
                draft.warn_of_unknown_intents(before)
        _check_lists(draft)
        draft.warn_of_hidden_lists(before, base.rules.lists)
        if draft.warnings:
            draft.result["warnings"] = draft.warnings
        changed = isinstance(action, Restore | RenameIntent) or (draft.source.text, draft.lists) != (
            before.text,
            base.rules.lists,
        )
        # A new language outdates the automata and the model, which an empty project does not have.
        changed |= draft.language != language and bool(base.number or project.data_version)
        rules = self._compile(progress, draft, action, base.rules) if changed else base.rules
        new, digests = revisions.pack(draft.source, rules, base) if changed else ({}, {})
        report = (
            imports.survey(action, draft, before, base.rules, rules) if isinstance(action, Import) else None
        )

        with self._database.write() as session:
            job, project = jobs.open_job(session, job_id, lock=True)
            if project.revision != base.number:
                return False
            with landing(session, project, job, action, draft, report):
                if changed:
                    digests |= files.put(session, new)
                    revisions.publish(session, project, digests, summary, job.key, len(rules.rules))
            jobs.succeed(session, job, {"revision": project.revision, **draft.result})
        if changed and not (report and report.dry_run):
            self._remember(project.id, revisions.LoadedRevision(project.revision, rules, digests))
        return True

    def _compile(self, progress: Progress, draft: NextRevision, action: Action, previous: RuleSet) -> RuleSet:
        try:
            return compile_rules(draft.source, draft.lists, draft.language, previous, progress)
        except RuleError as error:
            if isinstance(action, Import):
                raise imports.relocate(error, action, draft.source) from None
            raise

    def _remember(self, project_id: int, compiled: revisions.LoadedRevision) -> None:
        with self._lock:
            self._warm[project_id] = compiled
            self._warm.move_to_end(project_id)
            if len(self._warm) > WARM_PROJECTS:
                self._warm.popitem(last=False)


def check_revision(expected: list[int] | None, live: int) -> None:
    if expected is not None and live not in expected:
        raise StaleRevision(
            f"The project is now at revision {live}, not the one in If-Match. Read it, and edit again.",
            revision=live,
        )


def _check_lists(draft: NextRevision) -> None:
    if len(draft.lists) > limits.LISTS:
        raise InvalidInput(
            f"That would make {len(draft.lists):,} lists; a project may hold {limits.LISTS:,}."
        )
