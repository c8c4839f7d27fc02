"""Jobs and reminders in the control room."""

from solvent.gate.features import Feature
from solvent.jobs import listing, register, reminders
from solvent.owner.room_parts import Form, Page, Panel, Values
from solvent.store.venture import Venture


def page(venture: Venture) -> Values:
    found = register.open_and_recent(venture)
    return {
        "jobs": [(job, listing.standing(venture, job).replace("`", "")) for job in found],
        "reminders": [(it, venture.local(it.due_at)) for it in reminders.pending(venture)],
    }


def summary(venture: Venture) -> Values:
    return {"open_jobs": len(register.all_open(venture)), "open_reminders": len(reminders.pending(venture))}


def cancel_job(venture: Venture, number: int) -> str:
    return listing.cancel_job(venture, number)


def cancel_reminder(venture: Venture, number: int) -> str:
    return listing.cancel_reminder(venture, number)


FEATURE = Feature(
    Page("/jobs", "jobs.html", page),
    Form("/jobs/{number}/cancel", cancel_job),
    Form("/reminders/{number}/cancel", cancel_reminder),
    Panel("below overview", "jobs_summary.html", summary),
)
