"""Who may call what. A route is guarded by the router that it is on, before its body is read."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response, Security
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.datastructures import MutableHeaders
from starlette.types import Receive, Scope

from rulefuse import limits
from rulefuse.errors import Forbidden
from rulefuse.server.api.body import ReadRequest, parse_json, read_body
from rulefuse.server.api.fields import only_known_parameters
from rulefuse.server.api.heavy import is_heavy_request
from rulefuse.server.api.service import Service, service_of
from rulefuse.server.services.snapshot import Snapshot
from rulefuse.server.store import projects
from rulefuse.server.store.keys import Key, Role

PROJECT = "/projects/{project}"
KEYED = [Security(HTTPBearer(auto_error=False))]

BodyLimit = int | Callable[[Request, Key], int]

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


def bearer(scope: Scope) -> str | None:
    for name, value in scope["headers"]:
        if name == b"authorization":
            scheme, _, secret = str(value, "latin-1").partition(" ")
            return secret.strip() if scheme.lower() == "bearer" else None
    return None


async def admit(
    service: Service, scope: Scope, receive: Receive, role: Role, limit: BodyLimit, token: str | None = None
) -> tuple[Key, bytes]:
    """The caller, and only then the body. `token` stands for the key in the header."""
    key = scope["state"]["key"] = await service.authenticate(token or bearer(scope))
    require(key, role, scope["path_params"].get("project") if "path_params" in scope else None)
    return key, await read_body(scope, receive, limit(Request(scope), key) if callable(limit) else limit)


async def served(service: Service, key: Key, project: str | None, role: Role = "classify") -> Snapshot:
    """The project that answers a caller who may have named none."""
    name = project or key.project or projects.DEFAULT
    require(key, role, name)
    return await service.replica.snapshot(name)


def guarded(
    role: Role, tag: str, prefix: str = "", body_limit: BodyLimit = limits.BODY_BYTES, light: bool = False
) -> APIRouter:
    """A router whose routes need `role`, and a key that covers the project in their path.

    `heavy.py` says which process runs them, and what `light` promises.
    """

    class GuardedRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()
            takes_json = self.body_field is not None

            async def guard(request: Request) -> Response:
                service = await service_of(request)
                key, body = await admit(service, request.scope, request.receive, role, body_limit)
                if role != "classify" and is_heavy_request(light, body):
                    service.offload(request.path_params.get("project") or key.project)
                if not (takes_json and body):
                    return await handle(ReadRequest(request, None))
                # `curl -d` calls JSON a form. No cookie authenticates, so ignoring the type is safe.
                MutableHeaders(scope=request.scope)["content-type"] = "application/json"
                return await handle(ReadRequest(request, parse_json(body)))

            return guard

    checks = [*KEYED, Depends(only_known_parameters)]
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute, dependencies=checks)


async def _caller(request: Request) -> Key:
    key: Key = request.state.key
    return key


Caller = Annotated[Key, Depends(_caller)]
