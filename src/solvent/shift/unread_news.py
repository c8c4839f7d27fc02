"""What becomes of an agent's news when its shift ends. None is lost to a shift that was cut off, or shown for ever."""

from solvent.core.events import SOLVENT, Event
from solvent.core.text import line
from solvent.gate import action_records, news, priority, unread, waker
from solvent.gate.asking import Say
from solvent.shift.endings import Ending
from solvent.store.venture import Venture
from solvent.venture import wakes
from solvent.venture.events import OwnerTold
from solvent.venture.shifts import Shift


def settle(venture: Venture, shift: Shift, ending: Ending, seen_seq: int) -> None:
    """Marks news as read once a shift that saw it has finished, or two that could have acted on it have not."""
    agent, cause = shift.agent, ending.fault.kind if ending.fault else None
    had_chance = ending.outcome in ("limit", "looping", "no_work") and shift.steps > 1 and not ending.edited
    if ending.finish or had_chance:
        _mark_read(venture, shift, seen_seq if ending.finish else min(seen_seq, news.seen(venture, agent)))
    news.note_seen(venture, agent, seen_seq)
    if ending.cancelled:
        return
    # Each of these holds the next shift back until its cause has passed, so waking the agent cannot spin.
    held_up = ending.edited or ending.outcome in ("stopped", "model_down", "out_of_money")
    if ending.finish or held_up or (cause in ("daily_limit", "too_tight") and not had_chance):
        timing = wakes.timing(venture, agent)
        if not timing.woken and not ending.finish and priority.who_waits(venture, agent) - {"owner"}:
            waker.wake(venture, agent, "a buyer who is waiting", by=SOLVENT)
        elif not timing.woken and news.any_from_owner(venture, agent, timing.read_seq):
            waker.wake(venture, agent, "the owner's unread words", by=SOLVENT)


def _mark_read(venture: Venture, shift: Shift, read_seq: int) -> None:
    agent, timing = shift.agent, wakes.timing(venture, shift.agent)
    if read_seq <= timing.read_seq:
        return
    items = news.after(venture, agent, timing.read_seq)
    _answer_owner(venture, shift, [event for event in items if event.seq <= read_seq])
    wakes.change(venture, agent, read_seq=read_seq)
    if timing.woken and not news.after(venture, agent, read_seq, limit=1):
        wakes.change(venture, agent, woken=None, woken_at=None)  # what woke it reached it during this shift


def _answer_owner(venture: Venture, shift: Shift, read: list[Event]) -> None:
    """Tells the owner what came of their messages, if the agent did not reply itself."""
    messages = [event for event in read if event.kind == OwnerTold.KIND]
    if not messages or action_records.find(venture, Say.name, shift=shift.id, first=1):
        return
    if shift.outcome != "finished":
        said = line(" / ".join(venture.log.body(event.body) for event in messages), 300)
        text = f"{shift.agent} had your message in two shifts and finished neither, so it is not shown again: {said}"
        unread.send(venture, "unfinished", f"{text}\n{shift.reason}")
    elif shift.handover and any(OwnerTold.of(event).wants_answer for event in messages):
        unread.send(venture, "said", f"{shift.agent} says: {shift.handover.summary}", shift.agent)
