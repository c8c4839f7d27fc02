"""`[mission]`."""

from typing import Annotated

from pydantic import Field

from solvent.core.settings.base import Amount, Count, Name, Table

Sentence = Annotated[str, Field(min_length=1, max_length=400, pattern=r"\S")]


class MissionSettings(Table):
    KEY = "mission"

    hours: Annotated[Amount, Field(gt=0, le=8760)] = Field(default=24, validate_default=True)
    """From the mission's start to its deadline, which ends the venture."""
    objectives: Annotated[tuple[Sentence, ...], Field(max_length=10)] = ()
    """The most important first."""
    questions: Annotated[tuple[Sentence, ...], Field(max_length=20)] = ()
    """Open at the start. The manager can add more."""
    researcher: Name | None = None
    """Who gets open questions as tasks. Default: the first agent that is not the lead."""
    idle_minutes: Count = 30
    """How long the mission stays open with nothing left to wait for."""
