"""A venture is live, paused, closing or ended. The stop lies over all four, and is kept apart from them."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Literal

from solvent.books import capital, funds, profit, rent
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, SOLVENT
from solvent.gate import alerts, news, owed
from solvent.store import gaps
from solvent.store.facts import Fact
from solvent.store.venture import Venture
from solvent.venture import wakes

OUT_OF_MONEY = "out_of_money"
DISK = "disk"
CALLED_OFF = "called_off_since"
CALLED_OFF_SINCE = Fact[int | None](CALLED_OFF, None)
"""After a correction revived the venture: the event from which what Solvent took down is to be put back."""


class Ending(SolventError):
    def __init__(self) -> None:
        super().__init__("The venture is ending.")


@dataclass(frozen=True)
class Life:
    phase: Literal["live", "paused", "closing", "ended"] = "live"
    cause: str = ""
    reason: str = ""
    since: str = ""

    def paused_for(self, cause: str) -> bool:
        return self.phase == "paused" and self.cause == cause

    @property
    def after_ending(self) -> str:
        """Why it ended, and the way back if there is one."""
        return self.reason if self.cause == "mission" else f"{self.reason} `solvent fund` revives it."


def current(venture: Venture) -> Life:
    return Life(**venture.store.get("life", {}))


def _enter(venture: Venture, kind: str, life: Life) -> None:
    venture.store.put("life", {**asdict(life), "since": venture.now()})
    venture.log.append(kind, {"cause": life.cause}, body=life.reason or None)


def pause(venture: Venture, cause: str, reason: str) -> None:
    """No shift is scheduled until `revive`. `reason` should tell the owner what to do."""
    with venture.store.write():
        if (now := current(venture)).phase == "live" or (now.phase == "paused" and now.cause != cause):
            _enter(venture, "venture.paused", Life("paused", cause, reason))
            alerts.send(venture, "paused", f"Paused. {reason}")


def close(venture: Venture, cause: str, reason: str) -> None:
    """Begins the ending: the lead's closing shift comes next, and then `end`."""
    with venture.store.write():
        if current(venture).phase in ("live", "paused"):
            sentence = reason if reason.endswith((".", "!", "?")) else f"{reason}."
            _enter(venture, "venture.closing", Life("closing", cause, sentence))


def end(venture: Venture, last_words: str = "") -> None:
    with venture.store.write():
        if (now := current(venture)).phase == "closing":
            _enter(venture, "venture.ended", Life("ended", now.cause, now.reason))
            rent.end(venture)
            venture.store.put("ran_out_at", funds.position(venture).available)
            text = f"The venture has ended. {now.after_ending} Its files remain."
            alerts.send(venture, "ended", "\n".join(filter(None, (text, owed.describe(venture), last_words))))


def revive(venture: Venture, why: str, *, by: str = SOLVENT) -> None:
    with venture.store.write():
        if (now := current(venture)).phase == "live":
            return
        if now.phase != "paused":
            rent.start(venture)
        if now.phase == "ended":
            # They did not expire while it was ended, and must not all do so now.
            term = venture.now() + timedelta(days=venture.settings.venture.request_days)
            venture.store.run("UPDATE requests SET expires_at = ? WHERE state IN ('pending', 'approved')", term)
        if now.phase != "paused":
            news.post(venture, venture.settings.lead, "The venture is revived: its ending is off, and work goes on.")
        _enter(venture, "venture.revived", Life(cause=why))
        wakes.wake(venture, venture.settings.lead, why, by=by)


def run_out(venture: Venture) -> None:
    """The next model call cannot be paid for."""
    with venture.store.write():
        if funds.position(venture).withheld:
            pause(venture, OUT_OF_MONEY, funds.why_withheld(venture))
        elif room := funds.ceiling_room(venture):
            fix = f"`solvent fund AMOUNT` can add up to {venture.show(room)}."
            pause(venture, OUT_OF_MONEY, f"The money has run out. {fix}")
        elif profit.money_may_come(venture):
            pause(venture, OUT_OF_MONEY, "The money has run out, but earnings are pending or UNKNOWN.")
        else:
            close(venture, OUT_OF_MONEY, "The money has run out.")
        venture.store.put("ran_out_at", funds.position(venture).available)


def reconsider(venture: Venture, *, more_money: bool, corrected: bool) -> bool:
    """After an entry of the owner's: calls off a pause or an ending whose cause is gone, and gives whether it did."""
    store, now = venture.store, current(venture)
    with store.write():
        if more_money:
            wakes.lift_limits(venture)
        if now.phase == "live":
            return False
        if now.cause == OUT_OF_MONEY:
            gone = more_money and funds.position(venture).available > max(store.get("ran_out_at", 0), 0)
        else:
            gone = corrected and now.cause == "break_even" and not _were_even(venture)
        if gone:
            (began,) = venture.log.events(kinds=["venture.launched", "venture.revived"], last=1)
            store.put(CALLED_OFF, store.get(CALLED_OFF, began.seq))
            capital.refill_reserve(venture)
            revive(venture, "the books were corrected", by=OWNER)
    return gone


def _were_even(venture: Venture) -> bool:
    """Over the month before the ending."""
    (closing,) = venture.log.events(kinds=["venture.closing"], last=1)
    return _is_even(venture, closing.at - timedelta(days=30))


def review(venture: Venture) -> None:
    """The changes that come with time: earnings that arrive or never will, and a month at break-even."""
    now = current(venture)
    if now.paused_for(OUT_OF_MONEY):
        if funds.position(venture).available > venture.store.get("ran_out_at", 0):
            revive(venture, "money came in")
        else:
            run_out(venture)
    elif now.phase == "live" and venture.settings.venture.end_at_break_even and _broke_even(venture, now):
        close(venture, "break_even", "For 30 days, earnings have been within 10% of spending.")


def _broke_even(venture: Venture, now: Life) -> bool:
    month_ago = gaps.ago(venture, timedelta(days=30))
    running_since = now.since or venture.store.get("launched_at")
    if running_since > venture.store.clean(month_ago) or profit.so_far(venture).profit is None:
        return False
    return _is_even(venture, month_ago)


def _is_even(venture: Venture, since: datetime) -> bool:
    earned, spent = profit.earned_and_spent(venture, venture.day_of(since))
    return earned > 0 and abs(earned - spent) * 10 <= spent
