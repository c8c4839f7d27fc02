"""`[review]`: the board, and how work on it is judged."""

from typing import Annotated

from pydantic import Field

from solvent.core.settings.base import Count, Table


class ReviewSettings(Table):
    KEY = "review"
    OPTIONAL = False

    enabled: bool | None = None
    """Work goes to the lead, then to you, and only what you approve can be published.
    Default: on where several agents work shifts and one has `lead = true`."""
    max_rounds: Count = 4
    """Times that one task can go to review before it fails."""
    max_attempts: Count = 3
    """In each round: an outside worker's leases, or the shifts that an agent with no schedule is woken for."""
    lead_hours: Annotated[Count, Field(le=8760)] = 24
    """How long work waits for the lead before it comes to you without notes."""
    lease_minutes: Annotated[Count, Field(le=10_080)] = 30
    """How long an outside worker keeps a task without being heard from."""
    research_rules: Annotated[str, Field(max_length=8000)] = (
        "Use public sources only, and keep to robots.txt and each site's terms. Contact nobody, sign in nowhere and "
        "buy nothing. Give a source and a date for each fact. Keep what you saw apart from what you infer, and write "
        "UNKNOWN for what you could not find."
    )
    """Sent with every task that an outside worker takes."""
