"""Erases a user from the project's data, and their words from its stored models."""

from contextlib import suppress

from sqlalchemy.orm import Session

from rulefuse.data.artifacts import INTENT_MODEL
from rulefuse.errors import BadBundle
from rulefuse.inference.model.redaction import WORDED_FILES, redacted
from rulefuse.server.store import erasure, examples, files, models, projects
from rulefuse.server.store.tables import ProjectRow
from rulefuse.text.accents import unaccented
from rulefuse.training.data.held_out import words_of


def erase_user(session: Session, project: ProjectRow, user: str) -> erasure.Erased:
    """A word that another example has is not theirs, and stays."""
    erased, texts = erasure.erase_user(session, project, user)
    if not (texts and (versions := models.versions(session, project, INTENT_MODEL))):
        return erased
    language = projects.settings_of(project).language
    theirs, others = (
        set(map(unaccented, {word for text in group for word in words_of(text, language)}))
        for group in (texts, [example.text for example in examples.unannotated(session, project)])
    )
    for model in versions:
        digests = files.listing(session, model)
        with suppress(BadBundle):  # A corrupt version can be neither served nor exported.
            worded = {name: files.read(session, digests[name]) for name in WORDED_FILES & digests.keys()}
            if changed := redacted(worded, theirs - others):
                models.refile(session, project, model, digests | files.put(session, changed))
    files.sweep(session)
    return erased
