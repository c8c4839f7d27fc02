"""A program's call to a model, as the gate sees it."""

from collections.abc import Callable
from dataclasses import replace

from solvent.books import funds, programs
from solvent.books.funds import Limit
from solvent.core.validation import Args
from solvent.gate import action_records, gate, recovery
from solvent.gate.action import Call, Caller
from solvent.models.faults import Fault
from solvent.models.gateway import Gateway
from solvent.models.meter import Meter
from solvent.models.session import ModelCall
from solvent.models.usage import Answer
from solvent.venture import life


class GatewayCall(ModelCall):
    def __init__(
        self,
        gateway: Gateway,
        lease: str,
        meter: Meter,
        send: Callable[[int], Answer | Fault],
        wanted: Callable[[], None],
    ) -> None:
        super().__init__(meter, send, gateway.purpose)
        self.program = gateway.program
        self._gateway, self._lease, self._wanted = gateway, lease, wanted

    def call(self, caller: Caller) -> Call[Args]:
        frozen = {"model": self.model, "program": self.program, recovery.LEASE: self._lease}
        return replace(super().call(caller), frozen={name: value for name, value in frozen.items() if value})

    def check(self, call: Call[Args]) -> None:
        self._wanted()
        if call.caller.shift is None and life.current(call.venture).phase in ("closing", "ended"):
            raise life.Ending  # the reserve is for the closing shift alone

    def hold(self, call: Call[Args], left: int) -> int:
        """A reply is not cut short for money that others only hold. The call waits for that."""
        venture, caller, own = call.venture, call.caller, self._own_limits(call)
        needed = self._meter.fit(min([left, *(limit.left for limit in own)]))
        if self._meter.cap_was_lowered:
            limits = [*funds.limits(venture, caller.agent, caller.shift, closing=caller.closing), *own]
            needed = self._meter.fit(min(limit.left + limit.held for limit in limits))
        for limit in own:
            if needed > max(limit.left, 0):
                raise gate.OverLimit(venture, limit, needed)
        return needed

    def _own_limits(self, call: Call[Args]) -> list[Limit]:
        venture = call.venture
        if self._gateway.allowance:
            begun = action_records.unsettled(venture, self.name)
            held = sum(record.held for record in begun if record.frozen.get("program") == self.program)
            return [Limit("allowance", self._gateway.allowance(), programs.spent_today(venture, self.program), held)]
        if call.caller.shift is not None:
            return []
        # A job is routine work, so it leaves the part of the day's limit that is kept for customers.
        kept = funds.kept_for_customers(venture, funds.position(venture).capital)
        daily = (limit for limit in funds.limits(venture, call.caller.agent, None) if limit.name == "daily")
        return [replace(limit, size=limit.size - kept, kept=kept) for limit in daily]
