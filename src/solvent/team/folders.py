"""What each agent of a team sees of the workspace, and of work that has been handed in."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from solvent.core.errors import SolventError
from solvent.memory import snapshots
from solvent.memory.own_files import DEPENDENCIES
from solvent.memory.snapshots import Files, Limits, Manifest
from solvent.sandbox import safe_files
from solvent.sandbox.bubblewrap import Mount
from solvent.store.venture import Venture
from solvent.team.review import submissions
from solvent.team.review.submissions import Submission

SUBMITTED = "/submitted"


def mounts(venture: Venture, agent: str) -> Iterator[Mount]:
    workspace, settings = venture.folder.workspace, venture.settings
    if settings.agents[agent].read_only:
        yield Mount(workspace, safe_files.WORKSPACE, writable=False)
    if own := settings.folder_of(agent):
        yield Mount(None, f"{safe_files.WORKSPACE}/agents", writable=False)
        yield Mount(workspace / own, f"{safe_files.WORKSPACE}/{own}", writable=True)
    if len(settings.agents) > 1:
        copy_submitted(venture)
        yield Mount(_submitted(venture), SUBMITTED, writable=False)


@dataclass(frozen=True)
class FrozenFiles:
    """The `frozen` of an action that takes files from the workspace."""

    files: Manifest = field(default_factory=dict)
    folder: str = ""
    left_out: str = ""


def freeze(venture: Venture, agent: str, paths: Sequence[str], limits: Limits) -> dict[str, object]:
    """Gives the fields of `FrozenFiles` that apply."""
    require_visible(venture, agent, paths)
    left: list[str] = []
    files = snapshots.freeze(Files(venture.folder.files), venture.folder.workspace, paths, DEPENDENCIES, limits, left)
    return {"files": files, **snapshots.left_out(left, files)}


def require_visible(venture: Venture, agent: str, paths: Iterable[str]) -> None:
    """Refuses another agent's private folder. Actions need this, as they read files from outside the sandbox."""
    own = venture.settings.folder_of(agent)
    for path in map(safe_files.normal, paths) if own else ():
        if path in (".", "agents") or (path.startswith("agents/") and not f"{path}/".startswith(own)):
            raise SolventError(
                "That takes in another agent's folder, which is private.", f"Name shared files, or those in {own}."
            )


def place_of(submission: Submission) -> str:
    return f"{SUBMITTED}/{submission.task}-{submission.round}"


def copy_submitted(venture: Venture) -> None:
    """Keeps a copy of each snapshot that waits for the lead, and of the files that outside workers delivered."""
    copies = _submitted(venture)
    with snapshots.locked(copies):
        wanted = submissions.shared(venture)
        present = {path.name for path in copies.iterdir()}
        for name in present - wanted.keys():
            shutil.rmtree(copies / name)
        for name in wanted.keys() - present:
            # Erased or damaged files must not keep every agent from its shift. task.show says what is wrong.
            with suppress(SolventError):
                draft = copies / f".{name}"
                snapshots.thaw(Files(venture.folder.files), submissions.get(venture, wanted[name]).files, draft)
                draft.rename(copies / name)


def drop_submitted(venture: Venture) -> None:
    with snapshots.locked(copies := _submitted(venture)):
        for copy in copies.iterdir():
            shutil.rmtree(copy)


def _submitted(venture: Venture) -> Path:
    return venture.folder.state / "submitted"
