"""The table `usage`: each model's calls and tokens, by the venture's day."""

from dataclasses import dataclass
from datetime import date

from solvent.store.venture import Venture


@dataclass(frozen=True)
class Used:
    calls: int = 0
    tokens: int = 0


def on(venture: Venture, day: date, model: str) -> Used:
    sql = "SELECT calls, tokens FROM usage WHERE day = ? AND model = ?"
    return venture.store.row(Used, sql, day, model) or Used()


def total(venture: Venture, model: str) -> Used | None:
    """None if the model was never called."""
    sql = (
        "SELECT CAST(SUM(calls) AS BIGINT) AS calls, CAST(SUM(tokens) AS BIGINT) AS tokens "
        "FROM usage WHERE model = ? GROUP BY model"
    )
    return venture.store.row(Used, sql, model)


def add(venture: Venture, day: date, model: str, calls: int, tokens: int) -> None:
    venture.store.run(
        "INSERT INTO usage VALUES (?, ?, ?, ?) ON CONFLICT (day, model) "
        "DO UPDATE SET calls = usage.calls + excluded.calls, tokens = usage.tokens + excluded.tokens",
        *(day, model, calls, tokens),
    )
