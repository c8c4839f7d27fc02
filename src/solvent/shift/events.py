"""What Solvent says to an agent during a shift."""

from solvent.core.events import Payload


class Prompted(Payload, topic="shifts", level="detail"):
    read: int
    """The last item of news that the agent has now been shown."""


class Briefed(Prompted, kind="shift.briefed", says="Briefed"):
    system: str
    """The hash of the system prompt."""
    harness: str | None = None
    """The coding agent that keeps this conversation, if one does."""


class AgentTold(Prompted, kind="shift.told", says="Told: {body}"):
    topic: str


class Trimmed(
    Payload, kind="shift.trimmed", says="Cut old output from the conversation", topic="shifts", level="detail"
):
    before: int
    """The first turn that stays whole."""
