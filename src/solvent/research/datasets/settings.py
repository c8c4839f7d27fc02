"""`[datasets.NAME]`."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from solvent.core import schedule
from solvent.core.settings.base import Count, Table, Url


def _dataset_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or name.endswith("_all"):
        raise ValueError("must be up to 40 small letters, digits and _, start with a letter and not end in _all")
    return name


def _with_slots(text: str) -> str:
    if (checked := schedule.checked(text)) in (schedule.SELF, schedule.EVENTS):
        raise ValueError('must be a cron line or an interval such as "every 6h"')
    return checked


DatasetName = Annotated[str, AfterValidator(_dataset_name)]
"""It is also a table's name in SQL."""


class DatasetSettings(Table):
    KEY = "datasets"
    NAMED_BY = DatasetName

    key: str | None = None
    """The column that names an entity. Default: the first that is no rank, if it has no gaps or repeats."""
    outcomes: tuple[str, ...] = ()
    """Columns that measure results, such as clicks. A change in any other column counts as a possible cause."""
    schedule: Annotated[str, AfterValidator(_with_slots)] | None = None
    """When an observation is due: a cron line, or an interval such as `every 6h`."""
    grace_minutes: Annotated[Count, Field(le=10_080)] = 60
    """How early or late a snapshot can be for its observation."""
    url: Url | None = None
    """CSV or JSON, collected at the start and for each observation. Default: you add the snapshots."""
    dates: Literal["dmy", "mdy"] | None = None
    """How to read 01/02/2027. Default: as the file shows, and an error if it does not."""
    decimal: Literal["point", "comma"] | None = None
    """How to read 1.234. Default: as the file shows, and an error if it does not."""
    text: tuple[str, ...] = ()
    """Columns to keep as text, though they look like numbers or dates."""
