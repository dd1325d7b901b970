"""The characters and melodies of Tables 2 and 3, each as sequences to learn from (75%) and to test on."""

import random
import re
from pathlib import Path

Sequences = list[list[str]]

_TUNES = 1_500


def characters(data: Path) -> tuple[Sequences, Sequences]:
    """The book as it is written, with each run of white space as one space. Its last quarter is the test."""
    text = list(" ".join((data / "gutenberg" / "news_from_nowhere.txt").read_text("utf-8").split()))
    cut = len(text) * 3 // 4
    return [text[:cut]], [text[cut:]]


def melodies() -> tuple[Sequences, Sequences]:
    """A seeded draw from the whole Essen collection, as untransposed MIDI pitches."""
    from music21 import common

    folder = common.getCorpusFilePath() / "essenFolksong"
    # The files named test* repeat tunes of the others.
    books = [path.read_text("utf-8") for path in sorted(folder.glob("*.abc")) if "test" not in path.name]
    tunes = [tune for book in books for tune in re.split(r"^(?=X:)", book, flags=re.MULTILINE)[1:]]
    drawn = [_pitches(tune) for tune in random.Random(0).sample(tunes, _TUNES)]
    cut = _TUNES * 3 // 4
    return drawn[:cut], drawn[cut:]


def _pitches(tune: str) -> list[str]:
    """Rests are left out, and tied notes are one note."""
    from music21 import abcFormat, pitch

    # From version 2 of the notation on, music21 lets an accidental last to the end of its bar.
    handler = abcFormat.ABCHandler(abcVersion=(2, 1, 0))
    handler.process(tune)
    return [
        str(pitch.Pitch(note.pitchName).midi)
        for note in handler.tokens
        if isinstance(note, abcFormat.ABCNote) and note.pitchName and note.tie in (None, "start")
    ]
