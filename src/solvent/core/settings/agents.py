"""`[agents.NAME]`."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from solvent.core import schedule as schedules
from solvent.core.settings.base import Amount, Count, Name, Section

Tool = Literal["shell", "read", "write", "edit", "recall", "act"]
Harness = Literal["codex", "claude-code", "opencode"]


class AgentSettings(Section):
    role: Annotated[str, Field(max_length=4000)] = ""
    """What this agent is for, as it is told in its brief."""
    model: Name | None = None
    """A name under `[models]`. Default: `main`, or the only model."""
    first_model: Name | None = None
    """A different model for the agent's first shift."""
    harness: Harness | None = None
    """A coding agent that works its shifts, in the sandbox. Default: Solvent's own loop."""
    schedule: Annotated[str, AfterValidator(schedules.checked)] = "every 4h"
    """A cron line, an interval such as `every 2h`, `self` (the agent chooses) or `events` (only when woken)."""
    max_steps: Count = 100
    """Model replies in one shift."""
    max_minutes: Annotated[Amount, Field(gt=0, le=10_080)] = Field(default=60, validate_default=True)
    """The length of one shift."""
    min_sleep_minutes: Annotated[Count, Field(le=10_080)] = 5
    """The shortest sleep that the agent can choose."""
    share_percent: Annotated[Amount, Field(le=100)] | None = None
    """The part of the capital that this agent may spend. Default: it draws on all of it."""
    tools: tuple[Tool, ...] = ("shell", "read", "write", "edit", "recall", "act")
    """The tools that it has, besides `finish`."""
    actions: tuple[str, ...] = ("*",)
    """The actions that it may use, such as `["web.*", "claim"]`."""
    read_only: bool = False
    """It can change nothing in the workspace outside its own folder."""
    lead: bool = False
    """It reviews the others' work, and gets what is addressed to nobody in particular."""
    external: bool = False
    """It works through the inbox API, and has no shifts here."""

    @model_validator(mode="after")
    def _harness_fits(self) -> Self:
        if self.harness and self.external:
            raise ValueError("an external agent has no shifts here, so it cannot have a harness")
        if self.harness and "shell" not in self.tools:
            raise ValueError('a harness brings its own shell. Add "shell" to tools, or remove harness')
        return self
