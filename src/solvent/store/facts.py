"""Small values that need no table of their own, such as a cursor or a time."""

import re
from collections.abc import Collection
from copy import copy
from datetime import datetime
from typing import Generic, Protocol, Self, TypeVar, get_args

from solvent.core.clock import stamp
from solvent.core.decoder import decode
from solvent.store.database import Store

T = TypeVar("T")
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+\+00:00")


class HasStore(Protocol):
    @property
    def store(self) -> Store: ...


class Fact(Generic[T]):
    """Declare it with its type: `LAST_READ = Fact[datetime | None]("last_read", None)`."""

    __orig_class__: object

    def __init__(self, key: str, default: T) -> None:
        self.key = key
        self._default = default

    def of(self, name: object) -> Self:
        """One for each agent, model or the like, kept under KEY:NAME."""
        other = type(self)(f"{self.key}:{name}", self._default)
        other.__orig_class__ = self.__orig_class__
        return other

    def get(self, venture: HasStore) -> T:
        stored = venture.store.get(self.key)
        value: T = copy(self._default) if stored is None else decode(get_args(self.__orig_class__)[0], stored)
        return value

    def put(self, venture: HasStore, value: T) -> None:
        venture.store.put(self.key, value)

    def forget(self, venture: HasStore) -> None:
        venture.store.forget(self.key)


def cap_times(venture: HasStore, latest: datetime, *, other_than: Collection[str]) -> None:
    """Replaces every later time by `latest`, in all facts but those with these keys."""
    for key in set(venture.store.fact_keys()).difference(other_than):
        if (capped := _capped(value := venture.store.get(key), stamp(latest))) != value:
            venture.store.put(key, capped)


def _capped(value: object, latest: str) -> object:
    if isinstance(value, dict):
        return {key: _capped(item, latest) for key, item in value.items()}
    return min(value, latest) if isinstance(value, str) and _STAMP.fullmatch(value) else value
