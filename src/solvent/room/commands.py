"""The forms. Each calls one of the owner's commands, and answers with a sentence."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import Depends, Form

from solvent.books import funds, movements
from solvent.core import money
from solvent.core.errors import SolventError
from solvent.gate import grants, outdated, recovery, requests
from solvent.owner import book_commands, commands, entries, evidence, stop_and_resume
from solvent.owner.answers import Begun, require_unchanged
from solvent.room import forms
from solvent.room.forms import Field, Owner, Text, command
from solvent.room.responses import Id
from solvent.store.venture import Venture
from solvent.team import board
from solvent.team import views as tasks

router = forms.router
VIA = "web"


def _reviewed(visit: Owner, number: Id) -> int:
    outdated.review(visit.venture, number)
    return number


Reviewed = Annotated[int, Depends(_reviewed)]
"""A request's number, once it has been voided or asked again if it is out of date."""


def _carried_out(venture: Venture, number: int, said: str) -> Begun:
    return Begun(lambda: f"{said} {commands.carry_out(venture, number).text}", said)


@command("/resume")
def resume(visit: Owner, seen: Field = "") -> Begun:
    def finish() -> str:
        stop_and_resume.resume(visit.venture, VIA, seen=seen)
        return "Resumed."

    return Begun(finish)


@command("/tell")
def tell(visit: Owner, text: Text, agent: Field = "") -> str:
    return f"Sent. {commands.tell(visit.venture, text, agent or None, via=VIA)}"


@command("/fund")
def fund(visit: Owner, amount: Field = "", seen: Field = "") -> str:
    require_unchanged("The capital has changed", seen, funds.position(visit.venture).capital)
    commands.fund(visit.venture, added := money.parse(amount))
    return f"Added {visit.venture.show(added)}."


@command("/withdraw")
def withdraw_capital(visit: Owner, amount: Field = "", seen: Field = "") -> str:
    require_unchanged("The capital has changed", seen, funds.position(visit.venture).capital)
    entries.withdraw(visit.venture, taken := money.parse(amount))
    return f"Withdrew {visit.venture.show(taken)}."


def _entered(venture: Venture, enter: Callable[[], entries.Entered], said: str) -> Begun | str:
    try:
        entered = enter()
    except entries.Overdraws as error:
        raise SolventError(error.warning, 'Nothing was changed. If it is right, tick "Even if it overdraws".') from None
    if entered.matched:
        said += " The books had that capital already, so it is not counted twice."

    def finish() -> str:
        entries.put_back_links(venture)
        return f"{said} The venture is live again."

    return Begun(finish, said) if entered.revived else said


@command("/entries/{number}/undo")
def undo(visit: Owner, number: Id, overdraw: Annotated[bool, Form()] = False) -> Begun | str:
    venture = visit.venture
    return _entered(venture, lambda: entries.undo(venture, number, overdraw=overdraw), f"Reversed entry {number}.")


@command("/requests/{number}/approve")
def approve(visit: Owner, number: Reviewed, text: Text, fingerprint: Field = "", amount: Field = "") -> Begun:
    request = requests.require_pending(visit.venture, number, fingerprint)
    exact = money.parse(amount) if amount.strip() else None
    if request.amount not in (None, exact):
        raise SolventError(f"To release {visit.venture.show(request.amount)}, type that exact amount.")
    commands.accept(visit.venture, number, exact, comment=text, fingerprint=fingerprint, via=VIA)
    return _carried_out(visit.venture, number, f"Approved request {number}.")


@command("/requests/{number}/reject")
def reject(visit: Owner, number: Id, text: Text, fingerprint: Field = "") -> str:
    commands.reject(visit.venture, number, text, fingerprint=fingerprint, via=VIA)
    return f"Rejected request {number}."


@command("/requests/{number}/withdraw")
def withdraw(visit: Owner, number: Id, text: Text) -> str:
    """An approval that has not run yet."""
    commands.reject(visit.venture, number, text, via=VIA)
    return f"Took back the approval of request {number}."


@command("/requests/{number}/grant")
def grant(
    visit: Owner,
    number: Reviewed,
    per_day: Annotated[int, Form(ge=1, le=100_000)],
    until: Field,
    fingerprint: Field = "",
    scope: Field = "",
) -> Begun:
    request = requests.require_pending(visit.venture, number, fingerprint)
    given = commands.grant(visit.venture, request.action, per_day, until, scope, request.agent)
    commands.accept(visit.venture, number, fingerprint=fingerprint, via=VIA)
    return _carried_out(visit.venture, number, f"Gave grant {given}, and approved request {number}.")


@command("/grants/{number}/revoke")
def revoke(visit: Owner, number: Id) -> str:
    grants.revoke(visit.venture, number)
    return f"Revoked grant {number}."


@command("/actions/{number}/resolve")
def resolve(visit: Owner, number: Id, happened: Annotated[bool, Form()]) -> Begun:
    def finish() -> str:
        recovery.resolve_by_owner(visit.venture, number, happened=happened)
        return "Recorded, and the agent will be told."

    return Begun(finish)


@command("/tasks")
def add_task(visit: Owner, text: Text, title: Field = "", agent: Field = "") -> str:
    task = tasks.add(visit.venture, title, agent or None, details=text)
    return f"Added task {task.id} for {task.agent}."


@command("/tasks/{number}/cancel")
def cancel_task(visit: Owner, number: Id, text: Text, seen: Field = "") -> str:
    require_unchanged(f"Task {number} has moved on", seen, board.get(visit.venture, number).changed_seq)
    tasks.cancel(visit.venture, number, text)
    return f"Cancelled task {number}."


@command("/rows/{number}/classify")
def classify(
    visit: Owner,
    number: Id,
    kind: Annotated[book_commands.Choice, Form()],
    seen: Field = "",
    overdraw: Annotated[bool, Form()] = False,
) -> Begun | str:
    for row in movements.select(visit.venture, "WHERE id = ?", number):
        require_unchanged(f"Row {number} has become {row.kind}", seen, row.kind)
    venture, said = visit.venture, f"Row {number} is classified as {kind}."
    return _entered(venture, lambda: book_commands.classify(venture, kind, [number], overdraw=overdraw), said)


@command("/marks/{number}")
def judge_mark(
    visit: Owner, number: Id, text: Text, verdict: Annotated[Literal["confirm", "reject"], Form()], seen: Field = ""
) -> str:
    if state := evidence.mark_state(visit.venture, number):
        require_unchanged(f"That mark has been {state}", seen, state)
    if verdict == "confirm":
        evidence.confirm(visit.venture, number, text, via=VIA)
    elif not text.strip():
        raise SolventError("A rejection needs a reason, which goes into the journal.")
    else:
        evidence.reject(visit.venture, number, text, via=VIA)
    return "It counts in the funnel." if verdict == "confirm" else "It does not count."
