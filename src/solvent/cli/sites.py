"""What the venture has published."""

from typing import Annotated

import typer

from solvent.owner.terminal import Json, answer, opened

Name = Annotated[str, typer.Argument(help="From `solvent sites`.")]
app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="sites")


@group.callback(invoke_without_command=True)
def list_sites(ctx: typer.Context, as_json: Json = False) -> None:
    """The venture's sites and repositories.

    Example: solvent sites
    """
    if ctx.invoked_subcommand is not None:
        return
    from solvent.owner import publications

    venture = opened(ctx)
    sites, pushes = publications.listing(venture)
    lines = [
        f"Site {site.name}: {site.url} {'live' if site.live_at else 'not seen live yet'}, "
        f"deployed {venture.local(site.deployed_at)}"
        for site in sites
    ] + [
        f"Repository {push.name}: {push.url} {'public' if push.public else 'private'}, "
        f"pushed {venture.local(push.pushed_at)}"
        for push in pushes
    ]
    document = {"sites": [vars(site) for site in sites], "repositories": [vars(push) for push in pushes]}
    answer(as_json, document, "\n".join(lines) or "Nothing is published.")


@group.command()
def remove(ctx: typer.Context, name: Name, as_json: Json = False) -> None:
    """Take a site down, with its domain.

    Example: solvent sites remove shop
    """
    from solvent.owner import publications

    site = publications.remove_site(opened(ctx), name)
    answer(as_json, {"name": name, "removed": True}, f"{site.url} is down.")


@group.command()
def hide(ctx: typer.Context, name: Name, as_json: Json = False) -> None:
    """Make a public repository private.

    Example: solvent sites hide toolkit
    """
    from solvent.owner import publications

    push = publications.hide_repository(opened(ctx), name)
    answer(as_json, {"name": push.name, "public": False}, f"{push.url} is private.")
