"""Working one shift, from taking the agent's lease to what follows the handover."""

import logging
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import timedelta

from solvent.books import funds, rent
from solvent.core import schedule
from solvent.core.errors import SolventError
from solvent.core.text import clip, line
from solvent.evidence.steps import gist
from solvent.gate import alerts, lifecycle, owner_edits, recovery
from solvent.gate.action import Caller
from solvent.gate.features import AfterShift, BeforeShift
from solvent.gate.stop import Stopped, is_stopped
from solvent.gate.workers import stop_in_force
from solvent.models import health
from solvent.models.faults import Fault
from solvent.models.session import ModelSession
from solvent.shift import closing_shift, failures, recap, unread_news
from solvent.shift.endings import Ending
from solvent.shift.loop import Loop
from solvent.shift.sandboxes import sandbox_for
from solvent.shift.transcript import Transcript
from solvent.store.database import Lost, StoreError
from solvent.store.venture import Venture
from solvent.venture import life, shifts, wakes
from solvent.venture.events import ShiftResumed
from solvent.venture.shifts import Handover, Shift, ShiftOutcome, TakenOver

logger = logging.getLogger(__name__)
MOST_RESUMES = 5
SLEEP_SLACK = timedelta(minutes=65)
"""Enough for the day on which clocks go forward."""


@dataclass(frozen=True)
class Worked:
    outcome: ShiftOutcome
    reason: str = ""
    steps: int = 0
    cost: int = 0
    shift: int | None = None
    handover: Handover | None = None
    fault: Fault | None = None


def wake(venture: Venture, agent: str) -> Worked:
    """One shift now, or the rest of an open one. If the venture's ending follows from it, that too."""
    worked = work(venture, agent)
    tried = worked.shift is not None and shifts.get(venture, worked.shift).closing
    if life.current(venture).phase == "closing" and worked.outcome not in ("busy", "stopped") and not tried:
        work(venture, venture.settings.lead)
    return worked


def work(venture: Venture, agent: str, shift_id: int | None = None) -> Worked:
    """With `shift_id`, only that shift, and only if it is still open: a repeated order does nothing."""
    venture.require_going()
    if stop_in_force(venture):
        return Worked("stopped", f"{Stopped()} `solvent resume` lifts the stop.")
    with shifts.lease(venture, agent) as lost:
        if lost is None:
            return Worked("busy", f"{agent} is already at work.")
        with venture.store.write():
            shift = _take(venture, agent, shift_id)
        if isinstance(shift, Worked):
            return shift
        try:
            shift, fault = _work(venture, shift, lost)
        except TakenOver as error:
            return Worked("busy", str(error))
        _run_hooks(venture, shift, venture.parts(AfterShift))
    outcome, reason = shift.outcome or "failed", shift.reason
    if shift.closing and (now := life.current(venture)).phase == "ended":
        outcome, reason = outcome if outcome == "finished" else "ended", f"The venture has ended. {now.after_ending}"
    return Worked(outcome, reason, shift.steps, shift.cost, shift.id, shift.handover, fault)


def _take(venture: Venture, agent: str, shift_id: int | None) -> Shift | Worked:
    shift, now = shifts.open_of(venture, agent), life.current(venture)
    if shift_id is not None and (shift is None or shift.id != shift_id):
        return Worked("busy", f"Shift {shift_id} has been worked already.")
    is_last = now.phase == "closing" and agent == venture.settings.lead
    if now.phase in ("closing", "ended") and not is_last and not (shift and shift.state == "running"):
        if shift:
            shifts.end(venture, shift, "ended", now.reason, 0, None)
        return Worked("ended", f"The venture has ended. {now.after_ending}")
    rent.charge(venture)
    owner_edits.record(venture)
    shift = shift or shifts.queue(venture, agent, "the ending" if is_last else "the owner's wake", closing=is_last)
    if shift.state == "queued" and shift.closing != is_last:
        shifts.set_closing(venture, shift, closing=is_last)
    if is_last and shift.state == "queued":
        funds.open_reserve(venture, with_the_rest=now.cause == life.OUT_OF_MONEY)
    return shifts.claim(venture, shift)


def _work(venture: Venture, shift: Shift, lost: Lost) -> tuple[Shift, Fault | None]:
    recovery.settle_interrupted(venture, shift.id)
    transcript = Transcript(venture, shift)
    if not transcript.history:
        _run_hooks(venture, shift, venture.parts(BeforeShift))
    try:
        if len(venture.log.events(shift=shift.id, kinds=[ShiftResumed])) > MOST_RESUMES + transcript.steps:
            raise SolventError("This shift keeps being interrupted.", "The machine may be short of memory.")
        ending = _run(venture, shift, transcript, lost)
    except (StoreError, TakenOver):
        raise
    except Exception as error:  # a venture left for weeks must record a bug and go on, not die of it
        if not isinstance(error, SolventError):
            logger.exception("Shift %s failed", shift.id)
        ending = Ending("failed", str(error) if isinstance(error, SolventError) else f"A fault in Solvent: {error!r}")
        recovery.settle_interrupted(venture, shift.id)
    if lost():
        raise TakenOver
    if ending.outcome != "finished" and stop_in_force(venture):
        ending = Ending("stopped", str(Stopped()), killed=ending.killed)
    with venture.store.write():
        if ending.outcome != "finished" and (reason := shifts.why_cut_short(venture, shift.id)):
            ending = Ending("stopped", reason, cancelled=True)
        return _end(venture, shift, transcript, ending), ending.fault


