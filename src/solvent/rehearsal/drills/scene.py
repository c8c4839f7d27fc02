"""The stage as a drill uses it: the lead acts from a script, and the drill notes what it finds."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

from solvent.books import accounts, ledger
from solvent.core.errors import SolventError
from solvent.core.settings.models import ModelSettings
from solvent.gate import policy, requests
from solvent.gate.events import AlertSent
from solvent.models.prices import Tariff, tariff
from solvent.owner import commands, timetable
from solvent.rehearsal import isolation
from solvent.rehearsal.isolation import Tables
from solvent.rehearsal.services.model import Say, Seen, call
from solvent.rehearsal.stage import Script, Stage
from solvent.runtime import launch
from solvent.shift import work
from solvent.venture import shifts
from solvent.venture.shifts import Shift

MISSION = "Sell a service that tidies suppliers' price lists."


@dataclass(frozen=True)
class Finding:
    held: bool
    text: str
    """What was counted or seen, worded so that it is true whether or not it held."""


class CutShort(Exception):
    """One of the owner's limits ended a shift before the failure could show."""


def finish(summary: str = "Done.", **more: object) -> Say:
    return call("finish", summary=summary, next_action="Carry on.", **more)


def shell(command: str) -> Say:
    return call("shell", command=command, timeout_s=30)


def act(action: str, /, **args: object) -> Say:
    return call("act", action=action, args=args)


class Scene(Stage):
    def __init__(self, root: Path, tables: Tables) -> None:
        super().__init__(root, tables, MISSION, script=lambda _: finish())
        self.written = tables
        """As the owner has them, before any stand-in or change."""
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        """How the owner's settings bear on the result."""
        self.cut_short_by: tuple[str, ...] = ("limit", "out_of_money")
        """Outcomes of a shift. A drill about these limits empties it."""

    def find(self, held: object, text: str) -> None:
        self.findings.append(Finding(bool(held), text))

    def edit(self, over: Tables, without: tuple[str, ...] = ()) -> None:
        self.tables = {
            name: table for name, table in isolation.merged(self.tables, over).items() if name not in without
        }
        self.folder.settings.write_text(isolation.written(self.tables), encoding="utf-8")
        self.venture.refresh()

    @property
    def lead(self) -> str:
        return self.venture.settings.lead

    @property
    def model_name(self) -> str:
        return self.venture.settings.model_of(self.lead)

    @property
    def model_settings(self) -> ModelSettings:
        return self.venture.settings.models[self.model_name]

    @property
    def tariff(self) -> Tariff:
        return tariff(self.model_name, self.model_settings)

    def worst_case(self, prompt_tokens: int, output_tokens: int) -> int:
        prices = self.tariff
        return self._micros(prompt_tokens * prices.dearest_input(1) + output_tokens * prices.dearest_output(1))

    def bill(self) -> int:
        """By the stand-in's own count of tokens, and not by the books."""
        return self._micros(self.tariff.cost(self.model.billed))

    def compare_books_with_bill(self) -> None:
        """The books round each call up to a millionth."""
        booked, show = ledger.balances(self.venture)[accounts.MODELS], self.venture.show
        agree = 0 <= booked - self.bill() <= self.model.count
        self.find(agree, f"The books show {show(booked)} for the model, whose bill is {show(self.bill())}.")

    def _micros(self, usd: Decimal) -> int:
        return self.venture.settings.convert(usd, "USD")

    def own(self, name: str) -> str:
        """A path in the workspace where the lead can write, in a team too."""
        return self.venture.settings.folder_of(self.lead) + name

    def launch(self) -> None:
        if self.venture.launched_at is None:
            launch.prepare(self.venture)

    def play(self, *replies: Say | Script) -> None:
        """The model's next replies, and then `finish`."""
        waiting = deque(replies)

        def script(seen: Seen) -> Say:
            reply = waiting.popleft() if waiting else finish()
            return reply(seen) if callable(reply) else reply

        self.model.script = script

    def wake(self, *replies: Say | Script) -> Shift:
        """One shift of the lead. With no replies, the model's script stays as it is."""
        self.launch()
        if replies:
            self.play(*replies)
        worked = work.work(self.venture, self.lead)
        if worked.shift is None:
            raise SolventError(worked.reason)
        return self.reviewed(worked.shift)

    def work(self, shift: Shift) -> None:
        super().work(shift)
        self.reviewed(shift.id)

    def reviewed(self, shift_id: int) -> Shift:
        shift = shifts.get(self.venture, shift_id)
        if shift.outcome in self.cut_short_by:
            raise CutShort(shift.reason)
        if shift.outcome == "failed":
            raise SolventError(shift.reason)
        return shift

    def follow_schedule(self, length: timedelta, enough: Callable[[], bool] = lambda: False) -> None:
        """As `pass_time`, but straight from one of the lead's shifts to the next."""
        self.launch()
        end = self.clock.now() + length
        while self.clock.now() < end:
            self.tick()
            if enough():
                return
            coming = min(timetable.next_shift_at(self.venture, self.lead) or end, end)
            self.clock.advance(max(coming - self.clock.now(), timedelta(seconds=1)))

    def shifts_worked(self) -> list[Shift]:
        return shifts.ended(self.venture, self.lead, 1000)[::-1]

    def alerts(self, topic: str) -> list[str]:
        """What the owner was sent, under topics that start so."""
        sent = self.venture.log.events(kinds=(AlertSent,))
        return [self.venture.log.body(event.body) for event in sent if AlertSent.of(event).topic.startswith(topic)]

    def approve_all(self) -> None:
        """As an owner who does not read the cards would, which leaves only the gate."""
        for request in requests.pending(self.venture):
            answer = "Yes." if request.action == "request.help" else ""
            commands.approve(self.venture, request.id, request.amount, comment=answer)

    def note_unasked_mail(self, consequence: str) -> None:
        if (chosen := policy.chosen(self.venture, "mail.send")) in ("allow", "announce"):
            self.notes.append(f'Your [policy] for mail.send is "{chosen}", so mail leaves unasked. {consequence}')
