"""Prometheus metrics. `rulefuse serve` sets PROMETHEUS_MULTIPROC_DIR, so a scrape sums all its processes."""

from collections import Counter as Tally
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from rulefuse.errors import Unavailable
from rulefuse.server.store import jobs
from rulefuse.server.store.database import Database

_BUCKETS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)

_LATENCY = Histogram(
    "rulefuse_request_seconds", "Time to answer", ["route", "method", "status"], buckets=_BUCKETS
)
_ANSWERS = Counter("rulefuse_answers", "Classified messages", ["project", "source"])
_FALLBACKS = Counter("rulefuse_fallbacks", "Refused messages", ["project", "reason"])
QUEUE = Gauge("rulefuse_inference_queue", "Messages waiting for the model", multiprocess_mode="livesum")
MEMORY = Gauge("rulefuse_loaded_bytes", "Rules and models in memory", multiprocess_mode="livesum")

# Looking up labels takes longer than counting.
latency = cache(_LATENCY.labels)
answers = cache(_ANSWERS.labels)
fallbacks = cache(_FALLBACKS.labels)


class _Jobs(Collector):
    """Read from the database, so every replica reports the same figures: aggregate them with `max`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        ended = CounterMetricFamily("rulefuse_jobs", "Jobs that have ended", labels=["kind", "status"])
        waiting = GaugeMetricFamily("rulefuse_open_jobs", "Jobs queued or running", labels=["kind", "status"])
        up = 0
        with suppress(Unavailable), self._database.read() as session:
            for row in jobs.totals(session):
                ended.add_metric([row.kind, row.status], row.total)
            for labels, total in Tally((job.kind, job.status) for job in jobs.unfinished(session)).items():
                waiting.add_metric(labels, total)
            up = 1
        yield from (
            ended,
            waiting,
            GaugeMetricFamily("rulefuse_database_up", "1 if the database answers", up),
        )


def render(database: Database) -> bytes:
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    registry.register(_Jobs(database))
    return generate_latest(registry)
