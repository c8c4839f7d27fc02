"""Taking turns at a model. The wait comes before the hold and the call, so no timeout or limit is charged for it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256

from solvent.core import locks
from solvent.store.venture import Venture

HOSTED_CONCURRENCY = 20


@contextmanager
def turn(venture: Venture, name: str, cancelled: Callable[[], bool]) -> Iterator[None]:
    """Also returns when `cancelled`; the gate then refuses the call."""
    model = venture.settings.models[name]
    local = model.is_local
    queue = sha256(model.url.encode()).hexdigest()[:12] if local else name
    while True:
        for place in range(model.concurrency or (1 if local else HOSTED_CONCURRENCY)):
            with locks.trying(venture.folder.lock(f"model-{queue}-{place}"), attempts=1) as got:
                if got or cancelled():
                    yield
                    return
        time.sleep(0.02)
