"""Shifts that made nothing and yet are no stall: they took in news, or it is a buyer's turn."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from solvent.books import orders
from solvent.evidence import marks
from solvent.evidence.events import AgentWaiting
from solvent.evidence.stalls.verdicts import Sign, Verdict
from solvent.evidence.steps import Step
from solvent.gate import news
from solvent.store.facts import Fact
from solvent.store.venture import Venture
from solvent.venture.events import AgentWoken
from solvent.venture.shifts import Shift

SHORT = 8
"""Tool calls."""
TO_ANSWER, TO_PAY = timedelta(days=3), timedelta(days=7)
"""How long it stays a buyer's turn."""
_NEWS_JUDGED = Fact[int]("stall_news", 0)


def is_harmless(shift: Shift, steps: Sequence[Step], verdict: Verdict) -> bool:
    """Whether it was short, and neither looped, sent the same again nor made claims."""
    return len(steps) <= SHORT and shift.outcome != "looping" and not verdict.signs & {Sign.REWORDED, Sign.CLAIMS}


def took_in_news(venture: Venture, agent: str, verdicts: Sequence[Verdict]) -> bool:
    """Whether the shift that just ended was the first to be shown some news. Ask once, after every shift."""
    judged, seen = _NEWS_JUDGED.of(agent), news.seen(venture, agent)
    if seen <= (before := judged.get(venture)):
        return False
    with venture.store.write():
        judged.put(venture, seen)
    if all(event.actor == agent for event in news.after(venture, agent, before) if event.seq <= seen):
        return False  # its own reminders and jobs
    # Or else a trickle of spam would hide an agent that checks the same thing on every wake.
    last = verdicts[-1]
    if Sign.TARGETS not in last.signs or not (
        last.repeats_last or any(Sign.TARGETS in it.signs for it in verdicts[-2:-1])
    ):
        return True
    first = news.after(venture, agent, before, limit=1)
    woken = venture.log.events(after=first[0].seq, kinds=[AgentWoken], last=50) if first else []
    return any(AgentWoken.of(event).agent == agent for event in woken)


def buyers_turn_since(venture: Venture, shift: Shift) -> datetime | None:
    """Since when the venture has waited for a buyer. None if it does not, or if it owes one an order."""
    patience: dict[marks.StageName, timedelta] = {"signal": TO_ANSWER, "proposal": TO_PAY}
    # A stranger may never answer, so the agent must say that this is what it is doing.
    if venture.log.events(shift=shift.id, kinds=[AgentWaiting], first=1):
        patience["contact"] = TO_ANSWER
    times = {stage: marks.last_awaited(venture, stage) for stage in patience}
    since = max((at for stage, at in times.items() if at and venture.now() - at < patience[stage]), default=None)
    return None if not since or orders.open_orders(venture) else since
