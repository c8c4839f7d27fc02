"""Suggests a mailbox's servers from its domain, on ports that this machine can reach."""

import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from dns.resolver import Resolver

from solvent.connectors.mail import dns_records
from solvent.core import addresses

_PROVIDERS = {
    "google.com googlemail.com gmail.com": ("smtp.gmail.com", "imap.gmail.com"),
    "outlook.com": ("smtp.office365.com", "outlook.office365.com"),
    "messagingengine.com fastmail.com": ("smtp.fastmail.com", "imap.fastmail.com"),
    "icloud.com": ("smtp.mail.me.com", "imap.mail.me.com"),
    "yahoodns.net": ("smtp.mail.yahoo.com", "imap.mail.yahoo.com"),
    "ovh.net": ("ssl0.ovh.net", "ssl0.ovh.net"),
    "gandi.net": ("mail.gandi.net", "mail.gandi.net"),
    "privateemail.com": ("mail.privateemail.com", "mail.privateemail.com"),
    "infomaniak.ch": ("mail.infomaniak.com", "mail.infomaniak.com"),
    **{
        name: (f"smtp.{name}", f"imap.{name}")
        for name in ("zoho.com", "zoho.eu", "migadu.com", "purelymail.com", "mailbox.org", "hostinger.com")
    },
    **{name: (f"smtp.{name}", f"imap.{name}") for name in ("ionos.com", "ionos.co.uk", "ionos.de")},
}
"""By the domains of its MX hosts. No other host that DNS names is suggested, since it would be sent the password."""
_WAYS = {
    "smtp": (("smtp+starttls", 587), ("smtps", 465), ("smtp+starttls", 2525)),
    "imap": (("imaps", 993), ("imap+starttls", 143)),
}


def _is_open(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=4).close()
    except (OSError, UnicodeError):
        return False
    return True


def suggest(
    domain: str, resolver: Resolver, is_open: Callable[[str, int], bool] = _is_open
) -> tuple[dict[str, str], list[str]]:
    """The settings `smtp` and `imap`, as far as they were found, and a sentence for each that was not."""
    names = [domain, *dns_records.exchanges(domain, resolver)]
    known = (hosts for ends, hosts in _PROVIDERS.items() if any(addresses.is_under(it, ends.split()) for it in names))
    provider = dict(zip(_WAYS, next(known, ()), strict=False))
    found, said = {}, []
    with ThreadPoolExecutor(6) as pool:
        for protocol, ways in _WAYS.items():
            hosts = [provider[protocol]] if provider else [f"{protocol}.{domain}", f"mail.{domain}"]
            tried = {f"{way}://{host}:{port}": pool.submit(is_open, host, port) for host in hosts for way, port in ways}
            if url := next((url for url, attempt in tried.items() if attempt.result()), None):
                found[protocol] = url
            else:
                ports = ", ".join(str(port) for _, port in ways)
                cause = "This machine's host may block them." if provider else "Your provider's help names its servers."
                said.append(f"{' or '.join(hosts)} did not answer on ports {ports}. {cause}")
    return found, said
