"""Prometheus metrics. `serve --workers N` sets PROMETHEUS_MULTIPROC_DIR, so that a scrape sums all N."""

import os
from collections import Counter as Tally
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead
from prometheus_client.registry import Collector
from sqlalchemy.orm import Session

from rulefuse.server.store import jobs, quality

_BUCKETS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
# Each intent is a time series, and a project may have thousands.
INTENTS_EACH_PROJECT, INTENTS = 200, 5_000
OTHER_INTENTS = "(other)"

_LATENCY = Histogram(
    "rulefuse_request_seconds", "Time to answer", ["route", "method", "status"], buckets=_BUCKETS
)
_ANSWERS = Counter("rulefuse_answers", "Classified messages", ["project", "source"])
_FALLBACKS = Counter("rulefuse_fallbacks", "Refused messages", ["project", "reason"])
_INTENTS = Counter("rulefuse_intent_answers", "Answers by intent", ["project", "intent"])
_FEEDBACK = Counter("rulefuse_feedback", "Feedback on answers", ["project", "right"])
QUEUE = Gauge("rulefuse_inference_queue", "Messages waiting for the model", multiprocess_mode="livesum")
MEMORY = Gauge("rulefuse_loaded_bytes", "Rules and models in memory", multiprocess_mode="livesum")

disable_created_metrics()  # type: ignore[no-untyped-call]
_OWN = CollectorRegistry()
for _metric in (_LATENCY, _ANSWERS, _FALLBACKS, _INTENTS, _FEEDBACK, QUEUE, MEMORY):
    _OWN.register(_metric)

# Looking up labels takes longer than counting.
latency = cache(_LATENCY.labels)
answers = cache(_ANSWERS.labels)
fallbacks = cache(_FALLBACKS.labels)
feedback = cache(_FEEDBACK.labels)
_of_intent = cache(_INTENTS.labels)
_named: defaultdict[str, set[str]] = defaultdict(set)


def intent_answers(project: str, intent: str) -> Counter:
    """The first intents that a process answers get a series of their own, and the rest share one."""
    named = _named[project]
    if len(named) < INTENTS_EACH_PROJECT and _of_intent.cache_info().currsize < INTENTS:
        named.add(intent)
    return _of_intent(project, intent if intent in named else OTHER_INTENTS)


def of_jobs(session: Session) -> list[Metric]:
    """Read from the database, so every replica reports the same figures: aggregate them with `max`."""
    ended = CounterMetricFamily("rulefuse_jobs", "Jobs that have ended", labels=["kind", "status"])
    waiting = GaugeMetricFamily("rulefuse_open_jobs", "Jobs queued or running", labels=["kind", "status"])
    for row in jobs.totals(session):
        ended.add_metric([row.kind, row.status], row.total)
    for labels, total in Tally((job.kind, job.status) for job in jobs.unfinished(session)).items():
        waiting.add_metric(labels, total)
    return [ended, waiting]


def of_quality(session: Session) -> list[Metric]:
    """A project is left out from when it changes until it has been measured again."""
    shares = GaugeMetricFamily(
        "rulefuse_quality", "Shares measured on labelled samples", labels=["project", "figure", "bound"]
    )
    for project, figures in quality.current(session).items():
        for figure in ("answers_right", "requests_answered", "out_of_scope"):
            for bound, share in (figures[figure] or {}).items():
                shares.add_metric([project, figure, bound], share)
    return [shares]


def of_service(database_up: bool, workers: dict[str, int] | None) -> list[Metric]:
    serving = GaugeMetricFamily("rulefuse_workers", "Live workers that serve the queue", labels=["queue"])
    for queue, total in (workers or {}).items():
        serving.add_metric([queue], total)
    return [serving, GaugeMetricFamily("rulefuse_database_up", "1 if the database answers", database_up)]


@dataclass
class _Collected(Collector):
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


def render(more: list[Metric]) -> bytes:
    counted = _OWN
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        counted = CollectorRegistry()
        MultiProcessCollector(counted)  # type: ignore[no-untyped-call]
    return generate_latest(counted) + generate_latest(_Collected(more))


def leave() -> None:
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        mark_process_dead(os.getpid())  # type: ignore[no-untyped-call]
