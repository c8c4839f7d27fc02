"""Sites, on any host."""

from datetime import timedelta

from solvent.gate import alerts, news
from solvent.gate.features import Chore, Feature, Section
from solvent.screening import constitution
from solvent.sites import actions, hosts, register
from solvent.sites.events import SiteLive
from solvent.store.venture import Venture

OVERDUE_AFTER = timedelta(hours=1)


def _brief(venture: Venture, agent: str) -> str:
    found = register.deployed(venture).values()
    lines = [f"{site.name}: {site.url}{'' if site.live_at else ' (not seen live yet)'}" for site in found]
    return "\n".join(filter(None, [*(host.brief(venture) for host in hosts.configured(venture)), *lines]))


def watch(venture: Venture) -> None:
    """Goes on looking for what was deployed and has not been seen live yet."""
    configured = {host.name: host for host in hosts.configured(venture)}
    for site in register.deployed(venture).values():
        if site.live_at is not None or site.host not in configured:
            continue
        if configured[site.host].is_live(venture, site):
            with venture.store.write():
                register.record_live(venture, site)
                venture.log.append(SiteLive(site=site.name, url=site.url))
                news.post(venture, site.agent, f"{site.url} is live.")
        elif site.deployed_at + OVERDUE_AFTER <= venture.now():
            text = f"{site.url} was deployed, but does not serve its {hosts.FRONT}."
            alerts.notice(venture, f"site:{site.name}", text)


FEATURE = Feature(
    actions.Deploy(),
    actions.Remove(),
    Section("Sites", _brief, 600),
    Chore("live sites", timedelta(minutes=15), watch),
    constitution.QUESTION,
)
