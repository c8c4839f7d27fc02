"""The automatic checks on a submission: its files, its claims and its task's command."""

from collections.abc import Sequence

from solvent.core.errors import SolventError
from solvent.core.text import count, line, untrusted
from solvent.evidence.claims import register
from solvent.gate.stop import Stopped, is_stopped
from solvent.memory import snapshots
from solvent.memory.snapshots import Files, Manifest
from solvent.sandbox.box import Ran, Sandbox
from solvent.sandbox.scratch import scratch_folder
from solvent.store.venture import Venture
from solvent.team.board import tasks
from solvent.team.board.tasks import Task

OUTPUT_SIZE = 2000


class CheckFailed(SolventError):
    """The work is at fault. Any other error means that the check could not be made."""


def run(venture: Venture, task: Task, files: Manifest, claims: Sequence[int]) -> str:
    """Says what passed, or raises CheckFailed."""
    require_files(task, files)
    passed = [f"{count(len(files), 'file')} frozen.", *_verdicts(venture, task, claims)]
    if task.check_command:
        ran = _run_command(venture, task, files)
        if ran.ended_by == "stopped":
            raise Stopped() if is_stopped(venture.folder) else Stopped(f"Task {task.id} was cancelled.")
        if ran.exit_code != 0:
            how = f"exit code {ran.exit_code}" if ran.ended_by is None else f"cut short: {ran.ended_by}"
            cause = f"The check failed ({how}). It sees only the files that were handed in, and has no network."
            raise CheckFailed(cause, untrusted(ran.output[-OUTPUT_SIZE:].strip()) if ran.output.strip() else "")
        passed.append(f"The check passed: {task.check_command}")
    return "\n".join(passed)


def require_files(task: Task, files: Manifest) -> None:
    filled = [path for path, frozen in files.items() if frozen["size"]]
    if lacking := [wanted for wanted in task.files if not any(_is_within(path, wanted) for path in filled)]:
        raise CheckFailed(f"Task {task.id} asks for files that are missing or empty: {', '.join(lacking)}.")
    if files and not filled:
        raise CheckFailed("Every file that was handed in is empty.")


def _verdicts(venture: Venture, task: Task, claims: Sequence[int]) -> list[str]:
    """Work cannot rest on a contradicted claim. One made for the task and then left out is still shown."""
    relied_on = [register.get(venture, number) for number in claims]
    for claim in relied_on:
        if claim.verdict == "contradicted":
            raise CheckFailed(f"Claim {claim.id} is contradicted: {claim.reason}", "Correct the work, and claim again.")
    every = {claim.id: claim for claim in (*relied_on, *register.of_task(venture, task.id))}
    unverified = [claim for claim in every.values() if claim.verdict != "verified"]
    listed = [f"Claim {claim.id} is {claim.verdict}: {line(claim.statement, 160)}" for claim in unverified[:10]]
    return [f"Claims verified: {len(every) - len(unverified)} of {len(every)}.", *listed] if every else []


def _is_within(path: str, folder: str) -> bool:
    return folder == "." or f"{path}/".startswith(f"{folder}/")


def _run_command(venture: Venture, task: Task, files: Manifest) -> Ran:
    """On a copy, with a new home and no network, so that nothing but the snapshot decides the result."""
    folder = venture.folder
    with scratch_folder(folder.state / "checks") as scratch:
        snapshots.thaw(Files(folder.files), files, scratch / "workspace")
        with Sandbox(
            workspace=scratch / "workspace",
            home=scratch / "home",
            registry=folder.sandboxes,
            settings=venture.settings.sandbox,
            stopped=lambda: is_stopped(folder) or tasks.get(venture, task.id).state == "cancelled",
        ) as box:
            return box.run(task.check_command)
