"""Who may call what. A route is guarded by the router that it is on, before its body is read."""

import json
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.datastructures import MutableHeaders

from rulefuse import limits
from rulefuse.errors import Forbidden, InvalidInput, TooLarge
from rulefuse.server.api.service import service_of
from rulefuse.server.store.keys import Key, Role

PROJECT = "/projects/{project}"

_SMALL_BODY_BYTES = 128 * 2**10
_RANK: dict[Role, int] = {"classify": 0, "author": 1, "admin": 2}


def require(key: Key, role: Role, project: str | None = None) -> None:
    """The refusal is the same whether or not the other project exists."""
    if _RANK[key.role] < _RANK[role]:
        raise Forbidden(f"This needs a key with the role {role}; this key's role is {key.role}.")
    if project is not None and key.project not in (None, project):
        raise Forbidden(f"This key is only for the project {key.project!r}.")


def runs_the_server(key: Key) -> bool:
    """Only such a key may name a path on the server, or hand it a model to run."""
    return key.role == "admin" and key.project is None


def bearer(authorization: str) -> str | None:
    scheme, _, secret = authorization.partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


class LimitedRequest(Request):
    """Refuses a body over `limit` bytes as soon as that is known, whether or not its length was declared."""

    def __init__(self, request: Request, limit: int) -> None:
        super().__init__(request.scope, request.receive)
        self.limit = limit
        self.checked: Any = None

    async def json(self) -> Any:
        return self.checked or await super().json()

    async def stream(self) -> AsyncGenerator[bytes, None]:
        check_size(int(self.headers.get("content-length", 0)), self.limit)
        received = 0
        async for chunk in super().stream():
            received += len(chunk)
            check_size(received, self.limit)
            yield chunk


def parse_json(body: bytes | bytearray) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The body is not valid JSON: {error}") from None


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"The request's body is over this route's limit of {limit // 2**20} MiB.")


def guarded(role: Role, tag: str, prefix: str = "", body_limit: int = limits.BODY_BYTES) -> APIRouter:
    """A router whose routes need `role`, and a key that covers the project in their path."""

    class GuardedRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guard(request: Request) -> Response:
                service = await service_of(request)
                key = await service.authenticate(bearer(request.headers.get("authorization", "")))
                require(key, role, request.path_params.get("project"))
                request.state.key = key
                limited = LimitedRequest(request, body_limit)
                if self.body_field:
                    # `curl -d` calls JSON a form. No cookie authenticates, so ignoring the type is safe.
                    MutableHeaders(scope=request.scope)["content-type"] = "application/json"
                    if len(body := await limited.body()) > _SMALL_BODY_BYTES:
                        limited.checked = await service.compute(lambda: self._check(body))
                return await handle(limited)

            return guard

        def _check(self, body: bytes) -> Any:
            """What FastAPI would do on the event loop, where 100,000 entries hold up `/classify`."""
            assert self.body_field
            value, faults = self.body_field.validate(parse_json(body), loc=("body",))
            if faults:
                raise RequestValidationError(faults)
            return value

    scheme = Security(HTTPBearer(auto_error=False))
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute, dependencies=[scheme])


async def _caller(request: Request) -> Key:
    key: Key = request.state.key
    return key


Caller = Annotated[Key, Depends(_caller)]
