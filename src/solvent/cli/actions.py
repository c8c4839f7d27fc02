"""`actions`."""

import typer

from solvent.owner.terminal import Agent, Json, answer, opened

app = typer.Typer()


@app.command()
def actions(ctx: typer.Context, agent: Agent = None, as_json: Json = False) -> None:
    """What an agent can do with these settings, and which of it asks you first.

    Example: solvent actions
    """
    from solvent.gate import catalogs, features, policy

    venture = opened(ctx)
    agent = agent or venture.settings.lead
    venture.settings.agent(agent)
    for catalog in venture.parts(catalogs.Catalog):
        catalog.update(venture)
    found, lines = [], []
    for name, action in features.offered(venture, agent).items():
        usual, exceptions = policy.usual(venture, action), policy.exceptions(venture, action, agent)
        found.append({"action": name, "policy": usual, "exceptions": exceptions, "summary": action.summary})
        lines.append(f"{name:<20} {usual + '*' * bool(exceptions):<9} {action.summary}")
        lines += (f"{'':<31}* {exception}" for exception in exceptions)
    answer(as_json, found, "\n".join(lines))
