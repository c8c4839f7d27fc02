"""The owner's conversation with the agents."""

from solvent.owner import commands, conversation
from solvent.owner.room_parts import Values
from solvent.room.responses import LAST
from solvent.room.routes import Router
from solvent.store.venture import Venture

router = Router()
PAGE = 30


@router.page("/conversation", "conversation.html")
def messages(venture: Venture, before: int = LAST) -> Values:
    """Opening it marks nothing as read, since a tab that was left open would swallow an urgent message."""
    lines = conversation.latest(venture, PAGE + 1, before)
    return {"lines": lines[:PAGE], "more": len(lines) > PAGE, "delay": commands.unheard(venture, venture.settings.lead)}
