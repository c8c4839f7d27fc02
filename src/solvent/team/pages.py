"""The board's pages and forms in the control room, and the workers' API."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from solvent.gate.features import Feature
from solvent.owner.answers import require_unchanged
from solvent.owner.room_parts import ApiRoutes, Download, File, Form, Page, Panel, Values
from solvent.store.venture import Venture
from solvent.team.board import owner_commands, tasks
from solvent.team.review import submissions

if TYPE_CHECKING:
    from fastapi import APIRouter


def board(venture: Venture, before: int = 2**62) -> Values:
    listed = owner_commands.listing(venture, before=before)
    ended = [entry.task.changed_seq for entry in listed if entry.task.state in tasks.CLOSED]
    earlier = min(ended) if ended and tasks.last_ended(venture, 1, min(ended)) else None
    return {"tasks": [entry.as_json() for entry in listed], "earlier": earlier}


def task(venture: Venture, number: int) -> Values:
    return {"task": owner_commands.detail(venture, number).as_json()}


def handed_in(venture: Venture, number: int, in_round: int, path: str) -> File:
    return File(path, submissions.read(venture, number, path, in_round))


def add_task(venture: Venture, text: str = "", title: str = "", agent: str = "") -> str:
    added = owner_commands.add(venture, title, agent or None, details=text)
    return f"Added task {added.id} for {added.agent}."


def cancel_task(venture: Venture, number: int, text: str = "", seen: str = "") -> str:
    require_unchanged(f"Task {number} has moved on", seen, tasks.get(venture, number).changed_seq)
    return owner_commands.cancel(venture, number, text).sentence()


def workers_api(ventures: Sequence[Venture]) -> "APIRouter":
    from solvent.team.workers import api

    return api.make_router(ventures)


FEATURE = Feature(
    Page("/board", "board.html", board, label="Board", after="Live", icon="task"),
    Page("/tasks/{number}", "task.html", task),
    Download("/tasks/{number}/rounds/{in_round}/download", handed_in),
    Form("/tasks", add_task),
    Form("/tasks/{number}/cancel", cancel_task),
    Panel("request", "task_of_request.html"),
    Panel("event", "task_of_event.html"),
    ApiRoutes(workers_api),
)