def _run(venture: Venture, shift: Shift, transcript: Transcript, lost: Lost) -> Ending:
    settings, folder, agent = venture.settings, venture.folder, shift.agent
    caller = Caller(agent, shift.id, shift.holder, shift.closing, lost=lost, held_back=transcript.held_back)

    def stopped() -> bool:
        return is_stopped(folder) or lost() or shifts.is_cut_short(venture, shift.id)

    # The reserve would not pay for a coding agent's long prompt.
    harness = None if shift.closing else settings.agents[agent].harness
    if transcript.steps and transcript.harness != harness:
        return Ending("limit", "The owner changed this agent's harness.", edited=True)
    if harness:
        from solvent.shift.harness.driver import Driver

        return Driver(venture, shift, transcript, caller, harness, stopped).run()
    with ExitStack() as stack:
        box = sandbox_for(venture, caller, settings.sandbox, stopped)
        caller = replace(caller, sandbox=stack.enter_context(box))
        session = stack.enter_context(ModelSession(venture, caller, health.next_model(venture, agent)))
        ending = Loop(venture, shift, transcript, session, caller, box).run()
        return replace(ending, killed=tuple(box.background()))


def _end(venture: Venture, shift: Shift, transcript: Transcript, ending: Ending) -> Shift:
    finish = ending.finish
    called_off = shift.closing and life.current(venture).phase != "closing"
    if finish:
        texts = (finish.summary, finish.next_action, finish.obstacle or "", finish.tried or "")
        summary, next_action, obstacle, tried = (clip(text, 4000) for text in texts)
        if transcript.failed:
            summary = f"(Written without seeing that {gist(transcript.failed[0])} failed.) {summary}"
        handover: Handover | None = Handover(summary, next_action, obstacle or None, tried or None)
        if finish.sleep_minutes is not None and not shift.closing:
            _sleep(venture, shift, finish.sleep_minutes)
    else:
        handover = recap.handover(venture, shift, ending.reason)
    if handover:
        notes = (failures.describe(transcript.failed), failures.killed(ending.killed))
        handover = replace(handover, notes="\n".join(filter(None, notes)))
    ended = shifts.end(venture, shift, ending.outcome, ending.reason, transcript.steps, handover)
    if not called_off:  # the news of the revival is for the next shift
        unread_news.settle(venture, ended, ending, transcript.seen_seq)
    _follow_fault(venture, ended, ending)
    if shift.closing and not called_off:
        closing_shift.settle(venture, ended, ending)
    return ended


def _sleep(venture: Venture, shift: Shift, minutes: float) -> None:
    """Applies `sleep_minutes`. It never shortens a `wait`, and does nothing for an agent that works only when woken."""
    agent, kind = shift.agent, venture.settings.agents[shift.agent].schedule
    if kind == schedule.EVENTS:
        return
    waits_until = wakes.timing(venture, agent).sleeps_until_at
    if kind == schedule.SELF:
        until = wakes.sleep(venture, agent, minutes)
    else:
        # Models name their schedule's own gap. Taken to the minute, that would skip every other slot.
        length = timedelta(minutes=min(minutes, wakes.LONGEST_SLEEP / timedelta(minutes=1)))
        until = shift.queued_at + length - min(length / 10, SLEEP_SLACK)
    wakes.change(venture, agent, sleeps_until_at=max(until, waits_until or until))


def _follow_fault(venture: Venture, shift: Shift, ending: Ending) -> None:
    cause, key = ending.fault.kind if ending.fault and not shift.closing else None, f"shift:{shift.agent}"
    if cause == "out_of_money":
        lifecycle.run_out(venture)
    elif cause in ("daily_limit", "too_tight", "cap"):
        wakes.change(venture, shift.agent, limited_until_at=venture.midnight(1))
    if ending.outcome == "failed" or cause == "too_tight":
        alerts.notice(venture, key, f"{shift.agent} cannot work. {line(ending.reason, 800)}")
    elif ending.outcome == "finished":
        alerts.clear(venture, key)


def _run_hooks(venture: Venture, shift: Shift, hooks: Iterable[BeforeShift | AfterShift]) -> None:
    for hook in (part.run for part in hooks):
        name = f"{hook.__module__}.{hook.__name__}"
        with alerts.watching(venture, f"hook:{name}", f"Work around a shift ({name})"):
            hook(venture, shift)
