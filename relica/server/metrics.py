"""`/metrics` for Prometheus. Without a token, the route and its timer do not exist."""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import hdrs, web
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from relica.durable.metrics import DurableCollector
from relica.matchmaking.directory import Directory
from relica.server.edge import EDGE, Edge
from relica.server.handoff import Worker
from relica.server.requests import bearer_token
from relica.server.wiring import Parts
from relica.sim import Refused
from relica.tasks import in_background, lateness

_STALL_PROBE_SECONDS = 0.02
_STALL_BUCKETS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 5)


class _EdgeCollector(Collector):
    """Reads this process's sockets and rooms for Prometheus."""

    def __init__(self, edge: Edge, directory: Directory) -> None:
        self._directory = directory
        self._edge = edge

    def collect(self) -> Iterator[Metric]:
        edge, traffic = self._edge, self._edge.traffic
        for name, description, level in (
            ("rooms", "Rooms open to clients.", len(self._directory.rooms)),
            ("seats", "Seats reserved, taken or kept.", self._directory.seat_count),
            ("sockets", "Open sockets.", edge.sockets.count),
        ):
            yield GaugeMetricFamily(f"relica_{name}", description, level)
        for name, description, total in (
            ("sent_bytes", "Bytes of messages sent, as framed.", traffic.bytes_sent),
            ("sent_messages", "Messages sent, once for each receiver.", traffic.messages_sent),
            ("received_bytes", "Bytes read from sockets.", traffic.bytes_received),
            ("received_messages", "Messages received.", traffic.messages_received),
        ):
            yield CounterMetricFamily(f"relica_{name}", description, total)
        refusals = CounterMetricFamily(
            "relica_refusals", "Requests refused and sockets dropped.", labels=["reason"]
        )
        for reason, count in traffic.refusals.items():
            refusals.add_metric([reason], count)
        yield refusals


class _AllWorkers(Collector):
    """Labelled rather than summed, since a sum would fall when one worker restarts."""

    def __init__(self, texts: dict[int, bytes]) -> None:
        self._texts = texts

    def collect(self) -> Iterator[Metric]:
        families: dict[str, Metric] = {}
        for worker, text in sorted(self._texts.items()):
            for family in text_string_to_metric_families(text.decode()):
                for sample in family.samples:
                    sample.labels["worker"] = str(worker)
                if (first := families.setdefault(family.name, family)) is not family:
                    first.samples += family.samples
        yield from families.values()


async def _watch_stalls(histogram: Histogram) -> None:
    while True:
        histogram.observe(await lateness(_STALL_PROBE_SECONDS))


@contextmanager
def serving_metrics(
    app: web.Application, parts: Parts, game_registry: CollectorRegistry, worker: Worker | None
) -> Iterator[None]:
    edge, member = app[EDGE], parts.cluster
    token = edge.settings.metrics_token.encode()
    if not token:
        yield
        return
    registry = CollectorRegistry()
    registry.register(_EdgeCollector(edge, parts.directory))
    if parts.durable:
        registry.register(DurableCollector(parts.durable.rooms))
    ProcessCollector(registry=registry)
    stalls = Histogram(
        "relica_loop_stall_seconds",
        "How late the event loop runs a timer.",
        buckets=_STALL_BUCKETS,
        registry=registry,
    )

    def own_text() -> bytes:
        return generate_latest(registry) + generate_latest(game_registry)

    async def answer(_: object) -> bytes:
        return own_text()

    member.mesh.calls["metrics"] = answer

    async def metrics(request: web.Request) -> web.Response:
        if not hmac.compare_digest((bearer_token(request) or "").encode(errors="replace"), token):
            raise Refused("unauthorized", "send the metrics token as Authorization: Bearer TOKEN")
        body = own_text()
        if worker:
            answers = await member.mesh.ask(member.siblings(), "metrics")
            texts = {peer.status.worker: text for peer, text in answers.items()}
            body = generate_latest(_AllWorkers({**texts, worker.number: body}))
        return web.Response(body=body, headers={hdrs.CONTENT_TYPE: CONTENT_TYPE_LATEST})

    app.router.add_get("/metrics", metrics)
    with in_background(_watch_stalls(stalls)):
        yield
