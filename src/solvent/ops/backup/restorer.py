"""Bringing a venture back. All that the owner may have taken back since the backup is void, and it is stopped."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from solvent.core.clock import Clock
from solvent.core.errors import SolventError
from solvent.core.layout import Folder
from solvent.core.text import count
from solvent.gate import action_records, approvals, grants, news, recovery, requests, stop, workers
from solvent.memory.snapshots import locked
from solvent.ops.backup import encryption, original, record, unpacker
from solvent.ops.erase import erasure
from solvent.owner import restore_check, stop_and_resume, tokens
from solvent.runtime.wiring import open_venture
from solvent.store.database import StoreError
from solvent.store.upkeep import OnRestore
from solvent.store.venture import Venture
from solvent.venture import shifts
from solvent.venture.events import Restored

_STAGE = ".restoring"
_NOT_CONTENTS = {_STAGE, "lost+found"}
"""What a restore that was killed leaves, and what a new disk has."""
_WHY = "the venture was restored from a backup."


@dataclass(frozen=True)
class Restoration:
    made_at: datetime
    events: int
    requests_void: int
    grants_void: int
    tokens_void: int
    launched: bool
    learned_from: tuple[str, ...] = ()
    """The venture's earlier folders that were found."""
    erasures: tuple[str, ...] = ()
    """What became of each person whom those folders had erased."""


def require_empty(root: Path) -> None:
    if root.exists() and (not root.is_dir() or {path.name for path in root.iterdir()} - _NOT_CONTENTS):
        raise SolventError(f"{root} is not an empty folder, and a restore overwrites nothing.", "Name a new folder.")


def restore(archive: Path, root: Path, decrypt: encryption.Cipher, clock: Clock | None = None) -> Restoration:
    with _staged(root.resolve()) as stage:
        stop.stop(Folder(stage), "restore")
        made_at = unpacker.unpack(archive, decrypt, stage)
        with open_venture(stage, clock) as venture:
            unpacker.require_sound(venture)
            head = venture.log.head()
            done = _make_safe(venture, made_at)
            if not done.launched or venture.is_record:
                return done
            found, erased = original.learn_from(venture, head, archive, root)
            notes = tuple(note for address in sorted(erased) for note in _erase_again(venture, address))
            return replace(done, learned_from=tuple(found), erasures=notes)


def _erase_again(venture: Venture, address: str) -> list[str]:
    try:
        done = erasure.erase(venture, address, catch_up=False)
    except StoreError:
        raise
    except SolventError as error:
        return [f"{address} was erased after the backup, and is back: erase them again. {error}"]
    left = f" {count(len(done.left), 'file')} may still hold them: `solvent erase` lists which." if done.left else ""
    return [f"{address} was erased after the backup, and has been erased again.{left}"]


@contextmanager
def _staged(root: Path) -> Iterator[Path]:
    """Within `root`, which may be a disk of its own. On any error, what was made is removed."""
    require_empty(root)
    stage = root / _STAGE
    first_made = [stage, *(path for path in stage.parents if not path.exists())][-1]
    with locked(root):
        require_empty(root)  # another restore may have just finished
        if stage.exists():
            shutil.rmtree(stage)
        stage.mkdir(mode=0o700)
        try:
            yield stage
        except BaseException:
            shutil.rmtree(first_made)
            raise
        # The state goes first, with the stop in it.
        for path in sorted(stage.iterdir(), key=lambda path: path != Folder(stage).state):
            path.rename(root / path.name)
        stage.rmdir()


def _make_safe(venture: Venture, made_at: datetime) -> Restoration:
    events = venture.log.head()[0]
    venture.log.append(Restored(made_at=made_at, events=events, intervention=True))
    stop_and_resume.record(venture, "Restored from a backup.")
    for interrupted in {action.shift for action in action_records.unsettled(venture) if action.state == "started"}:
        recovery.settle_interrupted(venture, interrupted)
    with venture.store.write():
        for shift in shifts.all_open(venture):
            shifts.end(venture, shift, "stopped", "The backup was made during this shift.", shift.steps, None)
        for request in (asked := requests.undone(venture)):
            approvals.withdraw(venture, request, "void", f"{_WHY} It may have been carried out since.")
        for grant in (granted := grants.in_force(venture)):
            grants.revoke(venture, grant.id)
        for token in (issued := tokens.in_force(venture)):
            tokens.revoke(venture, token.id)
        workers.forget_all(venture)
        for hook in venture.parts(OnRestore):
            hook.reset(venture)
        for fact in (record.LAST, record.SCHEDULED_AT, record.UNCOPIED):
            fact.forget(venture)
        if (launched := venture.launched_at is not None) and not venture.is_record:
            restore_check.block(venture, made_at)
            _tell_agents(venture, made_at)
    return Restoration(made_at, events, len(asked), len(granted), len(issued), launched)


def _tell_agents(venture: Venture, made_at: datetime) -> None:
    text = (
        f"The venture was restored from a backup of {venture.local(made_at)}. Work done after that is not in your "
        "files, but its mail, sites and deliveries still happened: check before you repeat one. All grants are void."
    )
    for agent in venture.settings.staff:
        news.post(venture, agent, text)
