"""The wrapping of stored automata and lists: what they are, which format, and a checksum."""

import hashlib
import struct

from rulefuse.errors import BadBundle
from rulefuse.text import TOKENIZER_VERSION

FORMAT_VERSION = 2
_HEAD = struct.Struct("<8sHH32s")


def seal(kind: str, body: bytes) -> bytes:
    return _HEAD.pack(kind.encode(), FORMAT_VERSION, TOKENIZER_VERSION, hashlib.sha256(body).digest()) + body


def checksum(data: bytes) -> bytes:
    return data[: _HEAD.size]


def is_outdated(data: bytes) -> bool:
    """Were these words cut by an older tokenizer? Messages would then be cut otherwise, and not match."""
    return bool(_HEAD.unpack_from(data)[2] < TOKENIZER_VERSION)


def unseal(kind: str, data: bytes) -> bytes:
    if len(data) >= _HEAD.size:
        name, version, tokenizer, digest = _HEAD.unpack_from(data)
        if name.rstrip(b"\0") == kind.encode():
            if version > FORMAT_VERSION or tokenizer > TOKENIZER_VERSION:
                raise BadBundle(
                    f"These stored {kind} are of format {version} and tokenizer {tokenizer}, and this "
                    f"release reads up to {FORMAT_VERSION} and {TOKENIZER_VERSION}. Upgrade Rulefuse."
                )
            if hashlib.sha256(body := data[_HEAD.size :]).digest() == digest:
                return body
    raise BadBundle(f"These stored {kind} are corrupt.")
