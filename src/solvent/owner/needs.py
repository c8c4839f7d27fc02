"""What the core needs of the owner."""

from collections.abc import Iterator

from solvent.core.text import count
from solvent.gate import alerts, requests
from solvent.gate.needs import Need, Needs, Rank, Remedy
from solvent.store.venture import Venture


def _requests(venture: Venture) -> Iterator[Need]:
    if waiting := len(requests.pending(venture)):
        decide = Remedy("Decide", "requests", "/inbox")
        yield Need("request", f"{count(waiting, 'request')} waiting.", (decide,), Rank.DECISION)


def _notices(venture: Venture) -> Iterator[Need]:
    for notice in alerts.notices(venture):
        yield Need(notice.key.partition(":")[0], notice.text)


FEATURE = (Needs(_requests), Needs(_notices))
