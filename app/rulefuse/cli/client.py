"""Talks to a server, and turns whatever goes wrong into one message and an exit code."""

import re
from contextlib import suppress
from enum import IntEnum
from functools import cached_property
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from rulefuse.errors import RulefuseError

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 10
# An import of the largest size takes minutes to read.
REPLY_SECONDS = 600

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


_CODES = {401: Code.DENIED, 403: Code.DENIED} | dict.fromkeys((429, 502, 503, 504), Code.UNREACHABLE)


class Client:
    def __init__(self, url: str, key: str | None, project: str | None = None) -> None:
        import httpx

        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host or address.userinfo or address.query:
            raise Failure("The server's address must look like https://HOST or http://HOST:PORT.", Code.USAGE)
        self.url = str(address).rstrip("/")
        self.named_project = segment(project, "project") if project is not None else None
        self._local = is_local(address.host)
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {find_key(key, address.host)}"},
            timeout=httpx.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
            # A proxy from the environment would be handed the admin key.
            trust_env=not self._local,
        )

    @cached_property
    def project(self) -> str:
        return self.named_project or self.call("GET", "/keys/me")["project"] or "default"

    @property
    def path(self) -> str:
        return f"/projects/{self.project}"

    def call(self, method: str, path: str, **options: Any) -> Any:
        return self.parse(self.send(method, path, **options))

    def send(self, method: str, path: str, **options: Any) -> "httpx.Response":
        import httpx

        try:
            response = self._http.request(method, path, **options)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            advice = "Start it with `rulefuse serve`, or check --url." if self._local else "Check --url."
            raise Failure(f"Cannot reach {self.url} ({error}). {advice}", Code.UNREACHABLE) from None
        except httpx.RequestError as error:
            raise Failure(
                f"{self.url} did not finish its reply ({error or type(error).__name__}).", Code.UNREACHABLE
            ) from None
        if response.is_success:
            return response
        if response.headers.get("content-type") != "application/problem+json":
            raise self._stranger(response)
        problem = self.parse(response)
        code = _CODES.get(response.status_code, Code.FAILED)
        raise Failure(problem.get("detail", response.reason_phrase), code, errors=problem.get("errors"))

    def parse(self, response: "httpx.Response") -> Any:
        try:
            return response.json()
        except ValueError:
            raise self._stranger(response) from None

    def _stranger(self, response: "httpx.Response") -> Failure:
        moved = f", pointing to {response.headers['location']}" if response.has_redirect_location else ""
        return Failure(
            f"{self.url} answered {response.status_code} {response.reason_phrase}{moved}, "
            "and not as a Rulefuse server does. Check --url.",
            Code.UNREACHABLE,
        )


def segment(name: str, kind: str) -> str:
    """A name for a URL's path, where a slash or `..` would lead to another route."""
    if not _SEGMENT.fullmatch(name):
        raise Failure(f"{name!r} cannot name a {kind}: use letters, digits, `_`, `.` and `-`.", Code.USAGE)
    return name


def is_local(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"


def find_key(given: str | None, host: str) -> str:
    """The admin key belongs to this machine's server, and is offered to no other."""
    key = (given or "").strip()
    if not key and not is_local(host):
        raise Failure(f"{host} needs a key: give it with --key or RULEFUSE_KEY.", Code.DENIED)
    key = key or _admin_key()
    if not (key.isascii() and key.isprintable()):
        raise Failure("The key holds characters that no key has. Copy it again.", Code.DENIED)
    return key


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
