"""`jobs`."""

from typing import Annotated

import typer

from solvent.owner.terminal import Json, answer, opened, storable

app = typer.Typer()


@app.command("jobs")
def list_jobs(
    ctx: typer.Context,
    cancel: Annotated[int | None, typer.Option(metavar="ID", help="End this job.", callback=storable)] = None,
    cancel_reminder: Annotated[
        int | None, typer.Option(metavar="ID", help="Drop this reminder.", callback=storable)
    ] = None,
    as_json: Json = False,
) -> None:
    """The agents' jobs and reminders.

    Example: solvent jobs --cancel 2
    """
    from solvent.jobs import listing, register, reminders

    venture = opened(ctx)
    lines = [] if cancel is None else [listing.cancel_job(venture, cancel)]
    lines += [] if cancel_reminder is None else [listing.cancel_reminder(venture, cancel_reminder)]
    jobs, pending = register.open_and_recent(venture), reminders.pending(venture)
    document = {
        "jobs": [
            {"id": str(it.id), "agent": it.agent, "command": it.command, "every_s": it.every_s, "state": it.state}
            | {"standing": listing.standing(venture, it), "output": it.output}
            for it in jobs
        ],
        "reminders": [{"id": str(it.id), "agent": it.agent, "at": it.due_at, "text": it.text} for it in pending],
    }
    listed = [f"{job.agent}: {listing.of_job(venture, job)}" for job in jobs]
    listed += [f"{it.agent}: {listing.of_reminder(venture, it, 200)}" for it in pending]
    answer(as_json, document, "\n".join(lines or listed) or "There are no jobs or reminders.")
