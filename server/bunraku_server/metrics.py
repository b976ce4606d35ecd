"""The server's figures, in Prometheus' format."""

import time
from collections.abc import Iterator
from datetime import timedelta
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bunraku_server.data.folder import DataDir
from bunraku_server.fronts.figures import Figures
from bunraku_server.pool.pool import Pool

_SECONDS = (0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 120)
_MOST_DETAILS = 200


class _Collected(Collector):
    def __init__(self, figures: Figures) -> None:
        self._figures = figures

    def collect(self) -> Figures:
        return self._figures


class Metrics:
    """One front's counts, and what the database says of the whole server."""

    def __init__(self, data: DataDir, pool: Pool, expiry_warning: timedelta) -> None:
        self._data, self._pool, self._expiry_warning = data, pool, expiry_warning
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        requests = Counter("bunraku_requests", "Requests answered.", ["route", "status"], registry=registry)
        request_seconds = Histogram(
            "bunraku_request_seconds", "Time to answer a request.", ["route"], buckets=_SECONDS, registry=registry
        )
        # To find a series by its labels costs more than to count.
        self._requests = cache(requests.labels)
        self._request_seconds = cache(request_seconds.labels)
        self.compile_seconds = Histogram(
            "bunraku_compile_seconds", "Time that a catalog took in its worker.", buckets=_SECONDS, registry=registry
        )
        self.catalogs = Counter("bunraku_catalogs", "Catalog requests, by outcome.", ["outcome"], registry=registry)
        self._forwarded_reports = Counter(
            "bunraku_forwarded_reports", "Reports for the http processor, by outcome.", ["outcome"], registry=registry
        )
        self._compile_reasons = Counter(
            "bunraku_compile_reasons", "Why a catalog could not be reused.", ["cause", "detail"], registry=registry
        )
        self.reuse_checks = Counter(
            "bunraku_reuse_checks", "Reused catalogs that were compiled to compare.", ["outcome"], registry=registry
        )
        for outcome in ("equal", "different", "outdated"):
            self.reuse_checks.labels(outcome)
        self._details: set[str] = set()
        for outcome in ("compiled", "reused", "failed", "refused", "locked"):
            self.catalogs.labels(outcome)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._request_seconds(route).observe(seconds)

    def count_compile_reason(self, cause: str, detail: str) -> None:
        if len(self._details) < _MOST_DETAILS:
            self._details.add(detail)
        self._compile_reasons.labels(cause, detail if detail in self._details else "other").inc()

    def count_forwarded_report(self, outcome: str) -> None:
        self._forwarded_reports.labels(outcome).inc()

    def own_figures(self) -> Figures:
        return [*self._of_the_pool(), *self._registry.collect()]

    def render(self, of_the_fronts: Figures, by_health: dict[str, int]) -> bytes:
        health = _by("bunraku_node_health", "Nodes, by their health.", "health", by_health)
        return generate_latest(_Collected([*of_the_fronts, health, *self._of_the_database()]))

    def _of_the_pool(self) -> Iterator[Metric]:
        pool = self._pool
        yield GaugeMetricFamily("bunraku_compile_queue", "Requests that wait for a worker.", pool.waiting)
        yield _by("bunraku_workers", "Compile workers.", "state", pool.states())
        lost = CounterMetricFamily("bunraku_workers_lost", "Workers that died or were killed.", labels=["cause"])
        for cause, count in list(pool.losses.items()):
            lost.add_metric([cause], count)
        yield lost

    def _of_the_database(self) -> Iterator[Metric]:
        authority = self._data.authority
        yield _by("bunraku_nodes", "Nodes in the store.", "state", dict(self._data.pdb.node_states()))

        expiry = GaugeMetricFamily(
            "bunraku_certificate_expiry_timestamp_seconds", "When each runs out.", labels=["kind", "name"]
        )
        for kind, ends in zip(("ca", "crl"), authority.own_expiries(), strict=True):
            for name, end in ends.items():
                expiry.add_metric([kind, name], end.timestamp())
        own = self._data.ssl
        expiry.add_metric(["server", own.certname], own.certificate().not_valid_after_utc.timestamp())
        now, in_use = time.time(), authority.expiries()
        if soonest := next(((name, end) for name, end in in_use if end > now), None):
            expiry.add_metric(["soonest", soonest[0]], soonest[1])
        yield expiry
        horizon = now + self._expiry_warning.total_seconds()
        states = {
            "requested": authority.waiting_count(),
            "replaced": authority.replaced_count(),
            "valid": sum(end > horizon for _, end in in_use),
            "expiring": sum(now < end <= horizon for _, end in in_use),
            "expired": sum(end <= now for _, end in in_use),
        }
        yield _by("bunraku_certificates", "Certificates and requests that are not revoked.", "state", states)


def _by(name: str, summary: str, label: str, values: dict[str, int]) -> Metric:
    family = GaugeMetricFamily(name, summary, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
