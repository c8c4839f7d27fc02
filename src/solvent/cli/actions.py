"""`actions`."""

import typer

from solvent.connectors.mcp.settings import McpSettings
from solvent.owner.terminal import Agent, Json, answer, opened

app = typer.Typer()


@app.command()
def actions(ctx: typer.Context, agent: Agent = None, as_json: Json = False) -> None:
    """What an agent can do with these settings, and which of it asks you first.

    Example: solvent actions
    """
    from solvent.gate import features, policy

    venture = opened(ctx)
    agent = agent or venture.settings.lead
    venture.settings.agent(agent)
    if venture.settings.named(McpSettings):
        from solvent.connectors.mcp.feature import catch_up

        catch_up(venture)
    found = [
        {
            "action": name,
            "policy": policy.usual(venture, action),
            "exceptions": policy.exceptions(venture, action, agent),
            "summary": action.summary,
        }
        for name, action in features.offered(venture, agent).items()
    ]
    lines = (
        f"{row['action']:<20} {str(row['policy']) + '*' * bool(row['exceptions']):<9} {row['summary']}"
        + "".join(f"\n{'':<31}* {exception}" for exception in row["exceptions"])
        for row in found
    )
    answer(as_json, found, "\n".join(lines))
