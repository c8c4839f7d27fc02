"""Where a venture is put together. A feature that is switched off is never imported."""

import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from solvent.core.clock import Clock, VirtualClock
from solvent.core.features import Listing, settings_modules
from solvent.core.layout import Folder

if TYPE_CHECKING:
    from solvent.core.settings.root import Settings
    from solvent.store.venture import Venture


def _always(_: "Settings") -> bool:
    return True


_KERNEL = ("store", "books", "memory", "venture", "gate", "models", "screening", "owner", "shift")
FEATURES = [
    *(Listing(f"solvent.{package}") for package in _KERNEL),
    Listing("solvent.connectors.web", "web", commands={"hosts": "Business"}, on=_always),
    Listing("solvent.connectors.web.search", "search", "Search"),
    Listing("solvent.incoming", on=lambda settings: any(getattr(settings, it, 0) for it in ("mail", "storefront"))),
    Listing("solvent.connectors.mail", "mail", "Mail", {"mail": "Business"}),
    Listing("solvent.connectors.stripe", "stripe", "Stripe", {"links": "Business", "subscriptions": "Business"}),
    Listing("solvent.connectors.purchases"),
    Listing("solvent.sites", on=lambda settings: any(getattr(settings, it, 0) for it in ("cloudflare", "storefront"))),
    Listing("solvent.storefront", "storefront", "Storefront", {"forms": "Business"}),
    Listing("solvent.connectors.cloudflare", "cloudflare", "Cloudflare"),
    Listing("solvent.connectors.github", "github", "GitHub"),
    Listing("solvent.connectors.mcp", "mcp.NAME", "MCP"),
    Listing("solvent.connectors.doppler", "doppler", "Doppler"),
    Listing("solvent.connectors.plugins"),
    Listing("solvent.connectors.notify", "alerts", "Alerts"),
    Listing("solvent.connectors.telegram", "telegram", "Telegram"),
    Listing("solvent.owner.books"),
    Listing("solvent.evidence"),
    Listing("solvent.jobs", commands={"jobs": "Team"}),
    Listing("solvent.runtime"),
    Listing("solvent.team", "review", commands={"task": "Team", "inbox": "Team"}, on=_always),
    Listing("solvent.team.delegation", on=lambda settings: len(settings.models) > 1),
    Listing("solvent.research.datasets", "datasets.NAME", commands={"dataset": "Team"}, on=_always),
    Listing("solvent.research.missions", "mission", commands={"mission": "Team"}),
    Listing("solvent.room"),
    Listing("solvent.ops"),
    Listing("solvent.ops.backup", "backup", on=_always),
]
"""Every package that has tables, events or parts. Sections come in this order in the brief."""


def parse_settings(text: str, path: Path) -> "Settings":
    """For settings that are not yet a venture's."""
    from solvent.core.settings.root import parse

    return parse(text, path, settings_modules(FEATURES))


def allow_many_files() -> None:
    """Each open venture has a few, and the usual soft limit is 1,024."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 16_384)), hard))


def open_venture(path: Path, clock: Clock | None = None, environ: Mapping[str, str] = os.environ) -> "Venture":
    from solvent.store.venture import Venture  # which needs Linux, as `--host` and `--help` do not

    folder = Folder.at(path)
    return Venture(folder, clock or _clock(folder), FEATURES, environ)


def _clock(folder: Folder) -> Clock:
    if folder.simulated.exists():
        return VirtualClock(datetime.fromisoformat(folder.simulated.read_text()))
    return Clock()
