"""A Rulefuse server from Python. It gives the answers, and raises the errors, that a `Bot` does."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any, Self, overload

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


class Client:
    """Keeps its connections open, and is safe to share between threads."""

    def __init__(self, url: str, key: str, project: str | None = None) -> None:
        import httpx

        address = parse_url(url)
        key = key.strip()
        if not (key and key.isascii() and key.isprintable()):
            raise errors.Unauthenticated("The key holds characters that no key has, or none. Copy it again.")
        self.url = str(address).rstrip("/")
        self.named_project = project
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
            # A proxy from the environment would be handed this machine's admin key.
            trust_env=not is_local(address.host),
        )

    @overload
    def classify(self, text: str, **options: Any) -> Answer: ...
    @overload
    def classify(self, text: Iterable[str], **options: Any) -> list[Answer]: ...
    def classify(self, text: str | Iterable[str], **options: Any) -> Answer | list[Answer]:
        """One message, or many. The options are those of `/classify`."""
        from rulefuse.data.query import Query
        from rulefuse.data.validation import checked_texts, validated

        texts = checked_texts(text)
        body = validated(Query, options).model_dump(mode="json", exclude_unset=True)
        body["project"] = self.named_project
        if isinstance(text, str):
            return _answers().validate_python(
                [self.call("POST", "/classify", json=body | {"text": texts[0]})]
            )[0]
        results = []
        for start in range(0, len(texts) or 1, _BATCH):
            batch = body | {"texts": texts[start : start + _BATCH]}
            results += self.call("POST", "/classify/batch", json=batch)["results"]
        return _answers().validate_python(results)

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Any route's JSON. The options are those of `httpx.request`."""
        return self.parse(self.send(method, path, **options))

    def send(self, method: str, path: str, **options: Any) -> "httpx.Response":
        import httpx

        try:
            response = self._http.request(method, path, **options)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unreachable(f"Cannot reach {self.url} ({error}).") from None
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            raise errors.Unavailable(f"{self.url} did not finish its reply ({cause}).") from None
        if response.is_success:
            return response
        if response.headers.get("content-type") != "application/problem+json":
            raise self._not_rulefuse(response)
        problem = self.parse(response)
        kind = _ERRORS.get(response.status_code, errors.RulefuseError)
        details = {k: v for k, v in problem.items() if k not in ("type", "title", "status", "detail")}
        raise kind(problem.get("detail", response.reason_phrase), **details)

    def parse(self, response: "httpx.Response") -> Any:
        try:
            return response.json()
        except ValueError:
            raise self._not_rulefuse(response) from None

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _not_rulefuse(self, response: "httpx.Response") -> errors.Unavailable:
        moved = f", pointing to {response.headers['location']}" if response.has_redirect_location else ""
        return errors.Unavailable(
            f"{self.url} answered {response.status_code} {response.reason_phrase}{moved}, "
            "and not as a Rulefuse server does. Check the URL."
        )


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


@cache
def _answers() -> "TypeAdapter[list[Answer]]":
    from pydantic import TypeAdapter

    return TypeAdapter(list[Answer])
