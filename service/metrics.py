"""Prometheus metrics. Those about jobs come from the database, so they cover every worker."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from passblame.verdict import Outcome
from service.context import Service
from service.store.database import UNAVAILABLE, now
from service.store.tables import Job, JobStatus


class Metrics:
    def __init__(self, service: Service) -> None:
        self.registry = CollectorRegistry()
        self.registry.register(_State(service))
        self.requests = Histogram(
            "passblame_http_request_seconds",
            "Time until the response starts.",
            ["route", "status"],
            registry=self.registry,
        )


class _State(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        try:
            with self._service.database.read() as session:
                stored = list(_about_jobs(session))
        except UNAVAILABLE:
            stored = []
        yield from stored
        yield _gauge("database_up", "Whether the database answers.", bool(stored))
        broker_up = self._service.broker.backlog() is not None
        yield _gauge("broker_up", "Whether the broker answers.", broker_up)
        confined = self._service.confinement_problem is None
        yield _gauge("confined", "Whether the confinement passed its test at start.", confined)


def _about_jobs(session: Session) -> Iterator[Metric]:
    for name, column, values in (
        ("jobs", Job.status, JobStatus),
        ("verdicts", Job.outcome, Outcome),
    ):
        rows = session.execute(select(column, func.count()).group_by(column))
        counts = {row[0]: row[1] for row in rows}
        family = GaugeMetricFamily(
            f"passblame_{name}", f"Stored jobs, by {column.key}.", labels=[column.key]
        )
        for value in values:
            family.add_metric([value], counts.get(value, 0))
        yield family

    oldest = session.scalar(select(func.min(Job.created_at)).where(Job.status == JobStatus.QUEUED))
    waited = (now(session) - oldest).total_seconds() if oldest else 0
    yield _gauge("oldest_queued_seconds", "The age of the oldest queued job.", waited)
    retried = session.execute(select(func.count()).where(Job.attempts > 1)).scalar_one()
    yield _gauge("jobs_retried", "Stored jobs that took more than one attempt.", retried)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"passblame_{name}", meaning, value=float(value))
