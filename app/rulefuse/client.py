"""A Rulefuse server from Python. It gives the answers, and raises the errors, that a `Bot` does."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any, Self, overload
from urllib.parse import quote

from rulefuse import errors, limits
from rulefuse.data.answer import Answer

if TYPE_CHECKING:
    import httpx
    from pydantic import TypeAdapter

CONNECT_SECONDS = 10
# An import of the largest size takes minutes to read.
REPLY_SECONDS = 600
# So many messages of the greatest length, at four bytes a character, fit in one request.
_BATCH = min(limits.BATCH_TEXTS, limits.CLASSIFY_BODY_BYTES // (4 * limits.MESSAGE_CHARS + 100))

# Of two classes with one status, the first defined is the general one.
_ERRORS = {kind.status: kind for kind in reversed(errors.RulefuseError.__subclasses__())}


class Unreachable(errors.Unavailable):
    """No connection could be made, so nothing was sent."""


class _Protocol:
    """All of a client but the waiting: its settings, its requests, and the reading of replies."""

    def __init__(self, url: str, key: str, project: str | None = None) -> None:
        import httpx

        address = parse_url(url)
        key = key.strip()
        if not (key and key.isascii() and key.isprintable()):
            raise errors.Unauthenticated("The key holds characters that no key has, or none. Copy it again.")
        self.url = str(address).rstrip("/")
        self.named_project = project
        self._settings: dict[str, Any] = {
            "base_url": address,
            "headers": {"Authorization": f"Bearer {key}"},
            "timeout": httpx.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
            # A proxy from the environment would be handed this machine's admin key.
            "trust_env": not is_local(address.host),
        }

    def parse(self, response: "httpx.Response") -> Any:
        try:
            return None if response.status_code == 204 else response.json()
        except ValueError:
            raise self._not_rulefuse(response) from None

    def _classifying(self, text: str | Iterable[str], options: dict[str, Any]) -> list[tuple[str, Any]]:
        """The path and body of each request."""
        from rulefuse.data.query import Query
        from rulefuse.data.validation import checked_texts, validated

        texts = checked_texts(text)
        body = validated(Query, options).model_dump(mode="json", exclude_unset=True)
        body["project"] = self.named_project
        if isinstance(text, str):
            return [("/classify", body | {"text": texts[0]})]
        starts = range(0, len(texts) or 1, _BATCH)
        return [("/classify/batch", body | {"texts": texts[start : start + _BATCH]}) for start in starts]

    def _feedback(self, text: str, right: bool, fields: dict[str, Any]) -> dict[str, Any]:
        return {"text": text, "right": right, "project": self.named_project, **fields}

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        import httpx

        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unreachable(f"Cannot reach {self.url} ({error}).") from None
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            raise errors.Unavailable(f"{self.url} did not finish its reply ({cause}).") from None

    def _checked(self, response: "httpx.Response") -> "httpx.Response":
        if response.is_success:
            return response
        if response.headers.get("content-type") != "application/problem+json":
            raise self._not_rulefuse(response)
        problem = self.parse(response)
        kind = _ERRORS.get(response.status_code, errors.RulefuseError)
        details = {k: v for k, v in problem.items() if k not in ("type", "title", "status", "detail")}
        raise kind(problem.get("detail", response.reason_phrase), **details)

    def _not_rulefuse(self, response: "httpx.Response") -> errors.Unavailable:
        moved = f", pointing to {response.headers['location']}" if response.has_redirect_location else ""
        return errors.Unavailable(
            f"{self.url} answered {response.status_code} {response.reason_phrase}{moved}, "
            "and not as a Rulefuse server does. Check the URL."
        )


class Client(_Protocol):
    """Keeps its connections open, and is safe to share between threads."""

    def __init__(self, url: str, key: str, project: str | None = None) -> None:
        import httpx

        super().__init__(url, key, project)
        self._http = httpx.Client(**self._settings)

    @overload
    def classify(self, text: str, **options: Any) -> Answer: ...
    @overload
    def classify(self, text: Iterable[str], **options: Any) -> list[Answer]: ...
    def classify(self, text: str | Iterable[str], **options: Any) -> Answer | list[Answer]:
        """One message, or many. The options are those of `/classify`."""
        requests = self._classifying(text, options)
        return _answers(text, [self.call("POST", path, json=body) for path, body in requests])

    def feedback(self, text: str, right: bool, **fields: Any) -> None:
        """Says whether the answer to a message was right. The fields are `intent` and `user`."""
        self.send("POST", "/feedback", json=self._feedback(text, right, fields))

    def inbox(self, limit: int = 20) -> list[dict[str, Any]]:
        """The groups of messages to label next. This and the next three need an author's key."""
        reply = self.call("GET", f"{self.path}/inbox", params={"limit": limit, "topics": False})
        return list(reply["groups"])

    def label(self, group: Mapping[str, Any], intent: str | None) -> None:
        """Makes examples of the messages of an inbox group. None is out of scope."""
        body = {
            "ids": _ids(group),
            "intent": intent,
            "origin": "sample" if group.get("sample") else "traffic",
        }
        self.call("POST", f"{self.path}/messages/label", json=body)

    def dismiss(self, group: Mapping[str, Any]) -> None:
        """Deletes the messages of an inbox group."""
        self.call("POST", f"{self.path}/messages/dismiss", json={"ids": _ids(group)})

    def quality(self) -> dict[str, Any]:
        """How the live bot does on the labelled random samples, now and over time."""
        return dict(self.call("GET", f"{self.path}/quality"))

    @cached_property
    def project(self) -> str:
        return self.named_project or self.call("GET", "/keys/me")["project"] or "default"

    @property
    def path(self) -> str:
        return f"/projects/{quote(self.project, safe='')}"

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Any route's JSON, or None where it has no reply. The options are those of `httpx.request`."""
        return self.parse(self.send(method, path, **options))

    def send(self, method: str, path: str, **options: Any) -> "httpx.Response":
        with self._reaching():
            return self._checked(self._http.request(method, path, **options))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Protocol):
    """A `Client` whose calls are awaited. The tasks of one event loop may share it."""

    def __init__(self, url: str, key: str, project: str | None = None) -> None:
        import httpx

        super().__init__(url, key, project)
        self._http = httpx.AsyncClient(**self._settings)

    @overload
    async def classify(self, text: str, **options: Any) -> Answer: ...
    @overload
    async def classify(self, text: Iterable[str], **options: Any) -> list[Answer]: ...
    async def classify(self, text: str | Iterable[str], **options: Any) -> Answer | list[Answer]:
        requests = self._classifying(text, options)
        return _answers(text, [await self.call("POST", path, json=body) for path, body in requests])

    async def feedback(self, text: str, right: bool, **fields: Any) -> None:
        await self.send("POST", "/feedback", json=self._feedback(text, right, fields))

    async def call(self, method: str, path: str, **options: Any) -> Any:
        return self.parse(await self.send(method, path, **options))

    async def send(self, method: str, path: str, **options: Any) -> "httpx.Response":
        with self._reaching():
            return self._checked(await self._http.request(method, path, **options))

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _ids(group: Mapping[str, Any]) -> list[int]:
    return [message["id"] for message in group["messages"]]


def parse_url(url: str) -> "httpx.URL":
    import httpx

    with suppress(httpx.InvalidURL):
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and not (address.userinfo or address.query):
            return address
    raise errors.InvalidInput("The server's address must look like https://HOST or http://HOST:PORT.")


def is_local(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"


def _answers(text: str | Iterable[str], replies: list[Any]) -> Answer | list[Answer]:
    if isinstance(text, str):
        return _reader().validate_python(replies)[0]
    return _reader().validate_python([result for reply in replies for result in reply["results"]])


@cache
def _reader() -> "TypeAdapter[list[Answer]]":
    from pydantic import TypeAdapter

    return TypeAdapter(list[Answer])
