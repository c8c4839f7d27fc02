"""`orders` and `links`."""

from typing import Annotated

import typer

from solvent.owner.terminal import Json, answer, opened

app = typer.Typer()


@app.command()
def orders(
    ctx: typer.Context,
    delivered: Annotated[int | None, typer.Option(metavar="ID", help="Close an order that you delivered.")] = None,
    limit: Annotated[int, typer.Option(min=0, max=10**6, help="How many, besides those that are open.")] = 20,
    as_json: Json = False,
) -> None:
    """What customers have paid for, and whether they have had it.

    Example: solvent orders
    """
    from solvent.owner import payments

    venture = opened(ctx)
    if delivered is not None:
        payments.confirm_delivery(venture, delivered)
    found = payments.listed_orders(venture, limit)
    text = "\n".join(payments.order_line(venture, order) for order in found) or "There are no orders."
    answer(as_json, [payments.order_json(venture, order) for order in found], text)


@app.command()
def links(
    ctx: typer.Context,
    deactivate: Annotated[int | None, typer.Option(metavar="ID", help="Take this link down.")] = None,
    deactivate_all: Annotated[bool, typer.Option("--deactivate-all", help="Take every link down.")] = False,
    as_json: Json = False,
) -> None:
    """The venture's payment links.

    Example: solvent links --deactivate 2
    """
    from solvent.connectors.stripe.links import describe
    from solvent.owner import payments

    venture = opened(ctx)
    if deactivate_all or deactivate is not None:
        payments.deactivate(venture, None if deactivate_all else deactivate)
    found = payments.listed_links(venture)
    text = "\n".join(describe(venture, link) for link in found) or "There are no payment links."
    answer(as_json, [payments.link_json(link) for link in found], text)
