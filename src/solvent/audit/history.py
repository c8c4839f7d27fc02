"""Works out what kind of history a path holds, and audits it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from solvent.audit import git, openclaw
from solvent.audit.findings import Audit, Entry, Warn, audit
from solvent.audit.lines import read_records, read_steps
from solvent.core.errors import SolventError

_ACCEPTED = (
    "Give the top folder of a git repository on this machine, OpenClaw's folder or transcript, "
    'or JSON Lines in UTF-8 with "tool" and "input" on each line.'
)


@dataclass(frozen=True, slots=True)
class History:
    unit: str
    """What the numbers of a finding count: "line", "commit" or "step"."""
    audit: Audit


def audit_path(path: Path, warn: Warn) -> History:
    # Held back, so that a file of another kind gets one error and not a warning for each of its lines.
    warnings: list[str] = []
    try:
        unit, entries = _open(path, warnings.append)
        result = audit(entries)
    except OSError as error:
        raise SolventError(f"Cannot read {error.filename or path}: {error.strerror}.", _ACCEPTED) from error
    if not result.steps:
        raise SolventError(" ".join([f"{path} holds no steps.", *warnings[:1]]), _ACCEPTED)
    for warning in warnings:
        warn(warning)
    return History(unit, result)


def _open(path: Path, warn: Warn) -> tuple[str, Iterator[Entry]]:
    if path.is_dir():
        # People keep OpenClaw's home in git too, and its transcripts say more than its commits.
        if git.is_repository(path) and not any(chain(path.glob("agents/*/sessions"), path.glob("agents/*/agent"))):
            return "commit", git.read_commits(path, warn)
        return "step", openclaw.read_folder(path, warn)
    if path.suffix in (".sqlite", ".db"):
        entries = openclaw.read_store(path, warn)
        return "step", (replace(entry, number=number) for number, entry in enumerate(entries, 1))
    rest = read_records(path, warn)
    first = next(rest, None)
    found = chain([first] if first else [], rest)
    if first and openclaw.is_event(first[1]):
        return "line", openclaw.read_session(found, path.name)
    return "line", read_steps(found, path.name, warn)
