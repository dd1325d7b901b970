"""Liveness, readiness and metrics."""

from importlib.metadata import version

from anyio import to_thread
from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from rulefuse.errors import Forbidden, Unavailable
from rulefuse.server.api import metrics
from rulefuse.server.api.access import Caller, guarded
from rulefuse.server.api.service import Server

VERSION = version("rulefuse")

probes = APIRouter(tags=["operation"])
router = guarded("classify", "operation")


class Health(BaseModel):
    status: str = "ok"
    version: str = VERSION
    device: str
    database: bool


@probes.get("/health")
async def health(service: Server) -> Health:
    """The process is alive."""
    return Health(device=service.replica.runtime.device, database=service.replica.connected)


@probes.get("/ready")
async def ready(service: Server) -> Health:
    """The projects are loaded. It stays 200 without the database, since classification goes on."""
    if not service.replica.ready:
        raise Unavailable("The server is still loading its projects.")
    return await health(service)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def scrape(service: Server, key: Caller) -> Response:
    """Prometheus metrics, for a key of any role that is not tied to a project."""
    if key.project is not None:
        raise Forbidden("The metrics cover every project, so they need a key that is not tied to one.")
    service.request_log.flush()
    return Response(
        await to_thread.run_sync(metrics.render, service.database), media_type=CONTENT_TYPE_LATEST
    )
