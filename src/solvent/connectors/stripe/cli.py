"""`links`."""

from typing import Annotated

import typer

from solvent.core import money
from solvent.core.events import OWNER
from solvent.owner.terminal import Json, answer, opened

app = typer.Typer()


@app.command("links")
def list_links(
    ctx: typer.Context,
    deactivate: Annotated[int | None, typer.Option(metavar="ID", help="Take this link down.")] = None,
    deactivate_all: Annotated[bool, typer.Option("--deactivate-all", help="Take every link down.")] = False,
    as_json: Json = False,
) -> None:
    """The venture's payment links.

    Example: solvent links --deactivate 2
    """
    from solvent.connectors.stripe import links, takedowns

    venture = opened(ctx)
    these = links.active(venture) if deactivate_all else [] if deactivate is None else [links.get(venture, deactivate)]
    if these:
        takedowns.take_down(venture, these, OWNER)
    found = links.every(venture)
    document = [
        vars(link) | {"id": str(link.id), "amount": money.exact(link.amount), "created_at": link.created_at.isoformat()}
        for link in found
    ]
    text = "\n".join(links.describe(venture, link) for link in found) or "There are no payment links."
    answer(as_json, document, text)
