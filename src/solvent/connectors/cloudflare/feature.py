"""Sites on Cloudflare."""

import time
from collections.abc import Iterator
from hashlib import sha256

from solvent.connectors import http
from solvent.connectors.cloudflare import host, site_host
from solvent.connectors.cloudflare.api import Cloudflare
from solvent.connectors.cloudflare.settings import CloudflareSettings
from solvent.core.events import SOLVENT
from solvent.gate.features import Check, Feature, Missing, Reconcile
from solvent.screening import outbound
from solvent.sites import register
from solvent.sites.events import SiteRemoved
from solvent.sites.hosts import FRONT
from solvent.store.venture import Venture

_TRIAL_PAGE = b"<!doctype html><title>Trial</title>"
_TRIAL_PATIENCE_S = 30


def _checks(venture: Venture, live: bool) -> Iterator[Check]:
    with Cloudflare(venture) as cloudflare:
        scripts = cloudflare.scripts()
        site_host.SUBDOMAIN.put(venture, subdomain := cloudflare.subdomain())
        for domain in venture.settings.table(CloudflareSettings).domains:
            cloudflare.has_address_record(cloudflare.zone_of(domain), domain)
        if not live and (name := f"{outbound.mark(venture)}-trial") not in scripts:
            cloudflare.require_may_create(name)
        untried = "" if live else " Not tried: creating a Worker, which needs the Admin role. `doctor --live` does."
        yield Check("Cloudflare", "pass", f"The token reads the account. Sites go on {subdomain}.workers.dev.{untried}")
        if live:
            yield _trial(venture, cloudflare)


def _trial(venture: Venture, cloudflare: Cloudflare) -> Check:
    name = f"{outbound.mark(venture)}-trial"
    site_host.require_ours(venture, name, cloudflare.scripts())
    assets = cloudflare.upload([FRONT], lambda _: _TRIAL_PAGE, name)
    try:
        cloudflare.deploy(name, assets, [outbound.mark(venture)])
        cloudflare.serve(name)
        for _ in range(_TRIAL_PATIENCE_S):
            if site_host.is_live(venture, name, None, sha256(_TRIAL_PAGE).hexdigest()):
                return Check("Cloudflare deploy", "pass", "A trial site was deployed, fetched and removed.")
            time.sleep(1)
        return Check("Cloudflare deploy", "warn", "A trial site was deployed and removed, but never served.")
    finally:
        if name in cloudflare.scripts():
            cloudflare.delete(name)


def _reconcile(venture: Venture) -> Iterator[str]:
    with Cloudflare(venture) as cloudflare:
        mark = outbound.mark(venture)
        known = {name for name, site in register.deployed(venture).items() if site.host == host.Workers.name}
        there = {name for name, tags in cloudflare.scripts().items() if mark in tags}
    for name in sorted(known - there):
        with venture.store.write():
            register.record_removal(venture, name)
            venture.log.append(SiteRemoved(site=name), actor=SOLVENT)
        yield f"The site {name} is no longer on Cloudflare."
    for name in sorted(there - known):
        yield f"The site {name} is on Cloudflare, but not in these records. Deploy it again, or delete it there."


FEATURE = Feature(
    Missing(host.missing),
    http.checks("Cloudflare", _checks),
    Reconcile(_reconcile),
)
