"""`site.deploy` and `site.remove`."""

import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import StringConstraints

from solvent.connectors import http
from solvent.connectors.cloudflare import site_host, sites
from solvent.connectors.cloudflare.api import Cloudflare
from solvent.connectors.cloudflare.settings import CloudflareSettings, Domain
from solvent.connectors.cloudflare.site_host import FRONT
from solvent.connectors.cloudflare.sites import Site
from solvent.core.errors import SolventError
from solvent.core.settings.base import Policy
from solvent.core.text import line
from solvent.core.validation import Args, Text
from solvent.gate.action import Action, Call, Failed, Receipt, StandingGrant
from solvent.memory.snapshots import Manifest
from solvent.screening import frozen_folder, outbound
from solvent.store.venture import Venture

LIVE_WAITS_S = (1, 2, 4)
"""A deployment takes a few seconds to spread."""
SiteName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]([a-z0-9-]{0,52}[a-z0-9])?$")]


def missing(venture: Venture) -> list[str]:
    return http.unset(venture, "Cloudflare", venture.settings.table(CloudflareSettings).token)


def _not_hidden(_: str, names: list[str]) -> Iterator[str]:
    for name in names:
        if not any(part.startswith(".") for part in name.removeprefix(".well-known/").split("/")):
            yield name


class SiteArgs(Args):
    name: SiteName


S = TypeVar("S", bound=SiteArgs)


class _SiteAction(Action[S]):
    resumable = True

    def missing(self, call: Call[S]) -> list[str]:
        return missing(call.venture)

    def subject(self, call: Call[S]) -> str:
        return sites.subject(call.args.name)

    def scope(self, call: Call[S]) -> str:
        return call.args.name

    def terms(self, call: Call[S]) -> Mapping[str, str]:
        settings = call.venture.settings.table(CloudflareSettings)
        return {"Cloudflare account": f"{settings.account} at {urlsplit(settings.base_url).hostname}"}


class DeployArgs(SiteArgs):
    name: SiteName
    """Lower-case letters, digits and hyphens. The same name updates the site."""
    path: Text
    """The folder of static files, with index.html in it. Hidden files are left out."""
    domain: Domain | None = None
    """One that the owner has listed. The site keeps it from then on."""


@dataclass(frozen=True)
class _Update:
    follows: int | None = None
    """The action that deployed the site last."""


class Deploy(_SiteAction[DeployArgs]):
    name = sites.DEPLOY
    publishes = True
    title = "Publish a site"
    summary = "Publish a folder as a static site."
    args = DeployArgs
    standing = StandingGrant("updates to the site", per_day=10)

    def freeze(self, call: Call[DeployArgs]) -> Mapping[str, Any]:
        site = _site(call)
        return {
            **frozen_folder.freeze(call.venture, call.args.path, _not_hidden),
            **vars(_Update(site.action if site else None)),
        }

    def check(self, call: Call[DeployArgs]) -> None:
        venture, files, site = call.venture, frozen_folder.of_call(call), _site(call)
        if FRONT not in files:
            raise SolventError(f"There is no {FRONT} at the top of {call.args.path}.", "Name the folder that has it.")
        _check_front_page(venture, files)
        _check_domain(venture, call.args.domain, site)
        published = _published(call)
        frozen_folder.check(call)
        frozen_folder.require_real_links(call, published)
        if site is None:
            others = {name: other.action for name, other in sites.deployed(venture).items()}
            frozen_folder.require_distinct(call, FRONT, others)
        elif site.live_at and not _adds_domain(call) and files == published:
            raise SolventError(f"Nothing has changed: {site.url} already has exactly these files.")

    def words(self, call: Call[DeployArgs]) -> list[str]:
        return [frozen_folder.new_words(call, _published(call), scripts=True)]

    def is_follow_up(self, call: Call[DeployArgs]) -> bool:
        return bool(_site(call)) and not _adds_domain(call)

    def terms(self, call: Call[DeployArgs]) -> Mapping[str, str]:
        return {**super().terms(call), "Domain": _domain(call) or "none of your own"}

    def card(self, call: Call[DeployArgs]) -> str:
        site = _site(call)
        where = call.args.domain or (site.url if site else "workers.dev")
        before = frozen_folder.of_action(call.venture, call.frozen_as(_Update).follows if site else None)
        listing = frozen_folder.listing(call, before)
        return f"Publish the site {call.args.name} on {where}, for anyone to see.\n{listing}"

    def run(self, call: Call[DeployArgs]) -> Receipt:
        venture, name, files = call.venture, call.args.name, frozen_folder.of_call(call)
        with http.before_the_effect():
            cloudflare = Cloudflare(venture)
        with cloudflare:
            with http.before_the_effect():
                site_host.require_ours(venture, name, scripts := cloudflare.scripts())
                site_host.SUBDOMAIN.put(venture, cloudflare.subdomain())
                zone = _free_zone(cloudflare, call)
                uploaded = call.key in scripts.get(name, ())  # before a stop
                read = partial(frozen_folder.content, venture, files)
                assets = None if uploaded else cloudflare.upload(list(files), read, name)
            if assets:
                _deploy(cloudflare, call, assets)
            with http.after_the_effect():
                cloudflare.serve(name)
            domain = _domain(call)
            if zone and domain:
                try:
                    cloudflare.attach(name, zone, domain)
                except Failed as error:
                    return _receipt(call, None, LIVE_WAITS_S, f" {domain} is not attached: {error}")
        return _receipt(call, domain, LIVE_WAITS_S)

    def clear(self, call: Call[DeployArgs], made: Mapping[str, str]) -> None:
        """Deletes a Worker only if this call uploaded it and it never became a site."""
        with Cloudflare(call.venture) as cloudflare:
            if _site(call) is None and call.key in cloudflare.scripts().get(call.args.name, ()):
                cloudflare.delete(call.args.name)

    def look_up(self, call: Call[DeployArgs]) -> Receipt | Literal["absent"]:
        name, domain = call.args.name, _domain(call)
        with Cloudflare(call.venture) as cloudflare:
            if call.key not in cloudflare.scripts().get(name, ()) or not cloudflare.is_served(name):
                return "absent"
            if domain and not cloudflare.domains(hostname=domain, service=name):
                return _receipt(call, None, (), f" {domain} is not attached: deploy again.")
        return _receipt(call, domain, ())

    def record(self, call: Call[DeployArgs], receipt: Receipt) -> None:
        venture, name, now = call.venture, call.args.name, call.venture.now()
        domain = receipt.data.get("domain", _domain(call))
        url, live_at = site_host.address(venture, name, domain), now if receipt.data.get("live") else None
        sites.record(venture, Site(name, url, domain, call.id, call.caller.agent, now, live_at, None))


