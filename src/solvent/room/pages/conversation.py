"""The owner's conversation with the agents."""

from solvent.gate import unread
from solvent.owner import commands, conversation
from solvent.owner.room_parts import Values
from solvent.room.responses import LAST, Visit
from solvent.room.routes import Router
from solvent.store.venture import Venture

router = Router()
PAGE = 30


@router.page("/conversation", "conversation.html")
def messages(venture: Venture, visit: Visit, before: int = LAST) -> Values:
    lines = conversation.latest(venture, PAGE + 1, before)
    if visit.is_owner and before == LAST:
        unread.mark_read(venture)
    return {"lines": lines[:PAGE], "more": len(lines) > PAGE, "delay": commands.unheard(venture, venture.settings.lead)}
