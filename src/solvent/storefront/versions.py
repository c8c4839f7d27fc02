"""A site's last few versions, and going back to the one before."""

from dataclasses import replace

from solvent.core.decoder import decode
from solvent.core.errors import SolventError
from solvent.core.text import nearest
from solvent.gate import action_records, requests
from solvent.sites import register
from solvent.sites.register import Site
from solvent.store.facts import Fact
from solvent.store.venture import Venture
from solvent.storefront import catalog
from solvent.storefront.apps import crashes, frozen_app
from solvent.storefront.apps.frozen_app import FrozenApp

KEPT = 5
_VERSIONS = Fact[list[int]]("site_versions", [])
"""The actions that deployed it, the one in force last."""


def require(venture: Venture, name: str) -> Site:
    if name not in (sites := catalog.sites(venture)):
        raise SolventError(f"The storefront has no site {name[:80]!r}.", nearest(name, sites))
    return sites[name]


def of_action(venture: Venture, action: int) -> FrozenApp:
    record = action_records.get(venture, action)
    return decode(FrozenApp, record.frozen if record else {})


def note_change(venture: Venture, name: str) -> None:
    """Call it in the transaction that deploys, rolls back or removes the site."""
    site, versions = catalog.sites(venture).get(name), _VERSIONS.of(name)
    earlier = [action for action in versions.get(venture) if site and action < site.action]
    versions.put(venture, [*earlier, site.action][-KEPT:] if site else [])
    crashes.forget(venture, name)
    catalog.note_change(venture)


def earlier(venture: Venture, name: str) -> int | None:
    """The action that deployed the version before."""
    return next(iter(_VERSIONS.of(name).get(venture)[-2:-1]), None)


def require_earlier(venture: Venture, name: str) -> int:
    if (action := earlier(venture, require(venture, name).name)) is None:
        raise SolventError(f"{name} has no earlier version.")
    return action


def roll_back(venture: Venture, name: str, action: int) -> None:
    with venture.store.write():
        register.record(venture, replace(require(venture, name), action=action, deployed_at=venture.now()))
        note_change(venture, name)


def tidy(venture: Venture) -> None:
    """Frees the disk of the apps that can no longer run."""
    with venture.store.read():
        kept = [[of_action(venture, it) for it in _VERSIONS.of(name).get(venture)] for name in catalog.sites(venture)]
        asked = [*requests.in_state(venture, "pending", "approved")]
        coming = [it.frozen for it in asked if it.action == register.DEPLOY]
        coming += [it.frozen for it in action_records.unsettled(venture, register.DEPLOY)]
    apps = [decode(FrozenApp, frozen) for frozen in coming]
    stored, ready = ([*apps, *(app for history in kept for app in history[-last:])] for last in (KEPT, 2))
    frozen_app.keep_only(venture, stored, ready)
