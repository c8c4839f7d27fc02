"""Requests, funds and messages."""

from textwrap import indent
from typing import Annotated

import typer

from solvent.core import money
from solvent.core.clock import span
from solvent.gate import approvals, requests
from solvent.owner.terminal import Json, answer, emit, opened, say, storable
from solvent.venture import life

app = typer.Typer()
RequestId = Annotated[int, typer.Argument(metavar="ID", help="From `solvent requests`.")]
Amount = Annotated[str, typer.Argument(help="In the venture's currency, such as 12.50.")]
SIGNED = {"ignore_unknown_options": True}
"""So that -5 is refused as an amount, and not as an unknown option."""


@app.command("requests")
def list_requests(ctx: typer.Context, as_json: Json = False) -> None:
    """What is waiting for you, exactly as it will run.

    Example: solvent requests
    """
    venture = opened(ctx)
    waiting = requests.pending(venture)
    if as_json:
        shown = ("action", "args", "agent", "missing", "created_at", "expires_at")
        emit(
            [
                {
                    "id": str(r.id),
                    "amount": money.exact_or_null(r.amount),
                    "card": approvals.card(venture, r),
                    **{k: getattr(r, k) for k in shown},
                }
                for r in waiting
            ]
        )
        return
    expiring = life.current(venture).phase != "ended"  # requests outlive an ending
    for request in waiting:
        head, _, card = approvals.describe(venture, request).partition("\n\n")
        say(head, bold=True)
        say(indent(card, "  | ", lambda _: True))
        left = f" ({span(request.expires_at - venture.now())} left)" if expiring else ""
        say(f"  solvent {requests.how_to_approve(request)}   or   solvent reject {request.id} --why ...{left}\n")
    for request in requests.in_state(venture, "approved"):
        say(f"Request {request.id} ({request.action}) is approved, and has yet to run. {' '.join(request.missing)}")
    if not waiting:
        say("Nothing is waiting for you.")


@app.command(context_settings=SIGNED)
def approve(
    ctx: typer.Context,
    request_id: RequestId,
    amount: Annotated[str | None, typer.Argument(help="The exact amount, if it is for money.")] = None,
    note: Annotated[str, typer.Option(help="Goes to the agent: an answer, or advice.")] = "",
    as_json: Json = False,
) -> None:
    """Approve one request, once, and carry it out.

    Example: solvent approve 3 12.50
    """
    from solvent.owner import commands

    exact = None if amount is None else money.parse(amount)
    outcome = commands.approve(opened(ctx), request_id, exact, comment=note)
    document = {"id": str(request_id), "outcome": outcome.state, "text": outcome.text}
    answer(as_json, document, f"Approved request {request_id}. {outcome.text}")
    if outcome.state in ("failed", "refused", "unknown"):
        raise typer.Exit(1)


@app.command()
def reject(
    ctx: typer.Context,
    request_id: RequestId,
    why: Annotated[str, typer.Option(help="Goes to the agent.")],
    as_json: Json = False,
) -> None:
    """Turn a request down.

    Example: solvent reject 3 --why "Too pushy. Lead with the sample."
    """
    from solvent.owner import commands

    commands.reject(opened(ctx), request_id, why)
    answer(as_json, {"id": str(request_id), "state": "rejected"}, f"Rejected request {request_id}.")


@app.command()
def resolve(
    ctx: typer.Context,
    action_id: Annotated[int, typer.Argument(metavar="ID", callback=storable, help="From `solvent status`.")],
    happened: Annotated[bool, typer.Option("--happened/--did-not-happen", help="What you found.")],
    as_json: Json = False,
) -> None:
    """Say whether an action with an unknown outcome happened.

    Example: solvent resolve 41 --happened
    """
    from solvent.gate import recovery

    recovery.resolve_by_owner(opened(ctx), action_id, happened=happened)
    answer(as_json, {"id": str(action_id), "happened": happened}, "Recorded, and the agent will be told.")


@app.command(context_settings=SIGNED)
def fund(ctx: typer.Context, amount: Amount, as_json: Json = False) -> None:
    """Add capital, up to the ceiling. It revives a venture that ran out or ended.

    Example: solvent fund 5
    """
    from solvent.owner import commands, status

    venture, added = opened(ctx), money.parse(amount)
    commands.fund(venture, added)
    now = status.status(venture)
    left = venture.show(now.money.available if now.money else None)
    answer(as_json, now.json(), f"Added {venture.show(added)}. Available: {left}.")


@app.command(context_settings=SIGNED)
def withdraw(ctx: typer.Context, amount: Amount, as_json: Json = False) -> None:
    """Take unspent capital back. What is held for work under way stays.

    Example: solvent withdraw 27
    """
    from solvent.owner import status
    from solvent.owner.books import entries

    venture, taken = opened(ctx), money.parse(amount)
    entries.withdraw(venture, taken)
    now = status.status(venture)
    left = venture.show(now.money.available if now.money else None)
    answer(as_json, now.json(), f"Withdrew {venture.show(taken)}. Available: {left}.")


@app.command()
def tell(
    ctx: typer.Context,
    text: Annotated[str, typer.Argument(help="The message, in quotes.")],
    agent: Annotated[str | None, typer.Option("--to", help="One agent. Default: all.")] = None,
    as_json: Json = False,
) -> None:
    """Leave a message for the next brief. It wakes the agent.

    Example: solvent tell "Try bookkeepers before dentists."
    """
    from solvent.owner import commands

    answer(as_json, {"told": True}, commands.tell(opened(ctx), text, agent))
