"""The venture as it stood at any event. `now` reads the tables and `at` adds up the log, and the two must agree."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from solvent.books import funds, profit, sales_source
from solvent.core import money
from solvent.core.events import Event
from solvent.gate import requests
from solvent.gate.features import Chore, Feature
from solvent.owner import word_filters
from solvent.store.venture import Venture
from solvent.venture import shifts, task_board

if TYPE_CHECKING:
    from solvent.owner.status import State

TALLY_EVERY = 500
_PHASES = {"launched": "live", "revived": "live", "paused": "paused", "closing": "closing", "ended": "ended"}


@dataclass(frozen=True)
class Figures:
    """Sales and profit are None when they are UNKNOWN."""

    available: int
    held: int
    spent: int
    sales: int | None
    profit: int | None
    pending_requests: int


@dataclass(frozen=True)
class Work:
    """A shift under way, a task in hand, or both."""

    agent: str
    shift: shifts.Shift | None
    latest: Event | None
    """The shift's last tool call."""
    tasks: tuple[task_board.TaskSummary, ...]


@dataclass(frozen=True)
class Scene:
    seq: int
    state: "State"
    figures: Figures
    work: tuple[Work, ...]


@dataclass
class _Tally:
    """What the events so far add up to. Plain JSON, so ids that are keys are text."""

    balances: dict[str, int] = field(default_factory=dict)
    holds: dict[str, int] = field(default_factory=dict)
    requests: list[int] = field(default_factory=list)
    shifts: dict[str, int] = field(default_factory=dict)
    tasks: dict[str, str] = field(default_factory=dict)
    models_down: list[str] = field(default_factory=list)
    phase: str = "new"
    stopped: bool = False
    ceiling: int | None = None
    """None until it is first edited."""

    def add(self, event: Event) -> None:
        data = event.data
        for account, amount in data.get("postings", {}).items():
            self.balances[account] = self.balances.get(account, 0) + money.micros(Decimal(amount))
        match event.kind.split(".", 1):
            case ["model" | "action", "started"]:
                self.holds[str(data["id"])] = money.micros(Decimal(data["held"]))
            case ["model" | "action", "done" | "failed" | "unknown"]:
                self.holds.pop(str(data["id"]), None)
            case ["model", "down" | "up" as how]:
                others = [model for model in self.models_down if model != data["model"]]
                self.models_down = [*others, data["model"]] if how == "down" else others
            case ["request", "opened"]:
                self.requests.append(data["request"])
            case ["request", "approved" | "rejected" | "closed"] if data["request"] in self.requests:
                self.requests.remove(data["request"])
            case ["shift", "started"] if event.shift:
                self.shifts[data["agent"]] = event.shift
            case ["shift", "ended"]:
                self.shifts.pop(data["agent"], None)
            case ["venture", how] if how in _PHASES:
                self.phase = _PHASES[how]
            case ["books", "ceiling"]:
                self.ceiling = money.micros(Decimal(data["amount"]))
            case ["owner", "stopped" | "resumed" as how]:
                self.stopped = how == "stopped"

    @property
    def state(self) -> "State":
        if self.stopped:
            return "stopped"
        if self.phase == "live":
            return "working" if self.shifts else "model_down" if self.models_down else "idle"
        if self.phase == "closing" and self.shifts:
            return "working"
        return "new" if self.phase == "new" else "paused" if self.phase == "paused" else "ended"


def now(venture: Venture, state: "State") -> Scene:
    with venture.store.read():
        position, earned, seq = funds.position(venture), profit.so_far(venture), venture.log.head()[0]
        pending = len(requests.pending(venture))
        figures = Figures(position.available, position.held, position.spent, earned.gross_sales, earned.profit, pending)
        worked = {shift.agent: shift.id for shift in shifts.all_open(venture) if shifts.is_worked(venture, shift)}
        tasks = {task.id: task.agent for task in task_board.of(venture).in_state(venture, "in_progress")}
        return Scene(seq, state, figures, _work(venture, seq, worked, tasks))


def at(venture: Venture, seq: int) -> Scene:
    """Just after event `seq`."""
    tally = _tally_at(venture, seq)
    balances, held = Counter(tally.balances), sum(tally.holds.values())
    earned = profit.of(balances, known=_sales_are_known(venture, seq))
    available = funds.position_of(balances, held, tally.ceiling).available
    figures = Figures(available, held, earned.expenses, earned.gross_sales, earned.profit, len(tally.requests))
    tasks = {int(task): agent for task, agent in tally.tasks.items()}
    return Scene(seq, tally.state, figures, _work(venture, seq, tally.shifts, tasks))


def _sales_are_known(venture: Venture, seq: int) -> bool:
    """While there is doubt, the books are whole only up to the last good read."""
    if sales_source.doubt(venture) is None:
        return True
    read_at = sales_source.last(venture).read_at
    return read_at is not None and seq < venture.log.seq_at(read_at)


def _work(venture: Venture, seq: int, worked: dict[str, int], tasks: dict[int, str]) -> tuple[Work, ...]:
    found = []
    for agent in sorted({*worked, *tasks.values()}):
        shift = shifts.get(venture, worked[agent]) if agent in worked else None
        calls = venture.log.events(before=seq + 1, shift=shift.id, kinds=["tool.started"], last=1) if shift else []
        own = tuple(
            filter(None, (task_board.of(venture).find(venture, it) for it in sorted(tasks) if tasks[it] == agent))
        )
        found.append(Work(agent, shift, next(iter(calls), None), own))
    return tuple(found)


def _tally_at(venture: Venture, seq: int) -> _Tally:
    """From the nearest tally that is kept. Those that it passes on the way are kept for next time."""
    store, board = venture.store, task_board.of(venture)
    kept = store.one("SELECT * FROM tallies WHERE seq <= ? ORDER BY seq DESC LIMIT 1", seq)
    done, tally = (kept["seq"], _Tally(**kept["tally"])) if kept else (0, _Tally())
    while page := venture.log.events(after=done, before=seq + 1, first=TALLY_EVERY):
        for event in page:
            tally.add(event)
            board.follow(tally.tasks, event)
        if (done := page[-1].seq) % TALLY_EVERY == 0:
            store.run("INSERT INTO tallies VALUES (?, ?) ON CONFLICT (seq) DO NOTHING", done, vars(tally))
    return tally


def catch_up(venture: Venture) -> None:
    _tally_at(venture, venture.log.head()[0] // TALLY_EVERY * TALLY_EVERY)


def last_by(venture: Venture, moment: datetime) -> int:
    """The number of the last event at or before `moment`."""
    return venture.log.seq_at(moment + timedelta(microseconds=1))


FEATURE = Feature(
    Chore("tallies", timedelta(hours=12), catch_up),
    Chore("sieves", timedelta(hours=12), word_filters.catch_up, ("owner.erased", "owner.pruned")),
)
