"""`orders`."""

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
    from solvent.owner.books import order_list

    venture = opened(ctx)
    if delivered is not None:
        order_list.confirm_delivery(venture, delivered)
    found = order_list.listed_orders(venture, limit)
    text = "\n".join(order_list.order_line(venture, order) for order in found) or "There are no orders."
    answer(as_json, [order_list.order_json(venture, order) for order in found], text)
