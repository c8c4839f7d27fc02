"""What each agent of a team sees of the workspace, and of work that has been handed in."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from solvent.core.errors import SolventError
from solvent.memory import snapshots
from solvent.memory.snapshots import Files
from solvent.sandbox import safe_files
from solvent.sandbox.box import Mount
from solvent.store.venture import Venture
from solvent.team import submissions
from solvent.team.submissions import Submission

SHELF = "/submitted"


def mounts(venture: Venture, agent: str) -> Iterator[Mount]:
    workspace, settings = venture.folder.workspace, venture.settings
    if settings.agents[agent].read_only:
        yield Mount(workspace, safe_files.WORKSPACE, writable=False)
    if own := settings.folder_of(agent):
        yield Mount(None, f"{safe_files.WORKSPACE}/agents", writable=False)
        yield Mount(workspace / own, f"{safe_files.WORKSPACE}/{own}", writable=True)
    if len(settings.agents) > 1:
        stock_shelf(venture)
        yield Mount(_shelf(venture), SHELF, writable=False)


def require_visible(venture: Venture, agent: str, paths: Iterable[str]) -> None:
    """Actions read files on the trusted side, where the sandbox's walls do not stand."""
    own = venture.settings.folder_of(agent)
    for path in map(safe_files.normal, paths) if own else ():
        if path in (".", "agents") or (path.startswith("agents/") and not f"{path}/".startswith(own)):
            raise SolventError(
                "That takes in another agent's folder, which is private.", f"Name shared files, or those in {own}."
            )


def place_of(submission: Submission) -> str:
    return f"{SHELF}/{submission.task}-{submission.round}"


def stock_shelf(venture: Venture) -> None:
    """Keeps a copy of each snapshot that waits for the lead, and of the files that outside workers delivered."""
    shelf, staff = _shelf(venture), venture.settings.staff
    sql = (
        "SELECT id, task, round FROM submissions WHERE state = 'lead' OR (state IN ('approved', 'accepted') "
        f"AND author NOT IN (''{', ?' * len(staff)}) AND CAST(files AS TEXT) <> '{{}}')"
    )
    with snapshots.locked(shelf):
        wanted = {f"{row['task']}-{row['round']}": row["id"] for row in venture.store.all(sql, *staff)}
        present = {path.name for path in shelf.iterdir()}
        for name in present - wanted.keys():
            shutil.rmtree(shelf / name)
        for name in wanted.keys() - present:
            # Erased or damaged files must not keep every agent from its shift. task.show says what is wrong.
            with suppress(SolventError):
                draft = shelf / f".{name}"
                snapshots.thaw(Files(venture.folder.files), submissions.get(venture, wanted[name]).files, draft)
                draft.rename(shelf / name)


def _shelf(venture: Venture) -> Path:
    return venture.folder.state / "submitted"
