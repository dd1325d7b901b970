"""Erases a user from the project's data, and their words from its stored models."""

from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy.orm import Session

from rulefuse.data.artifacts import INTENT_MODEL
from rulefuse.errors import BadBundle
from rulefuse.inference.model.redaction import WORDED_FILES, redacted
from rulefuse.server.store import erasure, examples, files, models, projects
from rulefuse.server.store.tables import ProjectRow
from rulefuse.text.accents import unaccented
from rulefuse.text.tokenizer import words


def erase_user(session: Session, project: ProjectRow, user: str) -> erasure.Erased:
    """A word that another example has is not theirs, and stays."""
    erased, texts = erasure.erase_user(session, project, user)
    if not (texts and (versions := models.versions(session, project, INTENT_MODEL))):
        return erased
    language = projects.settings_of(project).language
    theirs = _words(texts, language) - _words(examples.texts(session, project), language)
    for model in versions:
        digests = files.listing(session, model)
        with suppress(BadBundle):  # A corrupt version can be neither served nor exported.
            worded = {name: files.read(session, digests[name]) for name in WORDED_FILES & digests.keys()}
            if changed := redacted(worded, theirs):
                models.refile(session, project, model, digests | files.put(session, changed))
    files.sweep(session)
    return erased


def _words(texts: Iterable[str], language: str) -> set[str]:
    """No word holds a space, so each distinct stretch between spaces is read once."""
    stretches = {stretch for text in texts for stretch in text.split(" ")}
    return {unaccented(word) for stretch in stretches for word in words(stretch, language)}
