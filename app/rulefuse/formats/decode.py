"""The one place where uploaded bytes become text."""

import codecs
import re
from typing import NamedTuple

import chardet

from rulefuse.errors import InvalidInput

UTF_8 = "utf-8"

# What editors and spreadsheets save. Rarer candidates only make the guess for a short file worse.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257)),
    *("mac_roman", "gb18030", "big5hkscs"),
)
# Python's own, in which no file is saved. The first two take quadratic time.
_NO_CHARSETS = ("punycode", "idna", "unicode-escape", "raw-unicode-escape", "undefined")


class Decoded(NamedTuple):
    """`text` has no byte order mark, and its line ends as they were."""

    text: str
    encoding: str

    @property
    def sample(self) -> str | None:
        """A line by which a person can tell whether an encoding other than UTF-8 is the right one."""
        if self.encoding == UTF_8:
            return None
        found = re.search(r"[^\0-\x7f]", self.text) or re.search(r"\S", self.text)
        at = found.start() if found else 0
        before, after = self.text[max(at - 60, 0) : at], self.text[at : at + 100]
        return re.split("[\r\n]", before)[-1] + re.split("[\r\n]", after)[0]


def decode(data: bytes) -> str:
    return decoded(data).text


def decoded(data: bytes, encoding: str | None = None) -> Decoded:
    """In the encoding that the caller names, else in the one that the bytes suggest."""
    name = encoding or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    try:
        codec = codecs.lookup(name or UTF_8).name
        if codec in _NO_CHARSETS:
            raise LookupError
        text = data.decode(codec).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        subject = f"This is not {codec}" if encoding else "This is not a text file in one encoding"
        raise InvalidInput(f"{subject}: line {line} cannot be read. Save it as UTF-8.") from None
    except (LookupError, ValueError):
        raise InvalidInput(f"There is no encoding {name!a}. Give one such as cp1252 or mac_roman.") from None
    plain = codec.startswith(UTF_8) or (data.isascii() and data == text.encode())
    return Decoded(text, UTF_8 if plain else codec.replace("mac-", "mac_"))
