"""Taking turns at a model. The wait comes before the hold and the call, so no timeout or limit is charged for it."""

import ipaddress
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256

from solvent.core import locks
from solvent.core.settings.models import ModelSettings
from solvent.store.venture import Venture

HOSTED_CONCURRENCY = 20


def is_local(model: ModelSettings) -> bool:
    """Free and on a private address: somebody's own machine, which loads one model at a time."""
    if model.price is None or model.price.input or model.price.output or model.subscription:
        return False
    try:
        return ipaddress.ip_address(model.host).is_private
    except ValueError:
        return "." not in model.host or model.host.endswith((".local", ".lan", ".internal"))


@contextmanager
def turn(venture: Venture, name: str, cancelled: Callable[[], bool]) -> Iterator[None]:
    """Also returns when `cancelled`; the gate then refuses the call."""
    model = venture.settings.models[name]
    local = is_local(model)
    queue = sha256(model.url.encode()).hexdigest()[:12] if local else name
    while True:
        for place in range(model.concurrency or (1 if local else HOSTED_CONCURRENCY)):
            with locks.trying(venture.folder.lock(f"model-{queue}-{place}"), attempts=1) as got:
                if got or cancelled():
                    yield
                    return
        time.sleep(0.02)
