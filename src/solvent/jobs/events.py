"""What the log records of jobs and reminders."""

from datetime import datetime

from solvent.core.events import Payload


class JobRunning(Payload, kind="job.running", says="Job {job} began a run", topic="actions", level="detail"):
    job: int


class JobRan(Payload, kind="job.ran", says="Job {job} {body}", topic="actions", level="detail"):
    """A run of a job that repeats."""

    job: int


class JobEnded(Payload, kind="job.ended", says="Job {job} {body}", topic="actions", level="routine"):
    job: int


class ReminderEnded(Payload, kind="reminder.ended", says="Reminder {reminder} {body}", topic="shifts", level="routine"):
    reminder: int
    due: datetime