def _site(call: Call[DeployArgs]) -> Site | None:
    return sites.deployed(call.venture).get(call.args.name)


def _published(call: Call[DeployArgs]) -> Manifest:
    return frozen_folder.of_action(call.venture, site.action) if (site := _site(call)) else {}


def _domain(call: Call[DeployArgs]) -> str | None:
    site = _site(call)
    return call.args.domain or (site.domain if site else None)


def _adds_domain(call: Call[DeployArgs]) -> bool:
    site = _site(call)
    return call.args.domain not in (None, site.domain if site else None)


def _check_front_page(venture: Venture, files: Manifest) -> None:
    """The owner previews the front page, so no rule may show visitors another in its place."""
    rules = frozen_folder.content(venture, files, "_redirects") if "_redirects" in files else b""
    front = ("/", "/index", f"/{FRONT}")
    for source, target in re.findall(r"^\s*(/\S*)[ \t]+(\S+)", rules.decode(errors="replace"), re.MULTILINE):
        if target not in front and any(fnmatchcase(path, source) for path in front):
            raise SolventError(
                f"_redirects sends visitors from the front page to {line(target, 80)}, so they would not see {FRONT}.",
                f"Take that rule out, and make {FRONT} the page that they should see.",
            )


def _check_domain(venture: Venture, domain: str | None, site: Site | None) -> None:
    listed = venture.settings.table(CloudflareSettings).domains
    if domain and not any(f".{domain}".endswith(f".{each}") for each in listed):
        raise SolventError(
            f"The owner has not listed {domain} in cloudflare.domains.",
            f"Use {', '.join(listed)} or a subdomain." if listed else "Leave it out, and the site is on workers.dev.",
        )
    if domain and site and site.domain not in (None, domain):
        raise SolventError(f"{site.name} is on {site.domain}.", "To move it, use site.remove first.")


def _free_zone(cloudflare: Cloudflare, call: Call[DeployArgs]) -> str | None:
    """The zone in which the domain is still to be attached."""
    if (domain := _domain(call)) is None:
        return None
    users = {attached.service for attached in cloudflare.domains(hostname=domain)}
    if users == {call.args.name}:
        return None
    zone = cloudflare.zone_of(domain)
    if users or cloudflare.has_address_record(zone, domain):
        raise Failed(f"{domain} already leads somewhere, and its DNS is left alone.", "Use another subdomain.")
    return zone


def _deploy(cloudflare: Cloudflare, call: Call[DeployArgs], assets: dict[str, Any]) -> None:
    try:
        cloudflare.deploy(call.args.name, assets, [outbound.mark(call.venture), call.key])
    except http.NoAnswer:
        with http.after_the_effect():
            if call.key not in cloudflare.scripts().get(call.args.name, ()):
                raise


def _receipt(call: Call[DeployArgs], domain: str | None, waits: tuple[int, ...], note: str = "") -> Receipt:
    name, front = call.args.name, frozen_folder.of_call(call)[FRONT]["hash"]
    live = site_host.is_live(call.venture, name, domain, front)
    for wait in waits:
        if not live:
            time.sleep(wait)
            live = site_host.is_live(call.venture, name, domain, front)
    url = site_host.address(call.venture, name, domain)
    state = "and it is live." if live else "but it does not serve the new page yet. You will be told when it does."
    return Receipt(
        f"Deployed to {url} {state}{note}",
        {"site": name, "url": url, "domain": domain, "live": live},
        partial=bool(note),
    )


class Remove(_SiteAction[SiteArgs]):
    name = "site.remove"
    title = "Take a site down"
    summary = "Take one of the venture's sites down."
    args = SiteArgs
    policy: Policy = "announce"
    common = False

    def available(self, venture: Venture, agent: str) -> bool:
        return bool(sites.deployed(venture))

    def check(self, call: Call[SiteArgs]) -> None:
        sites.require(call.venture, call.args.name)

    def run(self, call: Call[SiteArgs]) -> Receipt:
        site_host.take_down(call.venture, sites.require(call.venture, call.args.name))
        return Receipt(f"{call.args.name} is down.", {"site": call.args.name})

    def look_up(self, call: Call[SiteArgs]) -> Receipt | Literal["absent"]:
        with Cloudflare(call.venture) as cloudflare:
            if call.args.name in cloudflare.scripts():
                return "absent"
        return Receipt(f"{call.args.name} is down.", {"site": call.args.name})

    def record(self, call: Call[SiteArgs], receipt: Receipt) -> None:
        sites.record_removal(call.venture, call.args.name)
