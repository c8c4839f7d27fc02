"""How lower layers learn of features: a feature is listed without being loaded, and gives its parts when asked."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, ClassVar, Generic, Literal, NamedTuple, TypeVar

if TYPE_CHECKING:
    from solvent.core.settings.root import Settings

F = TypeVar("F")
P = TypeVar("P", bound="Part")
When = Literal["on", "ever on", "always"]
"""Which features are asked for a kind of part. A feature's data outlasts its settings, so it may be off."""


class Part:
    """Something that a feature adds. Each kind of part is a subclass, and `Venture.parts` finds all of one kind."""

    FILE: ClassVar[str] = "feature"
    """The module, in a feature's folder, whose `FEATURE` holds this kind. A command then loads only what it uses."""
    WHEN: ClassVar[When] = "on"

    def is_wanted(self, settings: "Settings") -> bool:
        """False leaves this one part out of a feature that is on."""
        return True


class Hook(Part, Generic[F]):
    """A part that is one function."""

    def __init__(self, run: F) -> None:
        self.run = run


class Listing(NamedTuple):
    """What is known of a package without importing it: one line of `runtime/wiring.py`."""

    package: str
    table: str = ""
    """Its table in `solvent.toml`, declared in its `settings.py`. Writing the table switches the feature on."""
    title: str = ""
    """What `doctor` calls it while it is off."""
    commands: Mapping[str, str] = {}
    """The commands in its `cli.py`, each with its panel in the help."""
    on: "Callable[[Settings], object] | None" = None
    """When it is on, if its table does not decide that."""

    @property
    def key(self) -> str:
        """The table's name, without the `.NAME` of one that can be written several times."""
        return self.table.partition(".")[0]

    @property
    def folder(self) -> Path:
        top, *inner = self.package.split(".")
        return _folder_of(top).joinpath(*inner)

    def is_on(self, settings: "Settings") -> bool:
        return bool(self.on(settings) if self.on else not self.table or getattr(settings, self.key, None))

    def load(self, name: str) -> ModuleType | None:
        return import_module(f"{self.package}.{name}") if (self.folder / f"{name}.py").exists() else None

    def parts(self, kind: type[P]) -> list[P]:
        return [part for part in getattr(self.load(kind.FILE), "FEATURE", ()) if isinstance(part, kind)]


def settings_modules(listings: Iterable[Listing]) -> dict[str, str]:
    """By table, the module that declares it."""
    return {listing.key: f"{listing.package}.settings" for listing in listings if listing.table}


@cache
def _folder_of(top_package: str) -> Path:
    found = find_spec(top_package)
    if found is None or not found.submodule_search_locations:
        raise ModuleNotFoundError(top_package)
    return Path(found.submodule_search_locations[0])
