"""One JSON object a line, on standard error. Callers never pass message text or keys."""

import atexit
import logging
from typing import Any, BinaryIO, cast

import orjson
import structlog
from structlog.typing import FilteringBoundLogger, Processor

from rulefuse.server.log_sink import sink

log: FilteringBoundLogger = structlog.get_logger()


def configure_logging(level: str) -> None:
    atexit.register(sink.drain)
    shared: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared, structlog.processors.JSONRenderer(orjson.dumps)],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.BytesLoggerFactory(cast(BinaryIO, sink)),
        cache_logger_on_first_use=True,
    )
    libraries: dict[str, Any] = {"foreign_pre_chain": [structlog.stdlib.add_logger_name, *shared]}
    handler = logging.StreamHandler(sink)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(structlog.processors.JSONRenderer(), **libraries)
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    # DBOS adds a plain-text handler of its own unless its logger already has one.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False
