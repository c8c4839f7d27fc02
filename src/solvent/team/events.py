"""Every change to a task is one of these."""

from solvent.core.events import Payload


class TaskEvent(Payload, kind="task.", topic="tasks"):
    task: int
    agent: str = ""
    intervention: bool = False


class TaskAdded(TaskEvent, kind="task.added", says="Task {task} for {agent}: {body}", echo="task.add"): ...


class TaskAssigned(TaskEvent, kind="task.assigned", says="Task {task} was given to {agent}"): ...


class TaskStarted(TaskEvent, kind="task.started", says="{agent} started task {task}"): ...


class TaskClaimed(TaskEvent, kind="task.claimed", says="{agent} claimed task {task}"): ...


class TaskProgress(TaskEvent, kind="task.progress", says="Progress on task {task}: {body}", level="detail"): ...


class TaskReleased(TaskEvent, kind="task.released", says="Task {task} is back in the backlog. {body}"): ...


class TaskExpired(TaskEvent, kind="task.expired", says="{agent}'s lease on task {task} expired", problem=True): ...


class TaskSubmitted(TaskEvent, kind="task.submitted", says="{agent} handed in task {task}: {body}"):
    ECHO = "task.submit"


class TaskReturned(TaskEvent, kind="task.returned", says="Task {task} was sent back to {agent}: {body}"): ...


class TaskPassed(TaskEvent, kind="task.passed", says="Task {task} went on to the owner. {body}", echo="task.pass"): ...


class TaskDone(TaskEvent, kind="task.done", says="Task {task} is done"): ...


class TaskFailed(TaskEvent, kind="task.failed", says="Task {task} failed: {body}", problem=True): ...


class TaskCancelled(TaskEvent, kind="task.cancelled", says="Task {task} cancelled. {body}"): ...
