"""Puts the HTTP service together."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from copy import deepcopy
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from rulefuse.server.api import helper_process, metrics, problems
from rulefuse.server.api.body import without_frames
from rulefuse.server.api.heavy import Offload
from rulefuse.server.api.helpers import Helpers
from rulefuse.server.api.middleware import Middleware
from rulefuse.server.api.routes import (
    activity,
    analysis,
    classify,
    console,
    conversations,
    entities,
    examples,
    feedback,
    health,
    jobs,
    keys,
    labels,
    lists,
    messages,
    models,
    projects,
    quality,
    rasa,
    responses,
    review,
    revisions,
    rules,
    sequences,
    training,
    transfer,
    upkeep,
)
from rulefuse.server.api.service import Service, StillCompiling
from rulefuse.server.jobs import demo
from rulefuse.server.logs import configure_logging, log
from rulefuse.server.priority import stay_responsive
from rulefuse.server.settings import Settings, load_settings

ROUTERS = (
    classify.router,
    feedback.router,
    projects.router,
    projects.contents,
    rules.router,
    rules.edits,
    analysis.router,
    lists.router,
    lists.edits,
    revisions.router,
    revisions.edits,
    examples.router,
    responses.router,
    messages.router,
    labels.router,
    review.router,
    quality.router,
    activity.router,
    entities.router,
    transfer.router,
    training.router,
    jobs.router,
    models.router,
    conversations.router,
    sequences.router,
    sequences.serving,
    rasa.router,
    keys.router,
    keys.own,
    projects.admin,
    upkeep.router,
    upkeep.edits,
    health.probes,
    health.router,
    console.router,
)
_PROBLEM = {
    "description": "A problem document",
    "content": {problems.MEDIA_TYPE: {"schema": problems.ProblemDocument.model_json_schema()}},
}


def create_app() -> ASGIApp:
    """Called by uvicorn in each of its processes, after `rulefuse serve` has migrated the database."""
    settings = load_settings()
    configure_logging(settings.log_level)
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=(parent,), daemon=True).start()
    service = Service(settings)
    app = Middleware(_routes(service), service, Helpers(service, _help), settings.root_path)
    if not settings.allowed_origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=settings.allowed_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Content-Disposition", "ETag", "Location", "Retry-After", "X-Request-ID"],
    )


def _help(pipe: Connection, settings: Settings) -> None:
    helper_process.serve(pipe, settings, _routes)


def _routes(service: Service) -> FastAPI:
    # The offline variant serves the API browser's scripts itself, not from a CDN.
    app: FastAPI = FastAPIOffline(
        title="Rulefuse",
        version=health.VERSION,
        summary="Intent classification from word-level rules and a neural model.",
        lifespan=_lifespan,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": _PROBLEM, "503": _PROBLEM},
        exception_handlers={StillCompiling: _accepted} | dict.fromkeys(problems.EXPECTED, _refused),
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    for router in ROUTERS:
        app.include_router(router)
    app.add_exception_handler(Exception, _failed)
    app.openapi = partial(_document, app.openapi, service)  # type: ignore[method-assign]
    return app


def _document(build: Callable[[], dict[str, Any]], service: Service) -> dict[str, Any]:
    """Where the demo is loaded, a reader's first request goes to it, and not to the empty `default`."""
    document = build()
    if demo.NAME not in service.replica.link.catalogue.projects:
        return document
    document = deepcopy(document)
    schemas = document["components"]["schemas"]
    schemas["ClassifyRequest"]["examples"] = [{"text": demo.MESSAGE, "project": demo.NAME}]
    schemas["BatchRequest"]["examples"] = [{"texts": ["hello", demo.MESSAGE], "project": demo.NAME}]
    return document


def _stop_after(parent: BaseProcess) -> None:
    """An orphan of `serve --workers N` would hold the port with no compiler beside it."""
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    await service.replica.link.refresh()
    stay_responsive()
    chores = (service.replica.follow(), service.answer_counts.keep_flushing(), _gauge(service))
    tasks = [asyncio.create_task(chore) for chore in chores]
    log.info("serving", device=service.replica.runtime.device, version=health.VERSION)
    yield
    service.request_log.flush()
    await service.message_buffer.flush()
    await service.answer_counts.flush()
    for task in tasks:  # Only now: it is the follower that ends a wait for a frozen database.
        task.cancel()
    metrics.leave()


async def _gauge(service: Service) -> None:
    while True:
        metrics.QUEUE.set(len(service.batcher))
        metrics.MEMORY.set(service.replica.nbytes)
        await asyncio.sleep(1)


async def _refused(_: Request, error: Exception) -> Response:
    return problems.problem(without_frames(error))


async def _failed(_: Request, error: Exception) -> Response:
    if isinstance(error, Offload):
        raise error  # To the middleware, with nothing sent.
    return problems.problem(error)


async def _accepted(request: Request, waiting: StillCompiling) -> Response:
    without_frames(waiting)
    body = jobs.Job.of(waiting.job).model_dump_json()
    location = f"{request.scope['root_path']}/jobs/{waiting.job.id}"
    return Response(body, 202, {"Location": location}, "application/json")
