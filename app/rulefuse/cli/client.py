"""Talks to a server, and turns whatever goes wrong into one message and an exit code."""

import re
from contextlib import suppress
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rulefuse import client
from rulefuse.client import is_local, parse_url
from rulefuse.errors import InvalidInput, RulefuseError

if TYPE_CHECKING:
    import httpx

_SEGMENT = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")


class Code(IntEnum):
    FAILED = 1
    USAGE = 2
    DENIED = 3
    UNREACHABLE = 4


class Failure(RulefuseError):
    def __init__(self, message: str, code: Code = Code.FAILED, **details: Any) -> None:
        super().__init__(message, **details)
        self.code = code


_CODES = {401: Code.DENIED, 403: Code.DENIED, 429: Code.UNREACHABLE, 503: Code.UNREACHABLE}


def exit_code(error: RulefuseError) -> Code:
    return error.code if isinstance(error, Failure) else _CODES.get(error.status, Code.FAILED)


class Client(client.Client):
    """Also finds the key and the project where the user named none."""

    def __init__(self, url: str, key: str | None, project: str | None = None) -> None:
        try:
            host = parse_url(url).host
        except InvalidInput as error:
            raise Failure(error.message, Code.USAGE) from None
        self._local = is_local(host)
        named = segment(project, "project") if project is not None else None
        super().__init__(url, find_key(key, host), named)

    @cached_property
    def project(self) -> str:
        return self.named_project or self.call("GET", "/keys/me")["project"] or "default"

    @property
    def path(self) -> str:
        return f"/projects/{self.project}"

    def send(self, method: str, path: str, **options: Any) -> "httpx.Response":
        try:
            return super().send(method, path, **options)
        except RulefuseError as error:
            message = error.message
            if isinstance(error, client.Unreachable):
                message += (
                    " Start it with `rulefuse serve`, or check --url." if self._local else " Check --url."
                )
            raise Failure(message, exit_code(error), **error.details) from None


def segment(name: str, kind: str) -> str:
    """A name for a URL's path, where a slash or `..` would lead to another route."""
    if not _SEGMENT.fullmatch(name):
        raise Failure(f"{name!r} cannot name a {kind}: use letters, digits, `_`, `.` and `-`.", Code.USAGE)
    return name


def find_key(given: str | None, host: str) -> str:
    """The admin key belongs to this machine's server, and is offered to no other."""
    key = (given or "").strip()
    if not key and not is_local(host):
        raise Failure(f"{host} needs a key: give it with --key or RULEFUSE_KEY.", Code.DENIED)
    return key or _admin_key()


def _admin_key() -> str:
    from rulefuse.server.settings import load_settings

    settings = load_settings()
    if settings.admin_key:
        return settings.admin_key.get_secret_value().strip()
    with suppress(FileNotFoundError):
        if key := settings.key_file.read_text().strip():
            return key
    raise Failure(
        f"There is no admin key in {settings.key_file}. Start a server with `rulefuse serve`, "
        "or give a key with --key or RULEFUSE_KEY.",
        Code.DENIED,
    )
