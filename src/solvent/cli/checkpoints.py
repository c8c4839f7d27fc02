"""`checkpoints`: list, show and roll back."""

from collections import Counter
from dataclasses import asdict
from typing import Annotated, Any

import typer

from solvent.core.text import count, line
from solvent.owner.terminal import Json, answer, emit, opened, say

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="checkpoints")
Number = Annotated[int, typer.Argument(metavar="N", help="The checkpoint's number.")]
MOST_LISTED = 30


def _shown(value: Any) -> Any:
    """Of a text or a JSON value with paths in it, which need not be UTF-8."""
    from solvent.sandbox import tree

    if isinstance(value, dict):
        return {key: _shown(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(_shown, value)]
    return tree.shown(value) if isinstance(value, str) else value


@group.callback(invoke_without_command=True)
def checkpoints(ctx: typer.Context, as_json: Json = False) -> None:
    """See what each shift changed in the workspace, and undo it.

    Example: solvent checkpoints
    """
    if ctx.invoked_subcommand is None:
        list_all(ctx, as_json)


@group.command("list")
def list_all(ctx: typer.Context, as_json: Json = False) -> None:
    """The checkpoints that are kept, oldest first.

    Example: solvent checkpoints list
    """
    from solvent.venture import agent_memory

    venture = opened(ctx)
    found, lines = agent_memory.checkpoints(venture).all(), []
    for point in found:
        gaps = Counter({"left out": len(point.left_out), "skipped": len(point.skipped)})
        kinds = Counter(change.kind for change in point.changes) + gaps
        summary = ", ".join(f"{number:,} {kind}" for kind, number in kinds.items()) or "empty"
        lines.append(f"{point.number:5}  {venture.local(point.at)}  {point.reason}: {summary}")
    answer(as_json, _shown([*map(asdict, found)]), "\n".join(lines) or "No checkpoints yet. The first shift makes one.")


@group.command()
def show(ctx: typer.Context, number: Number, as_json: Json = False) -> None:
    """What changed since the checkpoint before this one.

    Example: solvent checkpoints show 12
    """
    from solvent.owner import workspace
    from solvent.venture import agent_memory

    venture = opened(ctx)
    point, diffs = agent_memory.checkpoints(venture).get(number), workspace.diff(venture, number)
    if as_json:
        emit(_shown({**asdict(point), "changes": [{**asdict(change), "diff": diff} for change, diff in diffs]}))
        return
    say(f"Checkpoint {number}, {venture.local(point.at)}: {point.reason}")
    for change, diff in diffs:
        say(f"\n{change.kind} {line(_shown(change.path), 500)}", bold=True)
        for row in diff.splitlines():
            say(row, colour={"+": "green", "-": "red"}.get(row[:1]))
    if point.left_out:
        say(f"\nToo large or too many to keep, or unreadable: {line(', '.join(_shown(point.left_out)), 1000)}")
    if point.skipped:
        say(f"\nSkipped as caches: {line(', '.join(_shown(point.skipped)), 1000)}")


@group.command()
def rollback(
    ctx: typer.Context,
    number: Number,
    before: Annotated[bool, typer.Option("--before", help="Undo this checkpoint's own changes too.")] = False,
    as_json: Json = False,
) -> None:
    """Put the workspace back as it was at a checkpoint. This can be undone in turn.

    Example: solvent checkpoints rollback 12 --before
    """
    from solvent.owner import workspace

    done = workspace.roll_back(opened(ctx), number, before=before)
    changes, left = done.changes, [{"path": path, "why": why} for path, why in done.left.items()]
    lines = [f"{change.kind} {line(_shown(change.path), 500)}" for change in changes]
    if changes:
        undo = f"`solvent checkpoints rollback {done.undo}` undoes this."
        lines.append(f"Rolled back {count(len(changes), 'file')}. {undo}")
    else:
        hint = "" if before else f" To undo checkpoint {number} itself, add --before."
        lines.append(f"The workspace is like that already{', but for what follows' if left else ''}.{hint}")
    lines += [f"- {line(_shown(it['path']), 500)} ({it['why']})" for it in left[:MOST_LISTED]]
    if left[MOST_LISTED:]:
        lines.append(f"- and {len(left) - MOST_LISTED:,} more, which --json lists")
    document = {"changes": [*map(asdict, changes)], "undo": done.undo, "left": left}
    answer(as_json, _shown(document), "\n".join(lines))
