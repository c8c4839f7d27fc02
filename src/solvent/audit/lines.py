"""Reads JSON Lines, and the step format that is written in them."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from solvent.audit.findings import Entry, Warn
from solvent.evidence.steps import Step

Record = tuple[int, dict[str, Any]]


def read_records(path: Path, warn: Warn) -> Iterator[Record]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        yield from records(enumerate(lines, 1), path.name, warn)


def records(lines: Iterable[tuple[int, str]], name: str, warn: Warn) -> Iterator[Record]:
    for number, line in lines:
        if not line or line.isspace():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            warn(f"{name}, line {number}: skipped, as it is not JSON.")
            continue
        if isinstance(record, dict):
            yield number, record
        else:
            warn(f"{name}, line {number}: skipped, as it is not a JSON object.")


def read_steps(found: Iterable[Record], name: str, warn: Warn) -> Iterator[Entry]:
    warned_of_time = False
    for number, record in found:
        tool = record.get("tool")
        if not isinstance(tool, str) or "input" not in record:
            lacking = '"input"' if isinstance(tool, str) else 'text in "tool"'
            warn(f"{name}, line {number}: skipped, as it has no {lacking}.")
            continue
        time = moment(record.get("time"))
        if time is None and record.get("time") and not warned_of_time:
            warn(f'{name}, line {number}: its "time" is not like 2027-01-31T09:00:00Z. All such times are ignored.')
            warned_of_time = True
        yield Entry(number, Step(tool, record["input"], record.get("output"), time, record.get("shift")))


def moment(value: object) -> datetime | None:
    """An ISO time, taken as UTC if it names no zone."""
    try:
        time = datetime.fromisoformat(value) if isinstance(value, str) else None
    except ValueError:
        return None
    return time.replace(tzinfo=UTC) if time and not time.tzinfo else time
