"""The web, which every venture has."""

from datetime import timedelta

from solvent.connectors.web import announcements, browser_actions, fetch_action, host_grants, hosts, posts, write_action
from solvent.connectors.web.rules import ShiftRules
from solvent.gate.action import Caller
from solvent.gate.features import AfterShift, Checks, Chore, Feature, SandboxProxy, Section
from solvent.gate.web_hooks import GrantedHosts
from solvent.sandbox.proxy.server import Proxy
from solvent.store.venture import Venture


def _proxy(venture: Venture, caller: Caller) -> Proxy:
    return Proxy(venture.folder.state / "proxy", ShiftRules(venture, caller), simulated_web=venture.simulated_web)


FEATURE = Feature(
    fetch_action.Fetch(),
    *browser_actions.ACTIONS,
    hosts.RequestHost(),
    hosts.KeepCredential(),
    write_action.WRITE,
    posts.REQUEST,
    Section("Hosts you may send to", hosts.brief, 1500),
    Chore("web writes", timedelta(hours=1), announcements.tell_held),  # a shift may be killed, or be long
    AfterShift(lambda venture, _: announcements.tell_held(venture)),
    SandboxProxy(_proxy),
    GrantedHosts(lambda venture: [grant.scope for grant in host_grants.granted(venture) if grant.scope]),
    Checks(browser_actions.checks),
)
