"""The web console's files. They hold no data, so they need no key."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

import rulefuse

router = APIRouter(include_in_schema=False)

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Asked for again on each visit, so that an upgrade never mixes old modules with new.
    "Cache-Control": "no-cache",
}
_FILES = StaticFiles(directory=Path(rulefuse.__file__).with_name("console"))


@router.api_route("/", methods=["GET", "HEAD"])
async def page(request: Request) -> Response:
    return await asset("index.html", request)


@router.api_route("/console/{path:path}", methods=["GET", "HEAD"])
async def asset(path: str, request: Request) -> Response:
    response = await _FILES.get_response(path, request.scope)
    response.headers.update(_HEADERS)
    if path.endswith(".js"):
        # Windows' registry may call it text/plain, which browsers refuse to run as a module.
        response.headers["Content-Type"] = "text/javascript; charset=utf-8"
    return response
