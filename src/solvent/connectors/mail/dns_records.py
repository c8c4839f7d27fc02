"""What a mail domain's DNS says. A missing record is advice, since mail still leaves without it."""

from collections.abc import Iterator

import dns.exception
import dns.resolver
from dns.resolver import Resolver

from solvent.connectors.mail import private_hosts
from solvent.connectors.mail.sender_check import organisation
from solvent.gate.features import Check

_SELECTORS = (
    "default dkim mail google selector1 selector2 fm1 key1 k1 s1 zmail zoho purelymail1 sig1 protonmail MBO0001"
)
"""DNS cannot list a domain's DKIM keys, so the names that providers commonly give them are tried."""


def system_resolver() -> Resolver:
    try:
        return Resolver()
    except dns.resolver.NoResolverConfiguration:
        return Resolver(configure=False)


def _ask(resolver: Resolver, name: str, kind: str) -> list[str]:
    try:
        answer = resolver.resolve(name, kind, lifetime=4)
    except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
        return []
    return [record.to_text().replace('" "', "").strip('"').lower() for record in answer]


def exchanges(domain: str, resolver: Resolver) -> list[str]:
    """The hosts that receive its mail. None if DNS does not answer."""
    try:
        return [record.split()[-1].rstrip(".") for record in _ask(resolver, domain, "MX")]
    except dns.exception.DNSException:
        return []


def advice(domain: str, resolver: Resolver) -> list[Check]:
    if private_hosts.is_private(f"anyone@{domain}"):  # its records are the provider's business
        return []
    try:
        return list(_lacking(domain, resolver)) or [Check("DNS", "pass", f"{domain} has SPF, DKIM and DMARC records.")]
    except dns.exception.DNSException:
        return [Check("DNS", "warn", f"DNS did not answer, so the SPF, DKIM and DMARC of {domain} were not checked.")]


def _lacking(domain: str, resolver: Resolver) -> Iterator[Check]:
    spf = [text for text in _ask(resolver, domain, "TXT") if text.startswith("v=spf1")]
    if len(spf) != 1:
        detail = f"{domain} has {'several SPF records' if spf else 'no SPF record'}, so its mail may be taken for spam."
        yield Check("SPF", "warn", detail, "Give it one TXT record that starts v=spf1, as your mail provider says.")
    keys = (text for name in _SELECTORS.split() for text in _ask(resolver, f"{name}._domainkey.{domain}", "TXT"))
    if not any("p=" in text for text in keys):
        detail = f"{domain} has no DKIM key under the usual names."
        yield Check("DKIM", "warn", detail, "Check at your mail provider that DKIM is switched on.")
    policies = (text for name in (domain, organisation(domain)) for text in _ask(resolver, f"_dmarc.{name}", "TXT"))
    if not any(text.startswith("v=dmarc1") for text in policies):
        fix = f'Add a TXT record at _dmarc.{domain}, with the text "v=DMARC1; p=none".'
        yield Check("DMARC", "warn", f"{domain} has no DMARC record, which large providers look for.", fix)
