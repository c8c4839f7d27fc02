"""Declares a model call to the gate."""

from solvent.books import accounts
from solvent.core.settings.base import Policy
from solvent.core.validation import Args
from solvent.gate.action import Action, Call, Failed, Receipt
from solvent.gate.events import ActionEvents
from solvent.gate.features import Feature, InternalAction
from solvent.models.events import ModelDone, ModelFailed, ModelStarted


class ModelAction(Action[Args]):
    """Enough to settle a call that a crash interrupted. `session.ModelCall` adds the request."""

    name = "model"
    args = Args
    policy: Policy = "allow"
    internal = True
    has_effect = False
    account = accounts.MODELS
    events = ActionEvents(started=ModelStarted, done=ModelDone, failed=ModelFailed)

    def __init__(self, model: str, program: str = "") -> None:
        self.model, self.program = model, program

    def run(self, call: Call[Args]) -> Receipt:
        raise Failed("An interrupted request to a model is not sent again.")


FEATURE = Feature(
    InternalAction(ModelAction.name, lambda frozen: ModelAction(frozen["model"], frozen.get("program", "")))
)
