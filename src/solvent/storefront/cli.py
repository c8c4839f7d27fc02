"""The `forms` group."""

from typing import Annotated

import typer

from solvent.owner.terminal import Json, answer, opened

Number = Annotated[int, typer.Argument(min=1, max=2**62, help="From `solvent forms held`.")]
app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="forms")


@group.callback()
def forms_group() -> None:
    """What visitors sent through your sites' forms.

    Example: solvent forms held
    """


@group.command()
def held(
    ctx: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Those that wait no longer too.")] = False,
    as_json: Json = False,
) -> None:
    """The forms that wait for you, and why.

    Example: solvent forms held
    """
    from solvent.incoming import held_terminal
    from solvent.storefront.forms.tray import TRAY

    held_terminal.held(TRAY, opened(ctx), everything=everything, as_json=as_json)


@group.command()
def show(ctx: typer.Context, number: Number, as_json: Json = False) -> None:
    """Read one form.

    Example: solvent forms show 7
    """
    from solvent.incoming import held_terminal
    from solvent.storefront.forms.tray import TRAY

    held_terminal.show(TRAY, opened(ctx), number, as_json=as_json)


@group.command()
def release(ctx: typer.Context, number: Number, as_json: Json = False) -> None:
    """Pass a held form on to the agent.

    Example: solvent forms release 7
    """
    from solvent.storefront.forms import tray

    answer(as_json, {"form": number, "delivered": True}, tray.release(opened(ctx), number))


@group.command()
def dismiss(
    ctx: typer.Context,
    number: Annotated[int | None, typer.Argument(min=1, max=2**62, help="From `solvent forms held`.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="All that wait.")] = False,
    as_json: Json = False,
) -> None:
    """Keep a held form from the agent, and take it off your list.

    Example: solvent forms dismiss 7
    """
    from solvent.incoming import held_terminal
    from solvent.storefront.forms.tray import TRAY

    held_terminal.dismiss(TRAY, opened(ctx), number, everything=everything, as_json=as_json)
