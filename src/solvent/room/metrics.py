"""For monitoring: Prometheus metrics and a health check. Both take an owner's or a viewer's token."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Response
from fastapi.responses import JSONResponse

from solvent.core import money
from solvent.core.clock import stamp
from solvent.room import api, responses
from solvent.store.venture import Venture
from solvent.venture import life, shifts
from solvent.venture.life import LAST_BEAT

router = APIRouter(prefix="/api", tags=["monitoring"])
QUIET = timedelta(minutes=5)


@router.get("/health")
def health(venture: Annotated[Venture, Depends(api.viewable)]) -> JSONResponse:
    """200 while the database answers and the scheduler is running; otherwise 503."""
    beat = LAST_BEAT.get(venture)
    healthy = beat is not None and venture.now() - beat < QUIET
    return JSONResponse({"healthy": healthy, "scheduler_beat_at": beat and stamp(beat)}, 200 if healthy else 503)


@router.get("/metrics", response_class=Response)
def metrics(venture: Annotated[Venture, Depends(api.viewable)]) -> Response:
    """In Prometheus's text format. What is UNKNOWN is NaN."""
    return Response(_exposition(venture), media_type="text/plain; version=0.0.4")


def _exposition(venture: Venture) -> bytes:
    from prometheus_client import CollectorRegistry, Gauge, generate_latest

    registry = CollectorRegistry()
    now = responses.status_of(venture)

    def gauge(name: str, about: str, label: str, values: Mapping[str, float | None]) -> None:
        metric = Gauge(f"solvent_{name}", about, ["venture", label], registry=registry)
        for key, value in values.items():
            metric.labels(venture.folder.root.name, key).set(float("nan") if value is None else value)

    amounts = {name: getattr(now.money, name, None) for name in ("available", "held", "spent", "reserve", "capital")}
    units = {
        name: None if a is None else float(money.units(a)) for name, a in {**amounts, "profit": now.profit}.items()
    }
    gauge("state", "1 for the state that it is in.", "state", {s: s == now.state for s in get_args(life.State)})
    gauge("money", "In the venture's currency.", "kind", units)
    gauge(
        "waiting",
        "For the owner.",
        "kind",
        {"requests": now.pending_requests, "notices": len(now.notices), "needs": len(now.needs_you)},
    )
    gauge("stagnation", "From 0 to 3.", "agent", {agent.name: agent.stagnation for agent in now.agents})
    gauge("shifts", "Ended since launch.", "outcome", shifts.outcomes(venture))
    return generate_latest(registry)
