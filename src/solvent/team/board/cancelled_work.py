"""Stops the work on cancelled tasks: their requests, the shifts that have them in hand, and the wakes for them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from solvent.core.events import SOLVENT
from solvent.gate import approvals, news, requests, waker
from solvent.gate.events import RequestClosed, RequestEvent, RequestRejected
from solvent.store.venture import Venture
from solvent.team.board import origins, tasks
from solvent.team.board.origins import Origins
from solvent.team.board.tasks import Task
from solvent.team.review import submissions
from solvent.venture import shifts, wakes
from solvent.venture.events import AgentWoken, OwnerTold, ShiftQueued
from solvent.venture.shifts import Shift

OFFERED, UNFINISHED, FEEDBACK = "a task", "an unfinished task", "feedback"
TO_REVIEW, ENDED, STUCK = "work to review", "a task ended", "a task is stuck"
"""The reasons for which the board wakes an agent."""
_DECISION, _UNREAD = "a decision", "the owner's unread words"
"""Reasons that may, or may not, be about a task."""


@dataclass
class Undone:
    """What one cancellation stopped, by number."""

    tasks: list[int] = field(default_factory=list)
    """The one that was named comes first."""
    shifts: list[int] = field(default_factory=list)
    requests: list[int] = field(default_factory=list)
    kept_requests: list[int] = field(default_factory=list)
    """They may be for another task, which was not cancelled."""

    def sentence(self) -> str:
        first, *others = self.tasks
        parts = (
            ("Cancelled with it", "task", others),
            ("Stopped", "shift", self.shifts),
            ("Withdrawn", "request", self.requests),
            ("Still waiting, since it may be for another task", "request", self.kept_requests),
        )
        said = (f" {head}: {', '.join(f'{noun} {it}' for it in these[:20])}." for head, noun, these in parts if these)
        return f"Cancelled task {first}.{''.join(said)}"


def stop(venture: Venture, cancelled: Sequence[Task], made_for: Origins, *, by: str) -> Undone:
    """`cancelled` are the tasks as they stood before. Inside the `store.write()` that cancelled them."""
    undone, dropped = Undone([task.id for task in cancelled]), tasks.dropped(venture)
    why = f"task {cancelled[0].id} was cancelled."
    for request in requests.undone(venture):
        if not (origin := made_for.of_request(request)).intersection(undone.tasks):
            continue
        if origins.only_for(origin, dropped):
            approvals.withdraw(venture, request, "void", why)
            undone.requests.append(request.id)
        else:
            undone.kept_requests.append(request.id)
    at_work = {task.agent for task in cancelled if task.state == "in_progress"}
    for agent in venture.settings.staff:
        shift = shifts.open_of(venture, agent)
        if shift and shift.closing:
            continue
        calls = _Calls(venture, agent, made_for, dropped)
        if shift and agent != by and _stop_shift(venture, shift, calls, why, in_hand=agent in at_work):
            undone.shifts.append(shift.id)
        if (woken := wakes.timing(venture, agent).woken) and not calls.stands(woken):
            other = calls.standing(shifts.latest(venture, agent))
            wakes.change(venture, agent, woken=other, **{} if other else {"woken_at": None, "chain": 0})
        if agent in at_work and venture.settings.agents[agent].schedule == "events" and not calls.stands(OFFERED):
            wakes.change(venture, agent, sleeps_until_at=None, limited_until_at=None)  # either would end in a shift
    return undone


def _stop_shift(venture: Venture, shift: Shift, calls: "_Calls", why: str, *, in_hand: bool) -> bool:
    """Nobody can tell which of its tasks a shift is on, so whatever else it had to do gets a new one."""
    if shift.state == "running" and in_hand:
        other = UNFINISHED if calls.stands(UNFINISHED) else calls.standing(shifts.before(venture, shift))
    elif calls.stands(shift.why) or calls.standing(shifts.before(venture, shift)):
        return False
    else:
        other = None
    shifts.cut_short(venture, shift, why.capitalize())
    if other:
        waker.wake(venture, shift.agent, other, by=SOLVENT, chain=shift.chain)
    return True


@dataclass(frozen=True)
class _Calls:
    """Judges the reasons for which one agent was woken."""

    venture: Venture
    agent: str
    made_for: Origins
    dropped: Collection[int]

    def stands(self, why: str) -> bool:
        venture = self.venture
        if why in (OFFERED, UNFINISHED, FEEDBACK):
            return bool(tasks.workable(venture, self.agent))
        if why == TO_REVIEW:
            return bool(submissions.in_state(venture, "lead"))
        if why in (ENDED, STUCK):
            handed_out = tasks.added_by(venture, self.agent, changed_after=self._read_seq())
            return self._any_is_wanted([self.made_for.of_task(task.id) for task in handed_out])
        if why == _UNREAD and any(
            event.kind == OwnerTold.KIND for event in news.after(venture, self.agent, self._read_seq())
        ):
            return True
        if why in (_UNREAD, _DECISION):
            events = venture.log.events(after=self._read_seq(), kinds=[RequestRejected, RequestClosed])
            decided = [requests.get(venture, RequestEvent.of(event).request) for event in events]
            causes = [self.made_for.of_request(request) for request in decided if request.agent == self.agent]
            return self._any_is_wanted(causes) if causes or why != _UNREAD else self.stands(OFFERED)
        return True

    def _any_is_wanted(self, causes: Sequence[set[int]]) -> bool:
        """When in doubt, the wake stands."""
        return not causes or not all(origins.only_for(origin, self.dropped) for origin in causes)

    def standing(self, since: Shift | None) -> str | None:
        """The last reason that still holds, of those that have come since that shift was queued and are unread."""
        log = self.venture.log
        queued = log.events(shift=since.id, kinds=[ShiftQueued], first=1) if since else []
        # A wake is logged just after its news.
        after = max([self._read_seq() + 1, *(event.seq for event in queued)])
        woken = [AgentWoken.of(event) for event in log.events(after=after, kinds=[AgentWoken])]
        reasons = dict.fromkeys(one.why for one in reversed(woken) if one.agent == self.agent)
        return next(filter(self.stands, reasons), None)

    def _read_seq(self) -> int:
        return wakes.timing(self.venture, self.agent).read_seq
