"""The board: every task, who has it, and how it ended. Each change is an event, `task.*`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from solvent.core.errors import SolventError
from solvent.core.events import OWNER, SOLVENT, Standing
from solvent.core.text import line
from solvent.gate import alerts, news, requests
from solvent.sandbox import safe_files
from solvent.store.venture import Venture
from solvent.team import task_text
from solvent.venture import wakes

State = Literal["backlog", "in_progress", "review", "done", "failed", "cancelled"]
OPEN: tuple[State, ...] = ("backlog", "in_progress", "review")
CLOSED: tuple[State, ...] = ("done", "failed", "cancelled")
LONGEST_TITLE = 500
LONGEST_DETAILS = 6000
MOST_OPEN = 50
"""That one agent has added, so that none can bury the others."""


@dataclass(frozen=True)
class Task:
    id: int
    title: str
    details: str
    agent: str
    added_by: str
    """An agent, OWNER or SOLVENT."""
    state: State
    after: list[int]
    """Tasks that must be done first."""
    files: list[str]
    """Paths that a submission must include."""
    check_command: str
    attempts: int
    """In this round."""
    round: int
    """How often it has gone to review."""
    lease: str | None
    """A hash, so that reading the database gives nobody the lease."""
    lease_until_at: datetime | None
    feedback: str
    """Why it last came back."""
    result: str
    """What its agent reported, or why it failed or was cancelled."""
    report: dict[str, Any]
    """Whatever else an outside worker sent with its result."""
    cost: int | None
    """Micros, as an outside worker reported them. None is UNKNOWN."""
    added_at: datetime
    changed_at: datetime
    changed_seq: int
    chain: int
    """Its place in the chain of shifts in which it was added."""

    @property
    def label(self) -> str:
        return f"Task {self.id} ({line(self.title, 80)})"


def get(venture: Venture, task_id: int) -> Task:
    if 0 < task_id < 2**62 and (row := venture.store.one("SELECT * FROM tasks WHERE id = ?", task_id)):
        return Task(**row)
    raise SolventError(f"There is no task {task_id}.", "List the tasks to find its number.")


def in_state(venture: Venture, *states: State, agent: str | None = None, last: int | None = None) -> list[Task]:
    """Oldest first. `last` keeps only that many of the newest."""
    sql = f"SELECT * FROM tasks WHERE state IN ({', '.join('?' * len(states))}){' AND agent = ?' if agent else ''}"
    limit = "" if last is None else f" LIMIT {last:d}"
    rows = venture.store.all(f"{sql} ORDER BY id DESC{limit}", *states, *([agent] if agent else []))
    return [Task(**row) for row in reversed(rows)]


def concerning(venture: Venture, agent: str) -> list[Task]:
    """The open tasks that it has or added."""
    sql = f"SELECT * FROM tasks WHERE state IN {OPEN!r} AND (agent = ? OR added_by = ?) ORDER BY id"
    return [Task(**row) for row in venture.store.all(sql, agent, agent)]


def results(venture: Venture, after_seq: int = 0) -> list[Task]:
    """Tasks that were done after that event, in the order in which they were."""
    sql = "SELECT * FROM tasks WHERE changed_seq > ? AND state = 'done' ORDER BY changed_seq"
    return [Task(**row) for row in venture.store.all(sql, after_seq)]


def waits_for(venture: Venture, task: Task) -> list[int]:
    return [other for other in task.after if get(venture, other).state != "done"]


def add(
    venture: Venture,
    title: str,
    agent: str,
    *,
    by: str,
    details: str = "",
    after: Sequence[int] = (),
    files: Sequence[str] = (),
    check_command: str = "",
) -> Task:
    """Wakes its agent, once the tasks in `after` are done."""
    venture.settings.agent(agent)
    title, store, now = " ".join(title.split()), venture.store, venture.now()
    _require_sized(title, details, check_command, files)
    with store.write():
        _require_room(venture, title, agent, by)
        for other in (get(venture, number) for number in after):
            if other.state in ("failed", "cancelled"):
                raise SolventError(f"Task {other.id} will never be done: its state is {other.state}.", "Leave it out.")
        task_id = store.next_id("tasks")
        seq = record(venture, task_id, "added", {"agent": agent}, by=by, body=f"{title}\n{details}".strip())
        store.insert(
            "tasks",
            id=task_id,
            title=title,
            details=details.strip(),
            agent=agent,
            added_by=by,
            state="backlog",
            after=sorted(set(after)),
            files=[safe_files.normal(path) for path in files],
            check_command=check_command,
            report={},
            added_at=now,
            changed_at=now,
            changed_seq=seq,
            chain=wakes.next_in_chain(venture, venture.settings.lead if by == SOLVENT else by),
        )
        task = get(venture, task_id)
        _offer(venture, task, by, task.chain)
    return task


def _require_sized(title: str, details: str, check_command: str, files: Sequence[str]) -> None:
    if not title:
        raise SolventError("A task needs a title.")
    if len(title) > LONGEST_TITLE:
        raise SolventError(f"The title is over {LONGEST_TITLE} characters.", "Put the rest in the details.")
    if len(details) + len(check_command) + sum(map(len, files)) > LONGEST_DETAILS:
        raise SolventError(
            f"The details, files and check come to over {LONGEST_DETAILS:,} characters.",
            "Put the details in a workspace file, and name that.",
        )


def _require_room(venture: Venture, title: str, agent: str, by: str) -> None:
    if by not in venture.settings.agents:
        return
    own = [task for task in concerning(venture, by) if task.added_by == by]
    if same := next((task for task in own if (task.agent, task.title.lower()) == (agent, title.lower())), None):
        raise SolventError(f"That is task {same.id}, which is still open.", "You will be told when it ends.")
    if len(own) >= MOST_OPEN:
        raise SolventError(f"{MOST_OPEN} of the tasks that you added are still open.", "Cancel some, or wait.")


def assign(venture: Venture, task_id: int, agent: str, *, by: str) -> Task:
    """Hands a task to another agent, with fresh attempts. Any lease on it ends."""
    venture.settings.agent(agent)
    with venture.store.write():
        old = get(venture, task_id)
        if old.state not in ("backlog", "in_progress"):
            raise SolventError(f"Task {old.id} cannot be handed over: its state is {old.state}.", "Add a new task.")
        if old.agent == agent:
            raise SolventError(f"{agent} has task {old.id} already.")
        task = move(venture, old, "backlog", "assigned", by=by, agent=agent, attempts=0)
        tell(venture, old.agent, f"{task.label} was handed to {agent}.", by=by)
        _offer(venture, task, by, chain_after(venture, task, by))
    return task


def cancel(venture: Venture, task_id: int, why: str, *, by: str) -> Task:
    """Also cancels what waits for it. A worker that holds it can no longer answer."""
    with venture.store.write():
        task = get(venture, task_id)
        if task.state in CLOSED:
            raise SolventError(f"Task {task.id} has ended already: its state is {task.state}.", "Nothing was changed.")
        return close(venture, task, "cancelled", why.strip() or "No reason was given.", by=by)


def close(venture: Venture, task: Task, state: State, result: str, *, by: str) -> Task:
    """Ends an open task, and tells whoever asked for it. Inside `store.write()`."""
    task, waiting = _end(venture, task, state, result, by), _waiting_for(venture, task, further=state != "done")
    text, told = task_text.ending(venture, task), asker(venture, task)
    if waiting and state != "done":
        text += f"\nCancelled with it: {line(', '.join(f'task {other.id}' for other in waiting), 400)}."
    # The result is the author's, and must not read as the words of the owner who approved it.
    speaker, chain = SOLVENT if (by, state) == (OWNER, "done") else by, chain_after(venture, task, by)
    tell(venture, told, text, by=speaker, wake="a task ended", chain=chain)
    if state == "done":
        for other in waiting:
            _offer(venture, other, speaker, chain)
    else:
        for other in waiting:
            _end(venture, other, "cancelled", f"It needed task {task.id}, which was not done.", SOLVENT)
        for agent in sorted({task.agent, *(asker(venture, other) for other in waiting)} - {told}):
            tell(venture, agent, text, by=speaker)
    if by != OWNER and OWNER in (task.added_by, *(other.added_by for other in waiting if state != "done")):
        alerts.send(venture, "task", task_text.for_owner(venture, task))
    return task


def _end(venture: Venture, task: Task, state: State, result: str, by: str) -> Task:
    sql = "UPDATE submissions SET state = 'withdrawn' WHERE task = ? AND state IN ('checks', 'lead', 'owner') "
    for row in venture.store.all(f"{sql} RETURNING request", task.id):
        if row["request"]:
            requests.withdraw(venture, requests.get(venture, row["request"]), "void", f"task {task.id} has ended.")
    return move(venture, task, state, state, by=by, body=result, result=result)


def _waiting_for(venture: Venture, task: Task, *, further: bool) -> list[Task]:
    """With `further`, also what waits for those. One pass finds them, since a task waits only for older ones."""
    sql = "SELECT * FROM tasks WHERE state = 'backlog' AND id > ? AND CAST(after AS TEXT) <> '[]' ORDER BY id"
    blocking, found = {task.id}, []
    for row in venture.store.all(sql, task.id):
        if blocking.intersection(row["after"]):
            found.append(Task(**row))
            if further:
                blocking.add(row["id"])
    return found


def move(
    venture: Venture, task: Task, state: State, event: str, /, *, by: str, body: str | None = None, **columns: Any
) -> Task:
    """The one way in which a task changes. It ends any lease that `columns` does not set. Inside `store.write()`."""
    seq = record(venture, task.id, event, {"agent": columns.get("agent", task.agent)}, by=by, body=body)
    columns = {"lease": None, "lease_until_at": None, **columns}
    venture.store.update("tasks", task.id, state=state, changed_at=venture.now(), changed_seq=seq, **columns)
    return get(venture, task.id)


def record(
    venture: Venture, task_id: int, event: str, data: Mapping[str, Any], *, by: str, body: str | None = None
) -> int:
    standing: Standing = "confirmed" if by == OWNER else "observed" if by == SOLVENT else "reported"
    marks = {"intervention": True} if by == OWNER else {}
    return venture.log.append(
        f"task.{event}", {"task": task_id, **data, **marks}, actor=by, standing=standing, body=body or None
    )


def asker(venture: Venture, task: Task) -> str:
    """The agent that hears how it went."""
    return task.added_by if task.added_by in venture.settings.staff else venture.settings.lead


def is_queued_work(task: Task) -> bool:
    """Given by the owner, or by another agent at a chain's start. It cannot breed, so it lengthens no chain."""
    return task.chain <= 1 and task.added_by != task.agent


def chain_after(venture: Venture, task: Task, by: str) -> int:
    """The place of a shift that a change to the task sets off. Only the owner's change starts a new chain."""
    if by == OWNER or by in venture.settings.staff:
        return wakes.next_in_chain(venture, by)
    # Solvent and outside workers only answer whoever asked for it.
    return 1 if is_queued_work(task) else wakes.next_in_chain(venture, asker(venture, task))


def tell(
    venture: Venture, agent: str, text: str, *, by: str, wake: str | None = None, chain: int | None = None
) -> None:
    """Outside workers have no brief, and nobody is told of their own doing."""
    if agent != by and agent in venture.settings.staff:
        news.post(venture, agent, text, by=by, wake=wake, chain=chain)


def _offer(venture: Venture, task: Task, by: str, chain: int) -> None:
    if not waits_for(venture, task):
        tell(venture, task.agent, f"{task.label} is yours to start.", by=by, wake="a task", chain=chain)
