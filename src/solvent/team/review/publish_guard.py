"""Where a team has review, only what the owner approved is published."""

from typing import Any

from solvent.core.errors import SolventError
from solvent.gate.action import Action, Call
from solvent.memory.snapshots import Manifest
from solvent.sandbox import safe_files
from solvent.team import folders
from solvent.team.review import rounds, submissions

PUBLISHING = ("site.deploy", "repo.push")


def guard(action: Action[Any], call: Call[Any]) -> None:
    venture, files = call.venture, call.frozen.get("files")
    if action.name in PUBLISHING and rounds.is_on(venture):
        if not any(_holds(it.files, call) for it in submissions.approved(venture)):
            raise SolventError(
                "This team publishes only a snapshot that the owner approved, and these files are not one.",
                "Hand the whole folder in with task.submit (task.add makes a task), and leave it unchanged.",
            )
    elif isinstance(files, dict) and action.name != rounds.Deliver.name:
        folders.require_visible(venture, call.caller.agent, files)


def _holds(approved: Manifest, call: Call[Any]) -> bool:
    """Whether what would leave is all of one folder of the snapshot, wherever that has been copied to."""
    leaving = _under(call.frozen["files"], call.frozen["folder"])
    first = next(iter(leaving))
    for path in approved:
        if f"/{path}".endswith(f"/{first}"):
            folder = _under(approved, path.removesuffix(first))
            if leaving.items() <= folder.items() and all(_stays_behind(call, name) for name in folder.keys() - leaving):
                return True
    return False


def _stays_behind(call: Call[Any], name: str) -> bool:
    """Publishing passes over hidden and ignored files. To delete any other would change what the owner saw."""
    path = call.frozen["folder"] + name
    return "/." in f"/{name}" or safe_files.head(call.venture.folder.workspace, path, 0) is not None


def _under(files: Manifest, prefix: str) -> dict[str, str]:
    return {path.removeprefix(prefix): frozen["hash"] for path, frozen in files.items() if path.startswith(prefix)}
