"""The one place where uploaded bytes become text."""

import chardet

from rulefuse.errors import InvalidInput

# What editors and spreadsheets save. Rarer candidates only make the guess for a short file worse.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257)),
    *("gb18030", "big5hkscs"),
)


def decode(data: bytes) -> str:
    """The text without its byte order mark. Line ends stay as they are."""
    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    try:
        return data.decode(guess["encoding"] or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"This is not a text file: line {line} cannot be read. Save it as UTF-8."
        ) from None
