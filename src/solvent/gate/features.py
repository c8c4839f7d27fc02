"""A feature is the parts that a connector, or any other package, adds to a venture. `runtime/wiring.py` lists them."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, Literal

from solvent.core.errors import SolventError
from solvent.core.events import Payload
from solvent.core.features import Hook, Part, When
from solvent.gate.action import Action, Call, Caller
from solvent.gate.action_records import ActionRecord
from solvent.gate.requests import Concern, Request
from solvent.store.venture import Venture
from solvent.venture.shifts import Shift

if TYPE_CHECKING:
    from solvent.sandbox.bubblewrap import Mount
    from solvent.sandbox.proxy.server import Proxy


class Feature:
    """Actions, and parts such as those below. A module of a feature's folder names one `FEATURE`."""

    def __init__(self, *parts: Part) -> None:
        self._parts = parts

    def __iter__(self) -> Iterator[Part]:
        return iter(self._parts)


@dataclass(frozen=True)
class Chore(Part):
    """Work that `run` does by itself, with no model call. If it raises, the owner gets a notice until it next works."""

    name: str
    every: timedelta
    run: Callable[[Venture], object]
    on: Sequence[type[Payload]] = ()
    """Events, or families of them, that make it due at once."""
    with_wake: bool = False
    """`solvent wake` does it too, before and after the shift, since `run` may be down."""
    next_at: Callable[[Venture], datetime | None] = lambda _: None
    """When present state makes it due, if that can be sooner. It is asked after every event, so keep it cheap."""


@dataclass(frozen=True)
class Section(Part):
    """A part of the brief. Every byte is paid for at every step, so say nothing when there is nothing to say."""

    title: str
    text: Callable[[Venture, str], str]
    """Given the agent. It must change nothing, since `solvent brief` calls it too."""
    size: int
    """Bytes, past which it is cut."""
    first: bool = False
    """Whether it comes before the agent's own plans, since a customer is waiting."""


@dataclass(frozen=True)
class Check:
    """One line of `solvent doctor`."""

    name: str
    result: Literal["pass", "warn", "fail", "n/a"]
    detail: str
    fix: str = ""


class Checks(Hook[Callable[[Venture, bool], Iterable[Check]]]):
    """For `doctor`. The flag asks for the disposable live round trips too."""


class MoreActions(Hook[Callable[[Venture], Iterable[Action[Any]]]]):
    """Actions that depend on the settings."""


@dataclass(frozen=True)
class InternalAction(Part):
    """An action that no agent is offered, listed so that a call that a crash interrupted can be settled."""

    name: str
    rebuild: Callable[[Mapping[str, Any]], Action[Any]]
    """Given the call's `frozen`."""


class Guard(Hook[Callable[[Action[Any], Call[Any]], None]]):
    """Sees every action that is not `internal`, just after its own `check`, and may refuse it."""


class WordCheck(Hook[Callable[[Venture, Sequence[str]], Concern | None]]):
    """Reads the `words` of a call that would leave unseen, outside any transaction. It can only make the call ask."""


class BeforeShift(Hook[Callable[[Venture, Shift], None]]):
    """Runs as a shift starts, and not again when it resumes."""


class AfterShift(Hook[Callable[[Venture, Shift], None]]):
    """Runs once a shift has ended."""


class Mounts(Hook[Callable[[Venture, str], "Iterable[Mount]"]]):
    """More folders for this agent's sandbox."""


class SandboxProxy(Hook[Callable[[Venture, Caller], "Proxy"]]):
    """The sandbox's way out to the web."""


class Missing(Hook[Callable[[Venture], Iterable[str]]]):
    """Prerequisites that the owner has yet to supply. No network."""


class Faults(Hook[Callable[[Venture], Iterable[str]]]):
    """For `verify`. It only reads, and raises SolventError if it cannot finish."""


class Listener(Hook[Callable[[Venture, threading.Event], None]]):
    """Has a thread of its own in the daemon, until the event is set."""


class Reconcile(Hook[Callable[[Venture], Iterable[str]]]):
    """Catches up with the provider after a restore, and says what it found."""


def declared_actions(venture: Venture, when: When = "on") -> Sequence[Action[Any]]:
    """Without those that depend on the settings."""
    return venture.parts(Action, when)  # type: ignore[type-abstract]


def actions(venture: Venture) -> dict[str, Action[Any]]:
    more = (action for hook in venture.parts(MoreActions) for action in hook.run(venture))
    return {action.name: action for action in (*declared_actions(venture), *more)}


def offered(venture: Venture, agent: str) -> dict[str, Action[Any]]:
    """What this agent can really use."""
    permitted = venture.settings.agents[agent].actions
    return {
        name: action
        for name, action in actions(venture).items()
        if any(fnmatchcase(name, pattern) for pattern in permitted) and action.available(venture, agent)
    }


def call_of(venture: Venture, stored: Request | ActionRecord) -> tuple[Action[Any], Call[Any]]:
    """The call exactly as it was stored. Raises ValueError if its arguments no longer fit, as after an erasure."""
    name = stored.action if isinstance(stored, Request) else stored.name
    if (action := actions(venture).get(name)) is None:
        raise SolventError(f"{name} is no longer configured.", "Restore its settings, or reject the request.")
    return action, Call.of(venture, stored, action.args.model_validate(stored.args))
