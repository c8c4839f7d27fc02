"""What the world is going to do, in order of time."""

from collections.abc import Callable
from datetime import datetime, timedelta
from heapq import heappop, heappush
from itertools import count

from solvent.core.clock import Clock


class Agenda:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._coming: list[tuple[datetime, int, Callable[[], object]]] = []
        self._numbers = count()

    def after(self, hours: float, step: Callable[[], object]) -> None:
        heappush(self._coming, (self._clock.now() + timedelta(hours=hours), next(self._numbers), step))

    def catch_up(self) -> None:
        while self._coming and self._coming[0][0] <= self._clock.now():
            heappop(self._coming)[2]()
