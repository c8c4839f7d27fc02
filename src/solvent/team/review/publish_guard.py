"""Where a team has review, only what the owner approved is published."""

from typing import Any

from solvent.core.errors import SolventError
from solvent.gate.action import Action, Call
from solvent.memory.snapshots import Manifest
from solvent.sandbox import safe_files
from solvent.store.venture import Venture
from solvent.team import folders
from solvent.team.folders import FrozenFiles
from solvent.team.review import rounds, submissions


def guard(action: Action[Any], call: Call[Any]) -> None:
    """Also keeps every other action off the files in another agent's private folder."""
    venture, frozen = call.venture, call.frozen_as(FrozenFiles)
    if action.publishes and rounds.is_on(venture):
        if not any(_is_approved(venture, frozen, it.files) for it in submissions.approved(venture)):
            raise SolventError(
                "This team publishes only a snapshot that the owner approved, and these files are not one.",
                "Hand the whole folder in with task.submit (task.add makes a task), and leave it unchanged.",
            )
    elif frozen.files and isinstance(frozen.files, dict) and action.name != rounds.Deliver.name:
        folders.require_visible(venture, call.caller.agent, frozen.files)


def _is_approved(venture: Venture, frozen: FrozenFiles, approved: Manifest) -> bool:
    """Whether what would leave is all of one folder of the snapshot, wherever that has been copied to."""
    leaving = _under(frozen.files, frozen.folder)
    first = next(iter(leaving))
    for path in approved:
        if f"/{path}".endswith(f"/{first}"):
            folder = _under(approved, path.removesuffix(first))
            passed_over = (_stays_behind(venture, frozen.folder, name) for name in folder.keys() - leaving)
            if leaving.items() <= folder.items() and all(passed_over):
                return True
    return False


def _stays_behind(venture: Venture, folder: str, name: str) -> bool:
    """Publishing passes over hidden and ignored files. To delete any other would change what the owner saw."""
    return "/." in f"/{name}" or safe_files.head(venture.folder.workspace, folder + name, 0) is not None


def _under(files: Manifest, prefix: str) -> dict[str, str]:
    return {path.removeprefix(prefix): frozen["hash"] for path, frozen in files.items() if path.startswith(prefix)}
