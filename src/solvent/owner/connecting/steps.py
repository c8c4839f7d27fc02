"""How a feature declares its set-up, in its `setup.py`. `status` loads that file, so keep its imports light."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from solvent.core.features import Hook
from solvent.gate.readiness import Connection
from solvent.store.venture import Venture

if TYPE_CHECKING:
    from solvent.gate.features import Check

Answers = Mapping[str, str]
"""By question, what has been answered or given as an option so far. It never holds a secret's value."""
Secrets = Mapping[str, str]
"""The values typed on this screen, by the secret's name."""


@dataclass(frozen=True)
class Question:
    name: str
    """That of its setting, and so of its option."""
    label: str
    default: str = ""
    optional: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)
    """Each value, with its label."""
    secret: str = ""
    """Makes it a secret, with this name unless an option gives another. Its answer is the name, never the value."""
    folded: bool = False
    """Few need it: a page folds it away, and a terminal asks only after a failure."""
    long: bool = False
    """A page gives it several lines."""


BASE_URL = Question("base_url", "The API's address, if it is not the usual one", optional=True, folded=True)


@dataclass(frozen=True)
class Outcome:
    said: "Sequence[Check | str]" = ()
    keep: Answers = field(default_factory=dict)
    """More answers, for later steps. They pass through the owner's browser."""
    waiting: bool = False
    """What the screen waits for has not happened yet."""


@dataclass(frozen=True)
class Screen:
    text: str = ""
    """Plain lines: where to get the key, and which permissions to give it."""
    questions: Sequence[Question] = ()
    then: Callable[[Answers, Secrets], Outcome] = lambda _answers, _secrets: Outcome()
    """Proves and saves. It may use the network, and raises SolventError to have the screen shown again."""
    waits: bool = False
    """It asks nothing: `then` is called every few seconds, until it is no longer `waiting`."""
    link: str = ""
    """An address for the owner to open."""
    server_only: str = ""
    """What it does that only a terminal may, to follow "That would": "start a program outside the sandbox"."""


Step = Callable[[Venture, Answers], Screen | None]
"""Changes nothing, since a page calls it both to show a screen and to take its answers. None skips the step."""


@dataclass(frozen=True, kw_only=True)
class Setup(Connection):
    title: str
    lets: str
    """What it lets the venture do, to follow "Lets it": "take payments"."""
    steps: Sequence[Step]
    options: Sequence[str] = ()
    """The names of the questions that can be answered ahead."""
    table: str = ""
    """What removing it takes out of `solvent.toml`. With none, it cannot be removed. If it holds several, each
    removed by its name, `connected` gives a mapping from those names."""
    take_out: Callable[[Venture, str], None] | None = None
    """Removes the one that is named, in place of a `table`."""
    named_by: str = ""
    """The option that says which one to remove."""
    suits: Callable[[Venture], bool] = lambda _: True
    """Whether it is offered to this venture."""
    rank: int = 50
    """Its place in the checklist."""


class TrialDelivery(Hook[Callable[[Venture, str, str, str], None]]):
    """Sends the delivery of the owner's test order, given the address, a subject and the text."""

    FILE = "setup"


def written(venture: Venture, table: str, key: str, default: Any = "") -> str:
    """A setting as it is now, to offer as a default."""
    return str(getattr(getattr(venture.settings, table, None), key, None) or default)
