"""Liveness, readiness and metrics."""

from contextlib import suppress
from importlib.metadata import version

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field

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
    workers: dict[str, int] | None = Field(
        description="How many serve each queue. With 0 its jobs wait. Null without the database."
    )


@probes.get("/health")
async def health(service: Server) -> Health:
    """The process is alive."""
    link = service.replica.link
    return Health(device=service.replica.runtime.device, database=link.connected, workers=link.workers)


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
    stored = []
    with suppress(Unavailable):
        stored = await service.transact(
            lambda session: metrics.of_jobs(session) + metrics.of_quality(session)
        )
    now = metrics.of_service(len(stored) > 0, service.replica.link.workers)
    return Response(
        await service.compute(lambda: metrics.render(stored + now)), media_type=CONTENT_TYPE_LATEST
    )
