"""Moves the mission on with no model call: starts it, hands out its questions, asks for a report and closes it."""

from dataclasses import replace
from datetime import datetime, timedelta

from solvent.books import clock_gaps
from solvent.core import schedule
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, SOLVENT
from solvent.core.text import count, nearest
from solvent.gate import alerts, lifecycle, news, readiness, requests, waker
from solvent.research.datasets import observations
from solvent.research.datasets.settings import DatasetSettings
from solvent.research.missions import record, reports
from solvent.research.missions.events import MissionClosed, MissionReopened, MissionStarted
from solvent.research.missions.record import MISSION, Mission
from solvent.store.venture import Venture
from solvent.venture import life, shifts, task_board, wakes
from solvent.venture.shifts import Shift
from solvent.venture.task_board import OPEN

LAST_STRETCH = timedelta(minutes=30)
"""Before the deadline, for the final report. At most a tenth of the mission."""
MOST_OPEN_QUESTIONS = 30
UNTAKEN = "mission:untaken"


def tend(venture: Venture) -> None:
    if venture.launched_at is None or (record.current(venture) is None and readiness.awaits_data(venture)):
        return
    with venture.store.write():
        mission, now, state = record.current(venture) or _start(venture), venture.now(), life.current(venture)
        too_soon = mission.cause == "deadline" and _has_time_left(venture, mission)
        if too_soon or (mission.cause == "venture" and state.phase == "live"):  # or its ending was called off
            lifecycle.revive(venture, "the mission's deadline has not come")
            state = life.current(venture)
            mission = replace(mission, closed_at=None, cause="", reason="", final=None)
            MISSION.put(venture, mission)
            venture.log.append(MissionReopened())
            mission = record.current(venture) or mission
        if mission.closed_at:
            return
        if now >= mission.deadline_at:
            close(venture, mission, "deadline", "The mission reached its deadline.")
        elif state.phase == "ended":
            close(venture, mission, "venture", state.reason)
        elif now >= (last_stretch := mission.deadline_at - min(LAST_STRETCH, record.length(venture) / 10)):
            if not (mission.called_at and mission.called_at >= last_stretch) and _report_is_due(venture):
                _call_for_report(venture, mission, "The deadline is near.")
        else:
            _report_untaken(venture)
            _assign_or_close(venture, mission)


def _has_time_left(venture: Venture, mission: Mission) -> bool:
    """A closed one has if the clock was put right, or the owner took back their word that the time had passed."""
    return mission.started_at <= venture.now() < clock_gaps.deadline(venture, mission.deadline_at)


def _start(venture: Venture) -> Mission:
    mission = Mission(venture.now(), venture.now() + record.length(venture))
    MISSION.put(venture, mission)
    venture.log.append(MissionStarted(deadline=mission.deadline_at))
    for text in dict.fromkeys(record.terms(venture).questions):
        ask(venture, text, by=OWNER)
    if not shifts.open_of(venture, venture.settings.lead):
        waker.wake(venture, venture.settings.lead, "the mission's start", by=SOLVENT)
    return mission


def ask(venture: Venture, text: str, *, by: str) -> int:
    """Inside `store.write()`. A question that was asked before keeps its number."""
    text = " ".join(text.split())
    if same := next((it for it in record.questions(venture) if it.text.lower() == text.lower()), None):
        return same.id
    if len(record.unanswered(venture)) >= MOST_OPEN_QUESTIONS:
        raise SolventError(f"{MOST_OPEN_QUESTIONS} questions are open.", "Answer some first.")
    return record.add_question(venture, text, by=by)


def researcher(venture: Venture) -> str:
    settings = venture.settings
    if (named := record.terms(venture).researcher) and named not in settings.agents:
        raise SolventError(f"mission.researcher: there is no agent {named!r}.", nearest(named, settings.agents))
    return named or next((name for name in settings.agents if name != settings.lead), settings.lead)


def _assign_or_close(venture: Venture, mission: Mission) -> None:
    """Open questions become tasks. With none, and nothing else to wait for, the mission ends early."""
    if (idle_at := _idle_since(venture, mission)) is None:
        return
    for question in record.unanswered(venture):
        if question.task is None:
            about = f"This is question {question.id} of the mission. UNKNOWN is a valid answer."
            task = task_board.of(venture).add(venture, question.text, researcher(venture), about)
            record.set_task(venture, question, task)
    if venture.now() - idle_at < _patience(venture) or _awaits_something(venture, mission):
        return
    last = record.last_report(venture)
    called = mission.called_at and not (last and last.at > mission.called_at and reports.has_news(venture, last))
    if _report_is_due(venture) and not called:
        _call_for_report(venture, mission, "No task or observation is left to wait for.")
    else:
        close(venture, mission, "idle", "The mission ended early: no task or observation was left to wait for.")


