"""Thinking, as an agent does it: through the gate, with retries, and with a fallback only where one is configured."""

import time
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Self

from solvent.books import funds
from solvent.core.back_off import back_off
from solvent.core.errors import SolventError
from solvent.core.validation import Args
from solvent.gate import gate, recovery
from solvent.gate.action import Call, Caller, Outcome
from solvent.gate.stop import Stopped, is_stopped
from solvent.models import concurrency, health
from solvent.models.meter import ModelCall, OverUsage
from solvent.models.prices import tariff
from solvent.models.token_estimator import TokenEstimator
from solvent.models.turns import Halt, Reply, ToolSpec, Turn
from solvent.models.usage import Answer, Fault
from solvent.store.venture import Venture
from solvent.venture import life

if TYPE_CHECKING:
    from solvent.models.client import Client

ATTEMPTS = 3
FIRST_RETRY, LONGEST_RETRY = timedelta(seconds=1), timedelta(minutes=1)
LONGEST_WAIT_FOR_HOLDS_S = 900


class ModelSession:
    """For one conversation at a time. `purpose` marks its calls in the log."""

    def __init__(self, venture: Venture, caller: Caller, model: str, purpose: str = "shift") -> None:
        self.model = model
        """The one that last answered."""
        self.waited_s = 0.0
        self.short_of_money = False
        self.least_hold = 0
        """The least that the last call could have been held at."""
        self._venture = venture
        self._caller = caller
        self._chain = health.chain(venture, model)
        self._purpose = purpose
        self._lines: dict[str, _Line] = {}

    def think(self, system: str, tools: Sequence[ToolSpec], history: Sequence[Turn]) -> Reply | Halt:
        venture, now = self._venture, self._venture.now()
        ready = [name for name in self._chain if not (down := health.down(venture, name)) or down.probe_at <= now]
        # With none ready, this is the owner's `wake`, which overrides the back-off.
        for name in ready or self._chain:
            self.model = name
            result = self._ask(name, system, tools, history)
            if not (isinstance(result, Halt) and result.cause == "model_down"):
                break
        return result

    def _ask(self, name: str, system: str, tools: Sequence[ToolSpec], history: Sequence[Turn]) -> Reply | Halt:
        venture = self._venture
        try:
            line = self._lines.get(name) or self._lines.setdefault(name, _Line(venture, name))
        except SolventError as error:
            return Halt("model_down", health.mark_down(venture, name, str(error), billed=False))
        size, settings = line.gauge.size(system, tools, history), venture.settings.models[name]
        if (
            len(history) > 1
            and size.likely + min(settings.max_output_tokens, settings.context_tokens // 8) > settings.context_tokens
        ):
            return Halt("context_full", "The context is full.")
        billed = False
        for attempt in range(1, ATTEMPTS + 1):
            action = ModelCall(
                name,
                line.tariff,
                size,
                lambda cap: line.client.ask(system, tools, history, cap, self._stopped),
                self._purpose,
            )
            self.least_hold = action.worst_cost(venture)
            if len(history) == 1 and self._purpose == "shift":
                funds.note_opening_hold(venture, self.least_hold)
            outcome = self._perform(action)
            self.short_of_money = action.short_of_money
            if action.result is None:
                return _refusal(outcome)
            if isinstance(action.result, Answer):
                return self._accept(name, action.result, history)
            result = action.result
            billed |= result.maybe_billed
            if result.kind != "transient" or attempt == ATTEMPTS or (result.retry_after_s or 0) > LONGEST_RETRY.seconds:
                break
            self._wait(result.retry_after_s or back_off(FIRST_RETRY, attempt - 1, LONGEST_RETRY).total_seconds())
        return self._give_up(name, result, billed=billed)

    def _perform(self, action: ModelCall) -> Outcome:
        call = Call(self._venture, self._caller, Args(), {"model": action.model})
        began = time.monotonic()
        with concurrency.turn(self._venture, action.model, self._stopped):
            while True:
                waited = time.monotonic() - began
                outcome = gate.perform(action, call)
                short = outcome.error
                # Money that is only held for other calls will mostly come back.
                crowded = isinstance(short, gate.NoRoom) and short.needed <= short.room.left + short.room.held
                if not crowded or waited > LONGEST_WAIT_FOR_HOLDS_S:
                    self.waited_s += waited
                    return outcome
                time.sleep(0.1)
                recovery.release_dead_holds(self._venture)

    def _accept(self, name: str, answer: Answer, history: Sequence[Turn]) -> Reply:
        if answer.usage:
            self._lines[name].gauge.reported(history, answer.usage)
        if not answer.reply.cut_off:
            health.mark_up(self._venture, name)
        return answer.reply

    def _give_up(self, name: str, fault: Fault, *, billed: bool) -> Halt:
        if fault.kind == "cancelled":
            return Halt("stopped", str(Stopped()))
        if fault.kind == "context_full":
            return Halt("context_full", fault.reason)
        return Halt("model_down", health.mark_down(self._venture, name, fault.reason, billed=billed))

    def _wait(self, seconds: float) -> None:
        for _ in range(round(seconds * 10)):
            if not self._stopped():
                self._venture.clock.sleep(0.1)

    def _stopped(self) -> bool:
        return is_stopped(self._venture.folder) or self._caller.lost()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for line in self._lines.values():
            line.client.close()


class _Line:
    """What is kept open to one model."""

    def __init__(self, venture: Venture, name: str) -> None:
        self.tariff = tariff(name, venture.settings.models[name])
        self.gauge = TokenEstimator(venture.settings.models[name].name)
        self.client = connect(venture, name)


def connect(venture: Venture, name: str) -> "Client":
    from solvent.models.client import Client

    settings = venture.settings.models[name]
    return Client(settings, venture.secrets.require(settings.key) if settings.key else None, venture.folder.sign_in)


def _refusal(outcome: Outcome) -> Halt:
    error = outcome.error
    if isinstance(error, Stopped):
        return Halt("stopped", str(error))
    if isinstance(error, life.Ending):
        return Halt("ended", str(error))
    if isinstance(error, OverUsage):
        return Halt("daily_limit", str(error))
    if not isinstance(error, gate.NoRoom):
        return Halt("failed", outcome.text)
    if error.needed <= error.room.left + error.room.held:
        return Halt("failed", f"{error} The rest is held for other calls.")
    if error.room.limit == "budget":
        return Halt("out_of_money", str(error))
    if error.room.limit == "cap":
        return Halt("cap", str(error))
    if error.room.spent == 0 or error.room.limit == "share":  # waiting will not help
        key = f"money.{error.room.limit}_limit" if error.room.limit != "share" else "its share_percent"
        return Halt("too_tight", f"{error} It cannot work until you raise {key} in solvent.toml, or add funds.")
    return Halt("shift_limit" if error.room.limit == "shift" else "daily_limit", str(error))
