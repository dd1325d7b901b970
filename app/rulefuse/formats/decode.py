"""The one place where uploaded bytes become text."""

import chardet

from rulefuse.errors import InvalidInput

# What editors and spreadsheets save. Rarer candidates only make the guess for a short file worse.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257)),
    *("gb18030", "big5hkscs"),
)
# A few accents score about the same in several code pages, and this one is by far the most common.
_PRIOR = {"Windows-1252": 1.5}


def decode(data: bytes) -> str:
    """The text without its byte order mark. Line ends stay as they are."""
    guesses = chardet.detect_all(
        data, ignore_threshold=True, max_bytes=len(data) + 1, include_encodings=_ENCODINGS
    )
    best = max(guesses, key=lambda guess: guess["confidence"] * _PRIOR.get(guess["encoding"] or "", 1))
    try:
        return data.decode("utf-8" if _is_damaged_utf8(data) else best["encoding"] or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"This is not a text file in one encoding: line {line} cannot be read. Save it as UTF-8."
        ) from None


def _is_damaged_utf8(data: bytes) -> bool:
    """One pasted byte of a code page would have the whole file read in it, and every other accent spoilt."""
    sound = data.decode(errors="ignore").encode()
    stray, accented = len(data) - len(sound), len(sound) - len(data.decode("ascii", "ignore"))
    return 0 < 6 * stray <= accented
