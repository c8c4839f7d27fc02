"""Which of the venture's models the gateway offers, and in which dialect."""

from urllib.parse import unquote

from solvent.core.settings.models import ModelSettings
from solvent.models.gateway import own_first
from solvent.models.gateway.chat import CHAT
from solvent.models.gateway.connection import Refused, Response
from solvent.models.gateway.dialect import Dialect
from solvent.models.gateway.messages import MESSAGES
from solvent.models.gateway.responses import RESPONSES
from solvent.store.venture import Venture

DIALECTS = (CHAT, RESPONSES, MESSAGES)


def find(venture: Venture, agent: str, dialect: Dialect, wanted: object) -> tuple[str, ModelSettings]:
    """Its name under [models], and its settings."""
    named = [(name, model) for name, model in own_first(venture, agent) if model.name == wanted]
    for name, model in named:
        if model.api == dialect.api:
            return name, model
    if not named:
        raise _unknown(venture, wanted)
    if all(model.subscription for _, model in named):
        raise Refused(f"{wanted} is a subscription, on which no call can be capped.", what_there_is(venture))
    raise Refused(f"{wanted} does not speak {dialect.title}, and nothing is translated.", what_there_is(venture))


def listing(venture: Venture, agent: str, only: str) -> Response:
    """With the fields of both makers' lists."""
    names = dict.fromkeys(model.name for _, model in own_first(venture, agent) if not model.subscription)
    same = {"object": "model", "type": "model", "created": 0, "created_at": "1970-01-01T00:00:00Z"}
    models = {name: {"id": name, "display_name": name, "owned_by": "solvent", **same} for name in names}
    if not only:
        return Response.json({"object": "list", "data": list(models.values()), "has_more": False})
    if unquote(only) not in models:
        raise _unknown(venture, unquote(only))
    return Response.json(models[unquote(only)])


def what_there_is(venture: Venture) -> str:
    models = venture.settings.models.values()
    offered = [f"{it.name} ({d.title}, POST /v1{d.path})" for it in models for d in DIALECTS if d.api == it.api]
    return f"It offers: {', '.join(dict.fromkeys(offered)) or 'no model'}."


def _unknown(venture: Venture, wanted: object) -> Refused:
    cause = f"The gateway has no model {repr(wanted)[:80]}."
    return Refused(cause, what_there_is(venture), status=404, code="not_found_error")
