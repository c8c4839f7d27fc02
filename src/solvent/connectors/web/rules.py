"""The policy of a shift's proxy: reads are recorded, and writes pass the gate."""

from collections.abc import Collection
from dataclasses import replace

from solvent.connectors.web import announcements, credentials, hosts, reach, typed_messages, write_action
from solvent.connectors.web.events import WebRefused
from solvent.connectors.web.settings import WebSettings
from solvent.core.errors import SolventError
from solvent.gate import gate, settlement
from solvent.gate.action import Call, Caller, Failed, Outcome, Receipt
from solvent.sandbox.proxy.rules import MESSAGE, Pass, ProxiedRequest, Refusal
from solvent.screening import passages
from solvent.store.venture import Venture


class ShiftRules:
    def __init__(self, venture: Venture, caller: Caller) -> None:
        self._venture = venture
        self._caller = caller
        self._writes: dict[int, gate.Begun] = {}
        self._announcer = announcements.Announcer()

    @property
    def allowed_private(self) -> Collection[str]:
        return self._venture.settings.table(WebSettings).allow_private

    def judge(self, request: ProxiedRequest) -> Refusal | Pass:
        try:
            if request.method != MESSAGE:  # a refused message ends its WebSocket, which was counted
                reach.count_request(self._venture)  # first, so that a flood of refusals cannot fill the log
        except reach.TooFast as error:
            return Refusal(str(error), 429)
        from_a_form = (
            [] if request.method == MESSAGE else typed_messages.carried_by(self._venture, self._caller, request.url)
        )
        is_write = request.is_write or bool(from_a_form)
        try:
            terms = self._terms(request)
            write = self._write(request, from_a_form) if is_write else None
        except SolventError as error:
            refused = WebRefused(host=request.host, write=is_write)
            self._venture.log.append(refused, actor=self._caller.agent, shift=self._caller.shift, body=str(error))
            return Refusal(str(error))
        if isinstance(write, Outcome):
            return Refusal(f"Not sent. {write.text}" if write.state == "waiting" else write.text)
        if write:
            self._writes[id(request)] = write
            return replace(terms, last_check=write.run.check)
        return terms

    def record(self, request: ProxiedRequest, status: int, size: int) -> None:
        begun, caller, host = self._writes.pop(id(request), None), self._caller, reach.host_of(request.url)
        if begun is None:
            if not request.is_write:
                reach.record_read(self._venture, request.url, status, size, actor=caller.agent, shift=caller.shift)
            return
        answer = f"{host} answered {status}." if status else f"{host} gave no answer"
        if 400 <= status < 500 or status == 503:
            settlement.failed(write_action.WRITE, begun.call, Failed(answer))
        elif status == 0 or status >= 500:
            settlement.unknown(write_action.WRITE, begun.call, answer)
        else:
            receipt = Receipt(answer, {"host": host, "status": status})
            with self._venture.store.write():
                announce = begun.announce and self._announcer.tells_now(begun.call)
                settlement.done(write_action.WRITE, begun.call, receipt, announce=announce)

    def _terms(self, request: ProxiedRequest) -> Pass:
        venture, host = self._venture, reach.host_of(request.url)
        reach.require_allowed(venture, request.url)
        encrypted_or_local = request.url.startswith("https:") or request.host in ("127.0.0.1", "::1")
        credential = credentials.of(venture, host) if encrypted_or_local and len(host) <= 200 else None
        if credential and not hosts.is_granted(venture, host, self._caller.agent):
            credential = None
        replaced = credential.header.lower() if credential else None
        sent = "\n".join(f"{name}: {value}" for name, value in request.headers.items() if name != replaced)
        reach.require_no_secrets(venture, "A header", sent)
        return Pass(credential.headers, [credential.value]) if credential else Pass()

    def _write(self, request: ProxiedRequest, from_a_form: list[str]) -> gate.Begun | Outcome | None:
        """None for a WebSocket's routine message, such as a heartbeat, which is screened but uses none of the grant."""
        hosts.require_granted(self._venture, reach.host_of(request.url), self._caller.agent)
        args = write_action.screened(self._venture, request, from_a_form)
        if request.method == MESSAGE and not passages.to_read(args.text):
            return None
        return gate.begin(write_action.WRITE, Call(self._venture, self._caller, args))
