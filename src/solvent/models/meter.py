"""One request to a model, as an action of the gate: held at its worst case, and charged what it used."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import timedelta
from decimal import Decimal

from solvent.books import accounts
from solvent.core.settings.base import Policy
from solvent.core.validation import Args
from solvent.gate import alerts
from solvent.gate.action import Action, Call, Failed, NotYet, Receipt
from solvent.models.prices import Tariff
from solvent.models.token_estimator import Size
from solvent.models.usage import Answer, Fault, Usage
from solvent.store.venture import Venture

SMALLEST_CAP = 256
"""Output tokens. A reply any shorter could not hold a tool call."""
_DEAREST_INPUT, _DEAREST_OUTPUT, _DEAREST_FEE = Decimal("0.0002"), Decimal("0.001"), Decimal("0.1")
"""US dollars for a token, and for a request: above what any provider charges."""
_A_DAY = timedelta(days=1)


class OverUsage(NotYet):
    """The day's tokens or calls are used up."""


class ModelCall(Action[Args]):
    """Made anew for each attempt. `result` is what the provider said, once it has run."""

    name = kind = "model"
    summary = "Think."
    args = Args
    policy: Policy = "allow"
    has_effect = False
    account = accounts.MODELS

    def __init__(
        self, model: str, tariff: Tariff, size: Size, ask: Callable[[int], Answer | Fault], purpose: str
    ) -> None:
        self.model = model
        self.result: Answer | Fault | None = None
        self.cap = 0
        self.short_of_money = False
        """The cap is lower than the model's own because of a limit."""
        self._tariff = tariff
        self._size = size
        self._ask = ask
        self._purpose = purpose
        self._day = ""

    def worst_cost(self, venture: Venture, cap: int = SMALLEST_CAP) -> int:
        prompt = self._size.at_most
        usd = prompt * self._tariff.dearest_input(prompt) + cap * self._tariff.dearest_output(prompt)
        return venture.settings.convert(usd, "USD") + int(venture.store.get(f"overrun:{self.model}", 0))

    def hold(self, call: Call[Args], room: int) -> int:
        """Lowers the output cap until the call fits the money, the day's tokens and the context."""
        venture = call.venture
        settings = venture.settings.models[self.model]
        full = min(settings.max_output_tokens, max(settings.context_tokens - self._size.likely, SMALLEST_CAP))
        allowed = min(full, settings.daily_tokens - _used(venture, self.model)[1] - self._size.at_most)
        if (cost := self.worst_cost(venture, allowed)) > room:
            allowed = bisect_right(range(max(allowed, 0)), room, key=lambda cap: self.worst_cost(venture, cap)) - 1
        self.cap = max(allowed, min(full, SMALLEST_CAP))
        self.short_of_money = self.cap < full
        return self.worst_cost(venture, self.cap) if self.short_of_money else cost

    def intend(self, call: Call[Args]) -> None:
        """Tokens are held like money, so that these limits bind even when the price is 0."""
        venture, worst = call.venture, self._size.at_most + self.cap
        settings = venture.settings.models[self.model]
        calls, tokens = _used(venture, self.model)
        for key, over in (
            ("daily_calls", calls >= settings.daily_calls),
            ("daily_tokens", tokens + worst > settings.daily_tokens),
        ):
            if over:
                raise OverUsage(f"Today's limit of {getattr(settings, key):,} (models.{self.model}.{key}) is reached.")
        self._day = venture.today().isoformat()
        self._count(venture, 1, worst)

    def run(self, call: Call[Args]) -> Receipt:
        self.result = result = self._believed(call.venture, self._ask(self.cap))
        cost = None if result.usage is None else self._cost(call.venture, result.usage)
        if isinstance(result, Fault):
            with call.venture.store.write():
                self._correct(call, result.usage if result.usage or result.maybe_billed else Usage(0, 0, 0, 0))
            raise Failed(result.reason, cost=cost if result.usage or result.maybe_billed else 0)
        tokens = result.usage and {name: n for name, n in asdict(result.usage).items() if name != "billed_usd"}
        data = {
            "model": self.model,
            "answered_by": result.model[:200],
            "tokens": tokens,
            "truncated": result.reply.cut_off,
            "purpose": self._purpose,
        }
        text = call.venture.store.encode(asdict(result.reply))
        return Receipt(text, data, call.held if cost is None else cost, estimated=cost is None)

    def record(self, call: Call[Args], receipt: Receipt) -> None:
        self._correct(call, self.result.usage if self.result else None)

    def _believed(self, venture: Venture, result: Answer | Fault) -> Answer | Fault:
        """Impossible usage is dropped here, so that neither the books nor any later hold or limit sees it."""
        if result.usage and not self._is_possible(venture, result.usage):
            result = replace(result, usage=None, impossible_usage=True)
        key = f"usage:{self.model}"
        if result.impossible_usage and (isinstance(result, Answer) or result.maybe_billed):
            text = f"Model {self.model} reported impossible usage, so the call was charged its hold, as an estimate."
            alerts.notice(venture, key, f"{text} Check the provider's bill, and the model's context_tokens.")
        elif venture.store.one("SELECT key FROM notices WHERE key = ? AND since_at < ?", key, venture.now() - _A_DAY):
            alerts.clear(venture, key)
        return result

    def _is_possible(self, venture: Venture, usage: Usage) -> bool:
        """A server can ignore the cap or charge more than its price, but not pass its context or every known price."""
        context = venture.settings.models[self.model].context_tokens
        if usage.prompt > max(context, self._size.at_most) or usage.output > max(context, self.cap):
            return False
        dearest = usage.prompt * _DEAREST_INPUT + usage.output * _DEAREST_OUTPUT + _DEAREST_FEE
        return usage.billed_usd is None or usage.billed_usd <= max(dearest, 2 * self._tariff.cost(usage))

    def _cost(self, venture: Venture, usage: Usage) -> int:
        usd: Decimal = self._tariff.cost(usage) if usage.billed_usd is None else usage.billed_usd
        return venture.settings.convert(usd, "USD")

    def _correct(self, call: Call[Args], usage: Usage | None) -> None:
        if usage is None:
            return
        venture = call.venture
        self._count(venture, 0, usage.prompt + usage.output - self._size.at_most - self.cap)
        key = f"overrun:{self.model}"
        margin, over = venture.store.get(key, 0), self._cost(venture, usage) - call.held
        if over > 0:
            # The books must say what was really billed. What can be done is to hold that much more for a while.
            venture.store.put(key, margin + over)
            fix = "Check its price, and that its server obeys the output cap. Any edit of the settings resets this."
            alerts.notice(venture, key, f"Model {self.model} billed more than was held, so its holds are larger. {fix}")
        elif margin:
            venture.store.put(key, fading := margin * 49 // 50)
            if not fading:
                alerts.clear(venture, key)

    def _count(self, venture: Venture, calls: int, tokens: int) -> None:
        venture.store.run(
            "INSERT INTO usage VALUES (?, ?, ?, ?) ON CONFLICT (day, model) "
            "DO UPDATE SET calls = usage.calls + excluded.calls, tokens = usage.tokens + excluded.tokens",
            *(self._day, self.model, calls, tokens),
        )


def _used(venture: Venture, model: str) -> tuple[int, int]:
    row = venture.store.one("SELECT calls, tokens FROM usage WHERE day = ? AND model = ?", venture.today(), model)
    return (row["calls"], row["tokens"]) if row else (0, 0)
