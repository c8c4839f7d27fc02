"""`[sandbox]`: what one shift's programs may use."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from solvent.core.settings.base import Count, Section


class SandboxSettings(Section):
    """What one shift's programs may use."""

    memory_mb: Annotated[Count, Field(ge=64)] = 1536
    """Memory for all of a shift's programs together."""
    processes: Annotated[Count, Field(ge=16)] = 256
    """Processes at one time."""
    disk_mb: Count = 4096
    """The workspace, the agent's home and its temporary files together."""
    timeout_s: Count = 120
    """Seconds that a command may run when the agent names no time."""
    max_timeout_s: Count = 1800
    """The most seconds that an agent may ask for."""
    jobs: Count = 4
    """Jobs that the venture may have at one time."""
    job_minutes: Annotated[Count, Field(le=10_080)] = 60
    """How long one run of a job may take."""
    job_memory_mb: Annotated[Count, Field(ge=64)] = 512
    """Memory for one job's programs together, up to `memory_mb`."""

    @model_validator(mode="after")
    def _default_fits(self) -> Self:
        if "timeout_s" in self.model_fields_set and self.timeout_s > self.max_timeout_s:
            raise ValueError("timeout_s must not be more than max_timeout_s")
        return self
