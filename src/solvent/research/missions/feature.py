"""What a mission adds to a venture: its actions, its part of the brief, and the chore that moves it on."""

from collections.abc import Iterator
from datetime import timedelta

from solvent.core.clock import span
from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.gate.features import AfterShift, BeforeShift, Chore, Feature, Missing, Section
from solvent.research.datasets.events import SnapshotAdded
from solvent.research.missions import actions, course, record, reports
from solvent.store.venture import Venture
from solvent.venture import task_board
from solvent.venture.events import Ended, Launched


def section(venture: Venture, agent: str) -> str:
    mission = record.current(venture)
    if mission and mission.closed_at:
        return f"The mission is closed. {mission.reason}"
    deadline = mission.deadline_at if mission else venture.now() + record.length(venture)
    lines = [f"{venture.local(deadline)}, in {span(deadline - venture.now())}. The venture then ends."]
    objectives = [f"{number}. {text}" for number, text in enumerate(record.terms(venture).objectives, 1)]
    lines += ["Objectives, in order:", *objectives] if objectives else []
    return "\n".join([*lines, *(_for_manager(venture) if agent == venture.settings.lead else ())])


def _for_manager(venture: Venture) -> Iterator[str]:
    yield "You are woken only when something changes. Cite [query N] or [claim N] beside every figure that you report."
    if (last := record.last_report(venture)) is None:
        yield "There is no report yet."
    else:
        news = "There is new evidence since." if reports.has_news(venture, last) else "No new evidence has come since."
        yield f"The report is at version {last.id}. {news}"
        yield from (f"To mend: {fault}" for fault in last.faults[:3])
    if left := record.unanswered(venture):
        yield f"Open questions. Those that you leave open go to {course.researcher(venture)} as tasks:"
    for question in left:
        task = question.task and task_board.of(venture).find(venture, question.task)
        state = f" (task {task.id}: {task.state})" if task else ""
        yield f"- {question.id}{state}: {line(question.text, 400 if len(left) < 8 else 120)}"


def missing(venture: Venture) -> Iterator[str]:
    try:
        course.researcher(venture)
    except SolventError as error:
        yield str(error)


FEATURE = Feature(
    actions.Ask(),
    actions.Answer(),
    actions.Report(),
    actions.Read(),
    actions.End(),
    Section("Deadline", section, 9000),
    Chore("mission", timedelta(minutes=1), course.tend, (Launched, Ended, SnapshotAdded)),
    BeforeShift(lambda venture, _: course.tend(venture)),  # so that the deadline holds when `run` is down
    AfterShift(course.after_shift),
    Missing(missing),
)