def _patience(venture: Venture) -> timedelta:
    return timedelta(minutes=record.terms(venture).idle_minutes)


def _report_untaken(venture: Venture) -> None:
    """Tells the owner when no outside worker has taken a task. The mission would otherwise wait until its deadline."""
    board, staff, long_ago = task_board.of(venture), venture.settings.staff, venture.now() - _patience(venture)
    waiting = [it for it in board.in_state(venture, "backlog") if it.agent not in staff and it.changed_at <= long_ago]
    if waiting and not board.in_state(venture, "in_progress"):
        task = waiting[0]
        fix = f"Start {task.agent} with a token from `solvent token --worker {task.agent}`, or cancel the task."
        alerts.notice(venture, UNTAKEN, f"The mission is waiting: nobody has taken task {task.id}. {fix}")
    else:
        alerts.clear(venture, UNTAKEN)


def _idle_since(venture: Venture, mission: Mission) -> datetime | None:
    """When the manager's last shift ended. None if it is working, has been woken, or that shift was cut short."""
    manager = venture.settings.lead
    timing, last = wakes.timing(venture, manager), shifts.last_ended(venture, manager)
    if last is None or last.ended_at is None or timing.woken or shifts.open_of(venture, manager):
        return None
    held = timing.limited_until_at and timing.limited_until_at > venture.now()
    cut_short = held or last.outcome in ("model_down", "stopped", "out_of_money", "failed")
    return None if cut_short or last.ended_at < mission.started_at else last.ended_at


def _awaits_something(venture: Venture, mission: Mission) -> bool:
    due = (observations.next_due(venture, dataset) for dataset in venture.settings.named(DatasetSettings))
    return bool(
        task_board.of(venture).in_state(venture, *OPEN)
        or shifts.all_open(venture)
        or requests.undone(venture)
        or any(at and at < mission.deadline_at for at in due)
    )


def _report_is_due(venture: Venture) -> bool:
    last = record.last_report(venture)
    return last is None or bool(last.faults) or reports.has_news(venture, last)


def _call_for_report(venture: Venture, mission: Mission, why: str) -> None:
    MISSION.put(venture, replace(mission, called_at=venture.now()))
    text = f"{why} Give the final report with mission.end, and write UNKNOWN for what was not found."
    news.post(venture, venture.settings.lead, text, wake="the final report")


def close(venture: Venture, mission: Mission, cause: str, reason: str, *, by: str = SOLVENT) -> None:
    """Inside `store.write()`. There is no closing shift: nothing more is spent."""
    last, left = record.last_report(venture), record.unanswered(venture)
    final = last.id if last and not last.faults else None
    board = task_board.of(venture)
    for task in board.in_state(venture, *OPEN):
        board.cancel(venture, task.id, "The mission has closed.", by=SOLVENT)
    MISSION.put(venture, replace(mission, closed_at=venture.now(), cause=cause, reason=reason, final=final))
    closed = MissionClosed(cause=cause, final=final, unanswered=[it.id for it in left], intervention=by == OWNER)
    venture.log.append(closed, actor=by, body=reason)
    outcome = (
        f"Version {final} of the report is final: `solvent mission report`." if final else "It has no final report."
    )
    unknown = f" UNKNOWN: the answer to {count(len(left), 'question')}." if left else ""
    for agent in venture.settings.staff:
        wakes.change(venture, agent, woken=None, woken_at=None, sleeps_until_at=None)
    alerts.clear(venture, UNTAKEN)
    life.close(venture, "mission", reason)
    lifecycle.end(venture, f"{outcome}{unknown}")


def after_shift(venture: Venture, shift: Shift) -> None:
    """Only a change wakes the manager: not its slots, and not a sleep of its own choosing."""
    mission, settings = record.current(venture), venture.settings
    if mission and not mission.closed_at and shift.agent == settings.lead and _idle_since(venture, mission):
        has_slots = settings.agents[shift.agent].schedule != schedule.EVENTS
        wakes.change(venture, shift.agent, sleeps_until_at=mission.deadline_at + LAST_STRETCH if has_slots else None)
    tend(venture)
