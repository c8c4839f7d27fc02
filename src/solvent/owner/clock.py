"""A clock that jumps: the question for the owner when it leaps ahead, and the repairs when it is set back."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from solvent.books import rent
from solvent.core import schedule
from solvent.core.clock import span, stamp
from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.evidence.journal import files
from solvent.gate import alerts
from solvent.store import gaps
from solvent.store.gaps import Gap
from solvent.store.venture import Venture
from solvent.venture import wakes

NOTICE = "clock"
SET_BACK = timedelta(hours=1)
"""A smaller step is waited out, so that no slot is worked twice."""
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+\+00:00")
_PAST = {
    "actions": ("started_at",),
    "requests": ("created_at", "reminded_at", "decided_at"),
    "shifts": ("queued_at", "started_at", "ended_at"),
    "notices": ("since_at",),
    "workers": ("seen_at",),
    "pages": ("fetched_at",),
    "sites": ("deployed_at",),
    "mail_sent": ("at",),
    "mail_received": ("at",),
    "tasks": ("added_at", "changed_at"),
    "submissions": ("changed_at",),
    "snapshots": ("taken_at",),
    "reports": ("at",),
}
"""When things happened, where a limit or a wait counts from that. The log keeps the times as they were read."""


def watch(venture: Venture) -> None:
    """Call it before acting on the time."""
    if _set_back_by(venture):
        with venture.store.write():
            if step := _set_back_by(venture):
                _go_back(venture, step)
    rent.charge(venture)
    if text := question(venture):
        alerts.notice(venture, NOTICE, text)
    else:
        alerts.clear(venture, NOTICE)


def question(venture: Venture) -> str:
    if not (found := gaps.unanswered(venture)):
        return ""
    length = span(sum((gap.length for gap in found), timedelta()))
    owed = sum(gap.rent * len(gap.days(venture)) for gap in found)
    waiting = f"Rent of {venture.show(owed)}, deadlines" if owed else "Deadlines"
    return (
        f"Solvent did not see {length} pass, from {venture.local(found[0].since)}. Did they? {waiting} and the "
        "journal wait for your answer: `solvent clock --passed`, or `--wrong`. Putting the clock right answers too."
    )


def answer(venture: Venture, *, passed: bool) -> int:
    """Gives the rent that it took."""
    with venture.store.write():
        watch(venture)
        if not (asked := gaps.unanswered(venture)):
            raise SolventError("There is no question about the clock.", "Nothing was changed.")
        said = [
            replace(gap, answer=gap.answer or ("passed" if passed else "wrong")) for gap in gaps.RECORDED.get(venture)
        ]
        gaps.RECORDED.put(venture, said)
        data = {"answer": "passed" if passed else "wrong", "gaps": [gap.since for gap in asked], "intervention": True}
        venture.log.append("owner.answered_clock", data, actor=OWNER, standing="confirmed")
        alerts.clear(venture, NOTICE)
        return sum(rent.charge_gap(venture, gap) for gap in asked) if passed else 0


def _set_back_by(venture: Venture) -> timedelta | None:
    seen = gaps.SEEN_AT.get(venture)
    return step if seen and (step := seen - venture.now()) > SET_BACK else None


def _go_back(venture: Venture, step: timedelta) -> None:
    now, known = venture.now(), gaps.RECORDED.get(venture)
    undone = next((gap for gap in known if gap.since - SET_BACK <= now < gap.until), None)
    if undone:
        _undo(venture, undone, known)
    # After a long step that undoes no jump, the new time may be the wrong one, so the records stay as they are.
    if undone or step < gaps.SHORTEST:
        _move_deadlines(venture, step)
        _move_records(venture)
        _reopen_days(venture)
    _end_waits(venture)
    gaps.SEEN_AT.put(venture, now)
    alerts.send(
        venture, NOTICE, f"This machine's clock was set back by {span(step)}. Schedules count from the new time."
    )


def _undo(venture: Venture, gap: Gap, known: list[Gap]) -> None:
    """What is left of the gap is still asked about, if it is long."""
    left = replace(gap, until=venture.now())
    gaps.RECORDED.put(venture, known[: known.index(gap)] + ([left] if left.length >= gaps.SHORTEST else []))
    rent.go_back_to(venture, venture.day_of(gap.since) + timedelta(days=1))


def _move_deadlines(venture: Venture, step: timedelta) -> None:
    """A term that began while the clock was ahead keeps its length."""
    store, now = venture.store, venture.now()
    ahead = [
        (
            "requests",
            "expires_at",
            store.all("SELECT * FROM requests WHERE created_at > ? OR decided_at > ?", now, now),
        ),
        ("tokens", "expires_at", store.all("SELECT * FROM tokens WHERE created_at > ?", now)),
        ("tasks", "lease_until_at", store.all("SELECT * FROM tasks WHERE changed_at > ?", now)),
    ]
    given = {event.data["grant"] for event in venture.log.scan(kinds=("grant.given",)) if event.at > now}
    ahead.append(("grants", "until_at", [row for row in store.all("SELECT * FROM grants") if row["id"] in given]))
    for table, column, rows in ahead:
        for row in (row for row in rows if row[column]):
            store.update(table, row["id"], **{column: row[column] - step})
    if mission := store.get("mission"):  # whose deadline counts from its start
        started = datetime.fromisoformat(mission["started_at"])
        store.put(
            "mission", {**_no_later_than(mission, now), "started_at": started - step if started > now else started}
        )


def _move_records(venture: Venture) -> None:
    now = venture.now()
    for table, columns in _PAST.items():
        for column in columns:
            venture.store.run(f"UPDATE {table} SET {column} = ? WHERE {column} > ?", now, now)
    venture.store.run("DELETE FROM observations WHERE due_at > ?", now)


def _reopen_days(venture: Venture) -> None:
    """A day that was written up before it was over is written again."""
    store, today = venture.store, venture.today()
    store.run("DELETE FROM journal_days WHERE day >= ?", today)
    for day in files.days(venture):
        if day > today:
            files.path_of(venture, day).unlink()
    yesterday = str(today - timedelta(days=1))
    for key in ("briefed_on", "reviewed_on"):
        if store.get(key, "") > yesterday:
            store.put(key, yesterday)
    if published := store.get("journal_published"):
        store.put("journal_published", {place: min(day, yesterday) for place, day in published.items()})


def _end_waits(venture: Venture) -> None:
    """Every slot, sleep, retry and probe now lies too far ahead."""
    store, now = venture.store, venture.now()
    for row in store.all("SELECT key FROM state WHERE key NOT IN ('launched_at', 'mission', ?)", gaps.RECORDED.key):
        if (moved := _no_later_than(kept := store.get(row["key"]), now)) != kept:
            store.put(row["key"], moved)
    store.forget("stripe_cursor")  # it has passed over whatever was paid meanwhile
    for agent in venture.settings.staff:
        timing, chooses = wakes.timing(venture, agent), venture.settings.agents[agent].schedule == schedule.SELF
        waits = {"woken_at": timing.woken_at and now, "sleeps_until_at": now if chooses else None}
        wakes.change(venture, agent, schedule="", backs_off_until_at=None, **waits)
    wakes.lift_limits(venture)


def _no_later_than(value: Any, now: datetime) -> Any:
    if isinstance(value, dict):
        return {key: _no_later_than(item, now) for key, item in value.items()}
    return min(value, stamp(now)) if isinstance(value, str) and _STAMP.fullmatch(value) else value
