"""The board's pages and forms in the control room, and the workers' API."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from solvent.gate.features import Feature
from solvent.owner.answers import require_unchanged
from solvent.owner.room_parts import ApiRoutes, Form, Page, Panel, Values
from solvent.store.venture import Venture
from solvent.team.board import owner_commands, tasks

if TYPE_CHECKING:
    from fastapi import APIRouter


def board(venture: Venture) -> Values:
    return {"tasks": [entry.as_json() for entry in owner_commands.listing(venture)]}


def task(venture: Venture, number: int) -> Values:
    return {"task": owner_commands.detail(venture, number).as_json()}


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
    Form("/tasks", add_task),
    Form("/tasks/{number}/cancel", cancel_task),
    Panel("request", "task_of_request.html"),
    Panel("event", "task_of_event.html"),
    ApiRoutes(workers_api),
)
