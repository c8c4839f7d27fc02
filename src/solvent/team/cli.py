"""`task` and `inbox`."""

import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from solvent.core.text import line
from solvent.owner.terminal import Json, answer, opened, say

app = typer.Typer()
task = typer.Typer(no_args_is_help=True)
app.add_typer(task, name="task", help="Give agents tasks, and follow them.\n\nExample: solvent task list")

Id = Annotated[int, typer.Argument(metavar="ID", help="The task's number.")]
_STAGES = {"checks": "being checked", "lead": "with the lead", "owner": "waiting for you"}


@task.command()
def add(
    ctx: typer.Context,
    title: Annotated[str, typer.Argument(metavar="TITLE", help="What is to be done.")],
    agent: Annotated[str | None, typer.Option("--for", metavar="AGENT", help="Default: the lead.")] = None,
    details: Annotated[str, typer.Option(metavar="TEXT", help="Anything else that it needs to know.")] = "",
    after: Annotated[list[int] | None, typer.Option(metavar="ID", help="A task that must be done first.")] = None,
    file: Annotated[list[str] | None, typer.Option(metavar="PATH", help="A file or folder to be handed in.")] = None,
    check: Annotated[str, typer.Option(metavar="COMMAND", help="It must pass on the files handed in.")] = "",
    as_json: Json = False,
) -> None:
    """Put a task on the board, and wake its agent.

    Example: solvent task add "Compare five rivals' prices" --for researcher
    """
    from solvent.team.board import owner_commands

    added = owner_commands.add(
        opened(ctx), title, agent, details=details, after=after or (), files=file or (), check=check
    )
    answer(as_json, {"id": str(added.id), "agent": added.agent}, f"Added task {added.id}, for {added.agent}.")


@task.command("list")
def list_tasks(
    ctx: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Every ended task, not just the last 20.")] = False,
    as_json: Json = False,
) -> None:
    """Show the board.

    Example: solvent task list
    """
    from solvent.team.board import owner_commands

    rows = owner_commands.listing(opened(ctx), everything=everything)
    width = max((len(row["agent"]) for row in rows), default=0)
    lines = (
        f"{row['id']:>4}  {row['state']:<11}  {row['agent']:<{width}}  {line(row['title'], 80)}{_waiting(row)}"
        for row in rows
    )
    answer(as_json, rows, "\n".join(lines) or "There are no tasks. `solvent task add TITLE` adds one.")


@task.command()
def show(
    ctx: typer.Context,
    task_id: Id,
    file: Annotated[str | None, typer.Option(metavar="PATH", help="Print this file, as it was handed in.")] = None,
    as_json: Json = False,
) -> None:
    """Show one task, with its result and each round of review.

    Example: solvent task show 3 --file site/index.html
    """
    from solvent.team.board import owner_commands

    venture = opened(ctx)
    if file is None:
        found = owner_commands.detail(venture, task_id)
        outside = found["agent"] not in venture.settings.staff
        answer(as_json, found, "\n".join(_described(found, venture.settings.venture.currency if outside else None)))
        return
    data = owner_commands.frozen_file(venture, task_id, file)
    if as_json or sys.stdout.isatty():
        answer(as_json, {"path": file, "text": data.decode(errors="replace")}, data.decode(errors="replace"))
    else:
        sys.stdout.buffer.write(data)


@task.command()
def assign(
    ctx: typer.Context,
    task_id: Id,
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="Who takes it over.")],
    as_json: Json = False,
) -> None:
    """Hand a task to another agent.

    Example: solvent task assign 3 writer
    """
    from solvent.team.board import owner_commands

    owner_commands.assign(opened(ctx), task_id, agent)
    answer(as_json, {"id": str(task_id), "agent": agent}, f"Task {task_id} is now {agent}'s.")


@task.command()
def cancel(
    ctx: typer.Context,
    task_id: Id,
    why: Annotated[str, typer.Option(metavar="TEXT", help="For its agent, and the record.")] = "",
    as_json: Json = False,
) -> None:
    """Cancel a task, and those that wait for it.

    Example: solvent task cancel 3 --why "That company does not exist"
    """
    from solvent.team.board import owner_commands

    owner_commands.cancel(opened(ctx), task_id, why)
    answer(as_json, {"id": str(task_id), "state": "cancelled"}, f"Cancelled task {task_id}.")


@app.command()
def inbox(
    ctx: typer.Context,
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="An agent with external = true.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print an MCP client's settings for it instead.")] = False,
) -> None:
    """Serve an outside worker's inbox over MCP, on standard input and output.

    Example: solvent inbox researcher
    """
    from solvent.team.workers.inbox import Inbox

    own = Inbox(opened(ctx), agent)
    if as_json:
        args = ["-m", "solvent", "-C", str(own.venture.folder.root), "inbox", agent]
        answer(as_json, {"mcpServers": {"solvent": {"command": sys.executable, "args": args}}}, "")
        return
    from solvent.team.workers.mcp_server import make_server

    if sys.stdin.isatty():
        say("Waiting for an MCP client. With --json, this command prints the client's settings.", err=True)
    make_server(own).run()


def _waiting(row: dict[str, Any]) -> str:
    why = f"after {', '.join(row['waits_for'])}" if row["waits_for"] else _STAGES.get(row["stage"])
    return f"  ({why})" if why else ""


def _described(found: dict[str, Any], currency: str | None) -> Iterator[str]:
    """`currency` is given for an outside worker, whose cost is not in the books."""
    yield f"Task {found['id']}: {found['title']}"
    yield f"{found['agent']}, {found['state']}{_waiting(found)}"
    cost = "UNKNOWN" if found["cost"] is None else f"{found['cost']} {currency}, reported"
    yield from _fields(
        {
            "Details": found["details"],
            "Files": ", ".join(found["files"]),
            "Check": found["check"],
            f"Result ({found['standing']})": found["result"],
            "Report": "\n".join(f"{key}: {value}" for key, value in found["report"].items()),
            "Cost": cost if currency and found["rounds"] else "",
        }
    )
    for one in found["rounds"]:
        request = f", request {one['request']}" if one["request"] else ""
        yield f"\nRound {one['round']}: {_STAGES.get(one['state'], one['state'])}{request}"
        files = "\n".join(one["files"])
        yield from _fields({"Files": files, "Checks": one["checks"], "Review": one["notes"], "Why": one["comment"]})


def _fields(fields: dict[str, str | None]) -> Iterator[str]:
    return (f"{name}: {text}".replace("\n", "\n  ") for name, text in fields.items() if text)
