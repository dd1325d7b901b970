"""Talks to a server, and turns whatever goes wrong into one message and an exit code."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from rulefuse import client
from rulefuse.client import is_local, parse_url
from rulefuse.errors import InvalidInput, RulefuseError

if TYPE_CHECKING:
    import httpx

    from rulefuse.server.settings import Settings

_SEGMENT = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
_START = " Start it with `rulefuse serve`, or check --url."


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


class Client(client.Client):
    """Also finds the key and the project where the user named none."""

    def __init__(self, url: str, key: str | None, project: str | None = None) -> None:
        try:
            address = parse_url(url)
        except InvalidInput as error:
            raise Failure(error.message, Code.USAGE) from None
        self._local = is_local(address.host)
        named = segment(project, "project") if project is not None else None
        key = (key or "").strip()
        if not key:
            address, key = _as_admin(address)
        with self._as_failure():
            super().__init__(str(address), key, named)

    def send(self, method: str, path: str, **options: Any) -> "httpx.Response":
        with self._as_failure():
            return super().send(method, path, **options)

    def parse(self, response: "httpx.Response") -> Any:
        with self._as_failure():
            return super().parse(response)

    @contextmanager
    def _as_failure(self) -> Iterator[None]:
        """Only what a server or its key causes has an exit code of its own."""
        try:
            yield
        except Failure:
            raise
        except RulefuseError as error:
            message = error.message
            if isinstance(error, client.Unreachable):
                message += _START if self._local else " Check --url."
            raise Failure(message, _CODES.get(error.status, Code.FAILED), **error.details) from None


def segment(name: str, kind: str) -> str:
    """A name for a URL's path, where a slash or `..` would lead to another route."""
    if not _SEGMENT.fullmatch(name):
        raise Failure(f"{name!r} cannot name a {kind}: use letters, digits, `_`, `.` and `-`.", Code.USAGE)
    return name


def _as_admin(address: "httpx.URL") -> tuple["httpx.URL", str]:
    """The admin key belongs to the data folder's own server, and is offered to no other."""
    advice = "give it with --key or RULEFUSE_KEY"
    if not is_local(address.host):
        raise Failure(f"{address.host} needs a key: {advice}.", Code.DENIED)
    from rulefuse.cli.own_server import own_address
    from rulefuse.server.settings import load_settings

    settings, port = load_settings(), address.port or (443 if address.scheme == "https" else 80)
    if host := own_address(settings.data_dir, address.host, port):
        return address.copy_with(host=host), _admin_key(settings)
    url = str(address).rstrip("/")
    try:
        socket.create_connection((address.host, port), client.CONNECT_SECONDS).close()
    except OSError as error:
        raise Failure(f"Cannot reach {url} ({error}).{_START}", Code.UNREACHABLE) from None
    raise Failure(
        f"{url} is not the server of {settings.data_dir}, so it needs a key: {advice}.", Code.DENIED
    )


def _admin_key(settings: "Settings") -> str:
    if settings.admin_key:
        return settings.admin_key.get_secret_value().strip()
    with suppress(FileNotFoundError):
        if key := settings.key_file.read_text().strip():
            return key
    raise Failure(
        f"There is no admin key in {settings.key_file}. Set RULEFUSE_ADMIN_KEY as for the server, "
        "or give a key with --key or RULEFUSE_KEY.",
        Code.DENIED,
    )
