"""`remind`, `job.start`, and the actions that list and cancel what they made."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field, StringConstraints

from solvent.core.errors import SolventError
from solvent.core.text import untrusted
from solvent.core.validation import Args, Text
from solvent.gate.action import Call, LocalAction, Receipt
from solvent.jobs import listing, register, reminders, times
from solvent.store.venture import Venture
from solvent.venture import deadline, life, wakes

MOST_REMINDERS = 30
FURTHEST = timedelta(days=400)
SHORTEST_GAP = timedelta(minutes=1)
Short = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Id = Annotated[int, Field(gt=0, lt=2**63)]


def _may_wake_itself(venture: Venture, agent: str) -> bool:
    """Only a change wakes a mission's manager."""
    settings = venture.settings
    return agent in settings.staff and not (deadline.is_research(venture) and agent == settings.lead)


def _may_run(venture: Venture, agent: str) -> bool:
    return _may_wake_itself(venture, agent) and "shell" in venture.settings.agents[agent].tools


def _cautions(venture: Venture, agent: str, unattended: str) -> str:
    stalled = " You are stalled, so it cannot wake you before your back-off ends."
    return ("" if life.is_running(venture) else f" `solvent run` is down: {unattended}") + (
        stalled if wakes.timing(venture, agent).stagnation else ""
    )


class RemindArgs(Args):
    at: Short
    """In the venture's time zone: "2027-03-04 15:30", "tomorrow 9am", "Friday", "in 3 hours"."""
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
    """What to do then. You will remember nothing else."""


@dataclass(frozen=True)
class Due:
    at: datetime


class Remind(LocalAction[RemindArgs]):
    name = "remind"
    summary = "Be woken at a time, with a note. It outlasts other wakes."
    args = RemindArgs

    def available(self, venture: Venture, agent: str) -> bool:
        return _may_wake_itself(venture, agent)

    def freeze(self, call: Call[RemindArgs]) -> Due:
        venture, now = call.venture, call.venture.now()
        at = times.moment(call.args.at, now, venture.zone)
        if at <= now:
            raise SolventError(f"{venture.local(at)} has gone by.", f"It is {venture.local(now)}.")
        if at - now > FURTHEST:
            raise SolventError(f"That is over {FURTHEST.days} days away.", f"It is {venture.local(now)}.")
        return Due(at)

    def run(self, call: Call[RemindArgs]) -> Receipt:
        venture, agent, at, text = call.venture, call.caller.agent, call.frozen_as(Due).at, call.args.text
        own = reminders.pending(venture, agent)
        same = next((it.id for it in own if (it.due_at, it.text) == (at, text)), None)
        if not same and len(own) >= MOST_REMINDERS:
            raise SolventError(f"You have {MOST_REMINDERS} reminders.", "Drop one with remind.cancel(id).")
        number = same or reminders.add(venture, agent, at, text)
        caution = _cautions(venture, agent, "until it is up, you see this at your first shift after that time.")
        return Receipt(f"Reminder {number} is set for {venture.local(at)}.{caution}", standing="observed")


class StartArgs(Args):
    command: Text
    """Run by bash in /workspace, with your files and web access. The end of its output wakes you."""
    every: Short | None = None
    """Such as "30m" or "1d". It then wakes you only when it fails or its output changes, so print no times."""


class Start(LocalAction[StartArgs]):
    name = "job.start"
    title = "Start a job"
    summary = "Run a command that outlasts this shift, once or repeatedly, and be woken by its result."
    args = StartArgs
    hands_on = True

    def available(self, venture: Venture, agent: str) -> bool:
        return _may_run(venture, agent)

    def check(self, call: Call[StartArgs]) -> None:
        _seconds(call.args.every)

    def run(self, call: Call[StartArgs]) -> Receipt:
        venture, agent, command, every = call.venture, call.caller.agent, call.args.command, _seconds(call.args.every)
        limits, others = venture.settings.sandbox, register.all_open(venture)
        for job in others:
            if (job.agent, job.command, job.every_s) == (agent, command, every):
                raise SolventError(f"Job {job.id} already does this.", "To start it afresh, job.cancel it first.")
        if len(others) >= limits.jobs:
            raise SolventError(f"The venture may have {limits.jobs} jobs at a time.", "End one with job.cancel(id).")
        number = register.add(venture, agent, command, every)
        wakes_you = "A failure or a change in its output" if every else "Its end"
        text = (
            f"Job {number} is queued. A run may take {limits.job_minutes} min and "
            f"{min(limits.job_memory_mb, limits.memory_mb)} MB. {wakes_you} wakes you."
        )
        caution = _cautions(venture, agent, "the job will not start until the owner starts that. Use shell meanwhile.")
        return Receipt(text + caution, standing="observed")


def _seconds(every: str | None) -> int | None:
    if every is None:
        return None
    if (gap := times.length(every)) is None or not SHORTEST_GAP <= gap <= FURTHEST:
        raise SolventError("every: should be a length of time from a minute to a year.", 'Write "30m", "2h" or "1d".')
    return int(gap.total_seconds())


class List(LocalAction[Args]):
    name = "job.list"
    summary = "Your jobs with their last output, and your reminders."
    args = Args
    common = False

    def available(self, venture: Venture, agent: str) -> bool:
        return _may_wake_itself(venture, agent)

    def run(self, call: Call[Args]) -> Receipt:
        venture, agent = call.venture, call.caller.agent
        lines = [
            listing.of_job(venture, job) + (f"\n{untrusted(job.output[-500:])}" if job.output else "")
            for job in register.open_and_recent(venture)
            if job.agent == agent
        ]
        lines += [listing.of_reminder(venture, it, 300) for it in reminders.pending(venture, agent)]
        return Receipt("\n".join(lines) or "You have no jobs or reminders.", standing="observed")


class CancelArgs(Args):
    id: Id


class CancelJob(LocalAction[CancelArgs]):
    name = "job.cancel"
    summary = "End one of your jobs."
    args = CancelArgs

    def available(self, venture: Venture, agent: str) -> bool:
        return _may_run(venture, agent)

    def run(self, call: Call[CancelArgs]) -> Receipt:
        return Receipt(listing.cancel_job(call.venture, call.args.id, by=call.caller.agent), standing="observed")


class CancelReminder(LocalAction[CancelArgs]):
    name = "remind.cancel"
    summary = "Drop one of your reminders."
    args = CancelArgs

    def available(self, venture: Venture, agent: str) -> bool:
        return _may_wake_itself(venture, agent)

    def run(self, call: Call[CancelArgs]) -> Receipt:
        return Receipt(listing.cancel_reminder(call.venture, call.args.id, by=call.caller.agent), standing="observed")
