"""The web, which every venture has."""

from datetime import timedelta

from solvent.connectors.web import announcements, browsing, hosts, reading, writing
from solvent.connectors.web.rules import ShiftRules
from solvent.gate.action import Caller
from solvent.gate.features import Chore, Feature, Section
from solvent.sandbox.proxy import Proxy
from solvent.store.venture import Venture


def _proxy(venture: Venture, caller: Caller) -> Proxy:
    return Proxy(venture.folder.state / "proxy", ShiftRules(venture, caller), simulated_web=venture.simulated_web)


FEATURE = Feature(
    actions=(reading.Fetch(), *browsing.ACTIONS, hosts.RequestHost(), hosts.KeepCredential(), writing.WRITE),
    brief=(Section("Hosts you may send to", hosts.brief, 600),),
    chores=(Chore("web writes", timedelta(hours=1), announcements.tell_held),),  # a shift may be killed, or be long
    after_shift=lambda venture, _: announcements.tell_held(venture),
    proxy=_proxy,
    checks=browsing.checks,
)
