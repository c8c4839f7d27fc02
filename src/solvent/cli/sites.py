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
    sites, repositories = publications.listing(venture, "site"), publications.listing(venture, "repository")
    lines = [f"{it.kind.capitalize()} {it.name}: {it.url} {it.state}" for it in sites + repositories]
    document = {"sites": [it.details for it in sites], "repositories": [it.details for it in repositories]}
    answer(as_json, document, "\n".join(lines) or "Nothing is published.")


@group.command()
def remove(ctx: typer.Context, name: Name, as_json: Json = False) -> None:
    """Take a site down, with its domain.

    Example: solvent sites remove shop
    """
    from solvent.owner import publications

    site = publications.take_down(opened(ctx), "site", name)
    answer(as_json, {"name": name, "removed": True}, f"{site.url} is down.")


@group.command()
def hide(ctx: typer.Context, name: Name, as_json: Json = False) -> None:
    """Make a public repository private.

    Example: solvent sites hide toolkit
    """
    from solvent.owner import publications

    repository = publications.take_down(opened(ctx), "repository", name.lower())
    answer(as_json, {"name": repository.name, "public": False}, f"{repository.url} is private.")
