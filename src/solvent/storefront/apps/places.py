"""Where apps' files are. Backups keep `.solvent/apps`, and leave out `.solvent/storefront`, which can be made again."""

from pathlib import Path

from solvent.store.venture import Venture


def data(venture: Venture, name: str) -> Path:
    """An app's `$DATA`. It outlasts the site."""
    return venture.folder.state / "apps" / "data" / name


def dependencies(venture: Venture) -> Path:
    """Archives, by hash."""
    return venture.folder.state / "apps" / "dependencies"


def unpacked(venture: Venture) -> Path:
    return venture.folder.state / "storefront" / "unpacked"


def scratch(venture: Venture) -> Path:
    return venture.folder.state / "storefront" / "scratch"


def log(venture: Venture, name: str) -> Path:
    return venture.folder.state / "storefront" / "logs" / f"{name}.log"
