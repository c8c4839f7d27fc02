"""Asks a model through the gate, with retries, and with a fallback where one is configured.

`ModelSession.ask` makes each attempt a `ModelCall`. The gate holds its worst cost, runs it and books what it used.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from functools import partial
from hashlib import sha256
from typing import Self

from solvent.books import funds
from solvent.core import locks
from solvent.core.back_off import back_off
from solvent.core.errors import SolventError
from solvent.core.validation import Args
from solvent.gate import gate, recovery
from solvent.gate.action import Call, Caller, Outcome, Receipt
from solvent.gate.stop import Stopped, is_stopped
from solvent.models import faults, health
from solvent.models.faults import Fault
from solvent.models.feature import ModelAction
from solvent.models.meter import Meter
from solvent.models.prices import tariff
from solvent.models.process_kind import STAYS_SMALL
from solvent.models.token_estimator import TokenEstimator
from solvent.models.turns import Reply, ToolSpec, Turn
from solvent.models.usage import Answer, Usage
from solvent.store.venture import Venture
from solvent.venture import shifts

ATTEMPTS = 3
FIRST_RETRY, LONGEST_RETRY = timedelta(seconds=1), timedelta(minutes=1)
LONGEST_WAIT_FOR_HOLDS_S = 900
HOSTED_CONCURRENCY = 20


class ModelSession:
    """For one conversation at a time. `purpose` marks its calls in the log."""

    def __init__(self, venture: Venture, caller: Caller, model: str, purpose: str = "shift") -> None:
        self.model = model
        """The one that was last asked."""
        self.waited_s = 0.0
        """For its turn at a model, or for money that other calls held."""
        self.short_of_money = False
        """A limit lowered the last call's output cap."""
        self.least_hold = 0
        """The least that the last call could have been held at."""
        self._venture = venture
        self._caller = caller
        self._chain = health.chain(venture, model)
        self._purpose = purpose
        self._open: dict[str, OpenModel] = {}

    def ask(self, system: str, tools: Sequence[ToolSpec], history: Sequence[Turn]) -> Reply | Fault:
        venture, now = self._venture, self._venture.now()
        ready = [name for name in self._chain if not (down := health.down(venture, name)) or down.probe_at <= now]
        # With none ready, this is the owner's `wake`, which overrides the back-off.
        for name in ready or self._chain:
            self.model = name
            result = self._ask_one(name, system, tools, history)
            if isinstance(result, Reply) or result.kind not in faults.OUTAGES:
                break
            result = replace(result, reason=health.mark_down(venture, name, result.reason, billed=result.maybe_billed))
        return result

    def _ask_one(self, name: str, system: str, tools: Sequence[ToolSpec], history: Sequence[Turn]) -> Reply | Fault:
        """A fault is `maybe_billed` if any of the attempts was."""
        venture, settings = self._venture, self._venture.settings.models[name]
        try:
            model = self._open.get(name) or self._open.setdefault(name, OpenModel(venture, name))
        except SolventError as error:
            return Fault("no_access", str(error))
        size = model.estimator.size(system, tools, history)
        for_the_reply = min(settings.max_output_tokens, settings.context_tokens // 8)
        if len(history) > 1 and size.likely + for_the_reply > settings.context_tokens:
            return Fault("context_full", "The context is full.")
        send, billed = partial(model.client.ask, system, tools, history, cancelled=self._stopped), False
        for attempt in range(1, ATTEMPTS + 1):
            meter = Meter(venture, name, model.tariff, size)
            self.least_hold = meter.worst_cost()
            if len(history) == 1 and self._purpose == "shift":
                funds.note_opening_hold(venture, self.least_hold)
            result = result_of(self._perform(ModelCall(meter, send, self._purpose)))
            self.short_of_money = meter.cap_was_lowered
            if isinstance(result, Answer):
                if result.usage:
                    model.estimator.reported(history, result.usage)
                if not result.reply.cut_off:
                    health.mark_up(venture, name)
                return result.reply
            fault, billed = result, billed or result.maybe_billed
            wait_s = fault.retry_after_s or back_off(FIRST_RETRY, attempt - 1, LONGEST_RETRY).seconds
            if fault.kind != "transient" or attempt == ATTEMPTS or wait_s > LONGEST_RETRY.seconds:
                break
            self._wait(wait_s)
        return Fault("stopped", str(Stopped())) if fault.kind == "cancelled" else replace(fault, maybe_billed=billed)

    def _perform(self, action: "ModelCall") -> Outcome:
        """Waits for money that is only held for other calls, since most of it will come back."""
        call, began = action.call(self._caller), time.monotonic()
        with turn_at(self._venture, action.model, self._stopped):
            while True:
                waited = time.monotonic() - began
                outcome = gate.perform(action, call)
                if not faults.is_only_held(outcome.error) or waited > LONGEST_WAIT_FOR_HOLDS_S:
                    self.waited_s += waited
                    return outcome
                time.sleep(0.1)
                recovery.release_dead_holds(self._venture)

    def _wait(self, seconds: float) -> None:
        for _ in range(round(seconds * 10)):
            if not self._stopped():
                self._venture.clock.sleep(0.1)

    def _stopped(self) -> bool:
        venture, caller = self._venture, self._caller
        return is_stopped(venture.folder) or caller.lost() or shifts.is_cut_short(venture, caller.shift)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for model in self._open.values():
            model.client.close()


@dataclass(frozen=True, kw_only=True)
class ModelReceipt(Receipt):
    answer: Answer


class ModelCall(ModelAction):
    """One request. `send` is given the output cap."""

    def __init__(self, meter: Meter, send: Callable[[int], Answer | Fault], purpose: str) -> None:
        super().__init__(meter.model)
        self._meter, self._send, self._purpose = meter, send, purpose

    def call(self, caller: Caller) -> Call[Args]:
        return Call(self._meter.venture, caller, Args(), {"model": self.model})

    def hold(self, call: Call[Args], left: int) -> int:
        return self._meter.fit(left)

    def intend(self, call: Call[Args]) -> None:
        self._meter.hold_tokens()

    def run(self, call: Call[Args]) -> Receipt:
        meter = self._meter
        result = meter.without_impossible_usage(self._send(meter.cap))
        if isinstance(result, Fault):
            refused = not (result.usage or result.maybe_billed)
            with call.venture.store.write():
                meter.settle(Usage(0, 0, 0, 0) if refused else result.usage, call.held)
            raise replace(result, cost=0 if refused else meter.cost(result.usage))
        data = {
            "model": self.model,
            "answered_by": result.model[:200],
            "tokens": result.usage and {name: n for name, n in asdict(result.usage).items() if name != "billed_usd"},
            "truncated": result.reply.cut_off,
            "purpose": self._purpose,
        }
        text, cost = call.venture.store.encode(asdict(result.reply)), meter.cost(result.usage)
        return ModelReceipt(text, data, call.held if cost is None else cost, estimated=cost is None, answer=result)

    def record(self, call: Call[Args], receipt: Receipt) -> None:
        if isinstance(receipt, ModelReceipt):
            self._meter.settle(receipt.answer.usage, call.held)


def result_of(outcome: Outcome) -> Answer | Fault:
    """What a `ModelCall` came to."""
    if isinstance(outcome.receipt, ModelReceipt):
        return outcome.receipt.answer
    return outcome.error if isinstance(outcome.error, Fault) else faults.from_gate(outcome)


class OpenModel:
    """What is kept for one model during a conversation. With `brief`, a model that is set to think hard does not."""

    def __init__(self, venture: Venture, name: str, *, brief: bool = False) -> None:
        from solvent.models.client import Client
        from solvent.models.client_process import ProcessClient

        settings = venture.settings.models[name]
        if brief and settings.reasoning in ("medium", "high", "xhigh", "max"):
            settings = settings.model_copy(update={"reasoning": "low"})
        self.tariff = tariff(name, settings)
        self.estimator = TokenEstimator(settings.name)
        key = venture.secrets.require(settings.key) if settings.key else None
        kind = ProcessClient if STAYS_SMALL.is_set() else Client
        self.client = kind(settings, key, venture.folder.sign_in)


@contextmanager
def turn_at(venture: Venture, name: str, cancelled: Callable[[], bool]) -> Iterator[None]:
    """Waits until the model has a place free, before anything is held. If `cancelled`, the gate then refuses."""
    model = venture.settings.models[name]
    queue = sha256(model.url.encode()).hexdigest()[:12] if model.is_local else name
    while True:
        for place in range(model.concurrency or (1 if model.is_local else HOSTED_CONCURRENCY)):
            with locks.trying(venture.folder.lock(f"model-{queue}-{place}"), attempts=1) as got:
                if got or cancelled():
                    yield
                    return
        time.sleep(0.02)
