"""What becomes of an agent's news when its shift ends. None is lost to a shift that was cut off, or shown for ever."""

from solvent.core.events import SOLVENT, Event
from solvent.core.text import line
from solvent.gate import alerts, news
from solvent.shift.loop import Ending
from solvent.store.venture import Venture
from solvent.venture import wakes
from solvent.venture.shifts import Shift


def settle(venture: Venture, shift: Shift, ending: Ending, seen_seq: int) -> None:
    """News is read once a shift has finished with it, or two have had the chance to act on it and not finished."""
    agent, cause = shift.agent, ending.halt.cause if ending.halt else None
    had_chance = ending.outcome in ("limit", "looping", "no_work") and shift.steps > 1 and not ending.edited
    if ending.finish or had_chance:
        _mark_read(venture, shift, seen_seq if ending.finish else min(seen_seq, news.seen(venture, agent)))
    news.note_seen(venture, agent, seen_seq)
    # Each of these holds the next shift back until its cause has passed, so waking the agent cannot spin.
    held_up = ending.edited or ending.outcome in ("stopped", "model_down", "out_of_money")
    if ending.finish or held_up or (cause in ("daily_limit", "too_tight") and not had_chance):
        timing = wakes.timing(venture, agent)
        if not timing.woken and news.any_from_owner(venture, agent, timing.read_seq):
            wakes.wake(venture, agent, "the owner's unread words", by=SOLVENT)


def _mark_read(venture: Venture, shift: Shift, read_seq: int) -> None:
    agent, timing = shift.agent, wakes.timing(venture, shift.agent)
    if read_seq <= timing.read_seq:
        return
    _answer(venture, shift, [event for event in news.after(venture, agent, timing.read_seq) if event.seq <= read_seq])
    wakes.change(venture, agent, read_seq=read_seq)
    if timing.woken and not news.after(venture, agent, read_seq, limit=1):
        wakes.change(venture, agent, woken=None, woken_at=None)  # what woke it reached it during this shift


def _answer(venture: Venture, shift: Shift, read: list[Event]) -> None:
    messages = [event for event in read if event.kind == "owner.told"]
    if not messages or venture.store.one("SELECT id FROM actions WHERE shift = ? AND name = 'owner.say'", shift.id):
        return
    if shift.outcome != "finished":
        said = line(" / ".join(venture.log.body(event.body) for event in messages), 300)
        text = f"{shift.agent} had your message in two shifts and finished neither, so it is not shown again: {said}"
        alerts.send(venture, "unfinished", f"{text}\n{shift.reason}")
    elif shift.handover and any(event.data.get("wants_answer") for event in messages):
        alerts.send(venture, "said", f"{shift.agent} says: {shift.handover.summary}")
