"""The owner's conversation with the agents."""

from solvent.gate import pins
from solvent.owner import commands, conversation, instructions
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
    delay = commands.unheard(venture, venture.settings.lead)
    return {"lines": lines[:PAGE], "more": len(lines) > PAGE, "delay": delay, "pins": pins.in_force(venture)}


@router.form("/pins")
def pin(venture: Venture, seq: int) -> str:
    return instructions.pinned(instructions.pin_earlier(venture, seq, "web"))


@router.form("/pins/{number}/lift")
def lift(venture: Venture, number: int) -> str:
    return instructions.lift(venture, number, "web")
