"""What an agent has yet to be told: the owner's messages and decisions, and what happened outside."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from solvent.core.events import OWNER, SOLVENT, Event, Standing
from solvent.gate import waker
from solvent.gate.events import NewsPosted
from solvent.store.facts import Fact
from solvent.store.log import to_event
from solvent.store.venture import Venture

OWNER_HEARD_AT = Fact[datetime | None]("owner_heard_at", None)
"""So that a brief can say how long the owner has been silent."""
_SEEN = Fact[int]("seen", 0)
Waiting = Literal["", "owner", "buyer", "order"]
"""Who or what waits on an item. Such news goes first, and its shift may spend the kept part of the daily limit."""
MANY = 50
"""Unread items that are worth a shift, however routine."""
LONGEST = 8000
"""Bytes in one item."""


def post(
    venture: Venture,
    agent: str,
    text: str,
    *,
    by: str = SOLVENT,
    wake: str | None = None,
    chain: int | None = None,
    waiting: Waiting = "",
    routine: bool = False,
    group: str = "",
) -> int:
    """`wake` is a few impersonal words on why it cannot wait for the agent's next shift. See `waker.wake`."""
    with venture.store.write():
        standing: Standing = "reported" if by in venture.settings.agents else "observed"
        posted = NewsPosted(to=[agent], routine=routine, group=group)
        seq = venture.log.append(posted, actor=by, standing="confirmed" if by == OWNER else standing, body=text)
        address(venture, seq, [agent], waiting)
        if wake:
            waker.wake(venture, agent, wake, by=by, chain=chain)
    return seq


def address(venture: Venture, seq: int, agents: Sequence[str], waiting: Waiting = "") -> None:
    """Has the body of an event shown to these agents."""
    venture.store.run_many("INSERT INTO news VALUES (?, ?, ?)", [(agent, seq, waiting) for agent in agents])


def after(venture: Venture, agent: str, seq: int, limit: int = 50) -> list[Event]:
    sql = "SELECT events.* FROM news JOIN events USING (seq) WHERE agent = ? AND news.seq > ? ORDER BY news.seq LIMIT ?"
    return [to_event(row) for row in venture.store.all(sql, agent, seq, limit)]


def waiting(venture: Venture, agent: str, seq: int) -> dict[int, str]:
    """By number, the items after `seq` on which someone waits."""
    sql = "SELECT seq, waiting FROM news WHERE agent = ? AND seq > ? AND waiting <> '' ORDER BY seq"
    return venture.store.pairs(int, str, sql, agent, seq)


def own(venture: Venture, agent: str, seq: int) -> list[int]:
    """The items after `seq` that come from the agent's own reminders and jobs."""
    sql = "SELECT seq, actor FROM news JOIN events USING (seq) WHERE agent = ? AND news.seq > ? AND actor = agent"
    return sorted(venture.store.pairs(int, str, sql, agent, seq))


def any_to_act_on(venture: Venture, agent: str, seq: int) -> bool:
    items = after(venture, agent, seq, MANY)
    return len(items) == MANY or any(it.kind != NewsPosted.KIND or not NewsPosted.of(it).routine for it in items)


def any_from_owner(venture: Venture, agent: str, seq: int) -> bool:
    sql = "SELECT seq FROM news JOIN events USING (seq) WHERE agent = ? AND news.seq > ? AND actor = ? LIMIT 1"
    return venture.store.value(sql, agent, seq, OWNER) is not None


def seen(venture: Venture, agent: str) -> int:
    """The last item that the agent was shown in an earlier shift, whether or not that shift finished."""
    return _SEEN.of(agent).get(venture)


def note_seen(venture: Venture, agent: str, seq: int) -> None:
    if seq > seen(venture, agent):
        _SEEN.of(agent).put(venture, seq)


def hear_owner(venture: Venture) -> None:
    OWNER_HEARD_AT.put(venture, venture.now())
