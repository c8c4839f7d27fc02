"""What memory leaves in the log."""

from solvent.core.events import Payload


class SkillUsed(Payload, kind="skill.used", says="Used the skill {body}", topic="steps", level="routine"):
    """Its body is the skill's name."""
