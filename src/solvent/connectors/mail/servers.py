"""Talking to the mail provider. Certificates are verified, which smtplib and imaplib do not do by themselves."""

import imaplib
import re
import smtplib
import ssl
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from solvent.connectors.mail.settings import MailSettings
from solvent.core import addresses
from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.gate import writes
from solvent.gate.action import Failed
from solvent.store.venture import Venture

PATIENCE_S = 60
_PORTS = {"smtps": 465, "smtp+starttls": 587, "smtp": 25, "imaps": 993, "imap+starttls": 143, "imap": 143}
_SENT_FOLDER = r"(?i)\b(sent|gesendet\w*|envoy\S+|enviad[oa]s|inviata|verzonden)\b"


class Unreachable(SolventError):
    """The inbox could not be read this time."""


@cache
def tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _place(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or _PORTS[parts.scheme]


def _login(venture: Venture) -> tuple[str, str]:
    settings = venture.settings.table(MailSettings)
    return settings.user or settings.address, venture.secrets.require(settings.password) if settings.password else ""


def _plain(user: str, password: str) -> bytes:
    """SASL PLAIN, which carries UTF-8 where the libraries' own logins take only ASCII."""
    return f"\0{user}\0{password}".encode()


@contextmanager
def smtp(venture: Venture) -> Iterator[smtplib.SMTP]:
    """Logged in. Whatever goes wrong before that is `Failed`, and is worth trying again once mended."""
    venture.require_going()
    settings = venture.settings.table(MailSettings)
    scheme, host, port = _place(settings.smtp)
    name = addresses.domain_of(settings.address)  # and not this machine's, which takes a DNS query to find
    server: smtplib.SMTP | None = None
    try:
        try:
            if scheme == "smtps":
                server = smtplib.SMTP_SSL(host, port, name, timeout=PATIENCE_S, context=tls())
            else:
                server = smtplib.SMTP(host, port, name, timeout=PATIENCE_S)
            if scheme == "smtp+starttls":
                server.starttls(context=tls())
            server.ehlo_or_helo_if_needed()
            _authenticate(server, *_login(venture))
        except OSError as error:
            fix = "Check mail.smtp, mail.user and mail.password."
            raise Failed(f"The mail server {host} cannot be used: {line(str(error))}.", fix, temporary=True) from None
        yield server
    finally:
        if server:
            with closing(server), suppress(OSError):  # a bad goodbye does not unsend a mail
                server.quit()


def _authenticate(server: smtplib.SMTP, user: str, password: str) -> None:
    if not password or (_is_bare(server) and not server.has_extn("auth")):
        return
    if (user + password).isascii():
        server.login(user, password)
    elif (answer := server.docmd("AUTH", f"PLAIN {b64encode(_plain(user, password)).decode()}"))[0] != 235:
        raise smtplib.SMTPAuthenticationError(*answer)


def _is_bare(server: smtplib.SMTP) -> bool:
    """A relay on this machine, which may want no login although the mailbox has one."""
    return not isinstance(server.sock, ssl.SSLSocket)


def send(venture: Venture, to: str, message: bytes) -> None:
    """Raises `Failed` if it certainly did not leave. Any other error came after the server may have taken it."""
    with smtp(venture) as server:
        try:
            writes.check()
            _require_taken(*server.mail(venture.settings.table(MailSettings).address))
            writes.check()
            _require_taken(*server.rcpt(to))
            writes.check()
            # Not `server.data`, which would send the message however long the server took to ask for it.
            if (answer := server.docmd("DATA"))[0] != 354:
                raise _refusal(*answer)
        except OSError as error:
            raise Failed(f"The mail server hung up: {line(str(error))}.", temporary=True) from None
        try:
            writes.starting()
        except writes.Halted:
            server.close()  # a goodbye would be taken for the message's first line
            raise
        server.send(re.sub(rb"(?m)^\.", b"..", message).removesuffix(b"\r\n") + b"\r\n.\r\n")
        _require_taken(*server.getreply())


def _require_taken(code: int, text: bytes) -> None:
    if 400 <= code < 600:
        raise _refusal(code, text)
    if not 200 <= code < 300:
        raise smtplib.SMTPException("its answer made no sense")


def _refusal(code: int, text: bytes | str) -> Failed:
    said = text if isinstance(text, str) else text.decode(errors="replace")
    return Failed(f"The mail server refused it: {code} {line(said)}", temporary=code < 500)


class Inbox:
    """Opened read-only, so nothing is ever marked as read, moved or deleted."""

    def __init__(self, imap: imaplib.IMAP4) -> None:
        self._imap = imap
        if not self.open("INBOX"):
            raise imaplib.IMAP4.error("INBOX cannot be opened")

    def open(self, folder: str) -> bool:
        """False if the server will not, as with a folder that is listed but belongs to someone else."""
        if self._imap.select(folder, readonly=True)[0] != "OK":
            return False
        said = (self._imap.response(name)[1][-1] for name in ("UIDVALIDITY", "UIDNEXT"))
        self.validity, self.next_uid = (int(number or 0) for number in said)
        return True

    def other_folders(self) -> dict[str, bool]:
        """Each name as `open` takes it, and whether it holds sent mail. A server that lists none has none."""
        status, lines = self._imap.list()
        listed = (re.fullmatch(rb'\((.*?)\) (?:NIL|"\\?.") ([ -~]+)', it) for it in lines if isinstance(it, bytes))
        found = {it[2].decode(): it[1].decode().lower() for it in listed if it and status == "OK"}
        return {
            name: "\\sent" in flags or re.search(_SENT_FOLDER, name) is not None
            for name, flags in found.items()
            if name.strip('"').upper() != "INBOX" and not re.search(r"\\(noselect|nonexistent|drafts)", flags)
        }

    def after(self, uid: int, since: datetime) -> list[int]:
        if 0 < self.next_uid <= uid + 1:
            return []
        day = "-".join(format_datetime(since - timedelta(days=2)).split()[1:4])  # the server's zone is unknown
        found = _ok(self._imap.uid("SEARCH", "UID", f"{uid + 1}:*", "SINCE", day))
        return sorted(number for number in map(int, b" ".join(filter(None, found)).split()) if number > uid)

    def facts(self, uid: int) -> tuple[datetime, int] | None:
        """When the server received it, and its size. None if it has since been deleted."""
        answer = repr(_ok(self._imap.uid("FETCH", str(uid), "(INTERNALDATE RFC822.SIZE)")))
        at, size = re.search(r'INTERNALDATE "([^"]+)"', answer), re.search(r"RFC822\.SIZE (\d+)", answer)
        return (parsedate_to_datetime(at[1].replace("-", " ", 2)), int(size[1])) if at and size else None

    def start_of(self, uid: int, size: int) -> bytes:
        parts = _ok(self._imap.uid("FETCH", str(uid), f"(BODY.PEEK[]<0.{size}>)"))
        return next((part[1] for part in parts if isinstance(part, tuple)), b"")


def _ok(answer: tuple[str, list[Any]]) -> list[Any]:
    if answer[0] != "OK":
        raise imaplib.IMAP4.error(repr(answer[1]))
    return answer[1]


@contextmanager
def _leaving(imap: imaplib.IMAP4) -> Iterator[None]:
    """A goodbye on a broken connection would hide what broke it."""
    try:
        yield
        with suppress(OSError, imaplib.IMAP4.error):
            imap.logout()
    finally:
        with suppress(OSError):
            imap.shutdown()


@contextmanager
def inbox(venture: Venture, url: str) -> Iterator[Inbox]:
    venture.require_going()
    scheme, host, port = _place(url)
    user, password = _login(venture)
    try:
        if scheme == "imaps":
            imap: imaplib.IMAP4 = imaplib.IMAP4_SSL(host, port, ssl_context=tls(), timeout=PATIENCE_S)
        else:
            imap = imaplib.IMAP4(host, port, PATIENCE_S)
        with _leaving(imap):
            if scheme == "imap+starttls":
                imap.starttls(tls())
            if (user + password).isascii():
                imap.login(user, password)
            else:
                imap.authenticate("PLAIN", lambda _: _plain(user, password))
            yield Inbox(imap)
    except (OSError, imaplib.IMAP4.error) as error:
        fix = "Check mail.imap, mail.user and mail.password."
        raise Unreachable(f"The inbox at {host} cannot be read: {line(str(error))}.", fix) from None
