"""A mail provider on loopback: as much SMTP and IMAP as the connector speaks, quick enough to poll for months."""

import imaplib
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import format_datetime
from itertools import count
from socketserver import StreamRequestHandler, ThreadingTCPServer
from typing import Literal, Self

from solvent.core.clock import Clock


@dataclass(frozen=True)
class Sent:
    """A message that the venture sent."""

    to: str
    message: EmailMessage
    at: datetime

    @property
    def subject(self) -> str:
        return str(self.message["Subject"])

    @property
    def text(self) -> str:
        body = self.message.get_body(("plain",))
        return body.get_content().replace("\r\n", "\n") if body else ""

    @property
    def attachments(self) -> dict[str, bytes]:
        found = {part.get_filename(""): part.get_payload(decode=True) for part in self.message.iter_attachments()}
        return {name: data for name, data in found.items() if isinstance(data, bytes)}


@dataclass(frozen=True)
class Fault:
    """Spoils the next command with this verb, such as "RCPT" or "FETCH". "." is the end of a message's data."""

    on: str
    answer: str
    """Such as "451 Try later" or "NO Busy", or else "hang up"."""
    after_effect: bool = False


class Post:
    """What the venture has sent, and the messages that the world might send back."""

    def __init__(self, clock: Clock, address: str) -> None:
        self.clock, self.address = clock, address
        self.sent: list[Sent] = []
        self._numbers = count(1)

    def compose(
        self,
        sender: str,
        subject: str,
        text: str,
        headers: Mapping[str, str] | None = None,
        attachments: Mapping[str, bytes] | None = None,
    ) -> EmailMessage:
        """A message to the venture, for `deliver`."""
        message = EmailMessage(policy.SMTP)
        usual = {"From": sender, "To": self.address, "Subject": subject, "Date": format_datetime(self.clock.now())}
        for name, value in {**usual, "Message-ID": f"<{next(self._numbers)}@mail.example>", **(headers or {})}.items():
            message[name] = value
        message.set_content(text)
        for name, data in (attachments or {}).items():
            message.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)
        return message

    def reply(self, sent: Sent, text: str, headers: Mapping[str, str] | None = None) -> EmailMessage:
        """The recipient's answer, quoting what it answers, for `deliver`."""
        quoted = "".join(f"> {line}\n" for line in sent.text.splitlines())
        thread = dict.fromkeys(("In-Reply-To", "References"), str(sent.message["Message-ID"]))
        subject = f"Re: {sent.subject.removeprefix('Re: ')}"
        return self.compose(sent.to, subject, f"{text}\n\n{quoted}", {**thread, **(headers or {})})

    def bounce(self, sent: Sent, status: str = "5.1.1") -> bytes:
        """A delivery status notification, for `deliver`."""
        return (
            f"From: MAILER-DAEMON@mail.example\nTo: {self.address}\nSubject: Undelivered mail\nReturn-Path: <>\n"
            f"Message-ID: <{next(self._numbers)}@mail.example>\n"
            'Content-Type: multipart/report; report-type=delivery-status; boundary="b"\n\n'
            f"--b\n\nYour message to {sent.to} was not delivered.\n"
            "--b\nContent-Type: message/delivery-status\n\nReporting-MTA: dns; mail.example\n\n"
            f"Final-Recipient: rfc822; {sent.to}\nAction: {'failed' if status[0] == '5' else 'delayed'}\n"
            f"Status: {status}\n"
            f"--b\nContent-Type: text/rfc822-headers\n\nMessage-ID: {sent.message['Message-ID']}\n--b--\n"
        ).encode()


class MailService(Post):
    """As a context manager it listens at `smtp_url` and `imap_url`, and takes any login."""

    def __init__(self, clock: Clock, address: str = "hello@shop.example") -> None:
        super().__init__(clock, address)
        self.on_sent: Callable[[Sent], object] = lambda _: None
        """Called before the sender is answered, in the server's thread."""
        self.inbox: list[tuple[datetime, bytes]] = []
        """A message's UID is its place here, from 1."""
        self.folders: dict[str, list[tuple[datetime, bytes]]] = {}
        """The others, such as "Sent". "Junk" is flagged as the spam folder."""
        self.uid_validity = 1
        self.imap_id: Literal["unknown", "offered", "wanted"] = "unknown"
        """If unknown it hangs up on an `ID`, like Purelymail. Else it opens no folder without one, like NetEase."""
        self.faults: list[Fault] = []
        self._servers = _Server(self, _Smtp), _Server(self, _Imap)
        self.smtp_url = f"smtp://127.0.0.1:{self._servers[0].server_address[1]}"
        self.imap_url = f"imap://127.0.0.1:{self._servers[1].server_address[1]}"

    def deliver(self, message: EmailMessage | bytes) -> None:
        self.inbox.append((self.clock.now(), bytes(message)))

    def __enter__(self) -> Self:
        for server in self._servers:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        for server in self._servers:
            server.shutdown()
            server.server_close()


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, service: MailService, handler: type[StreamRequestHandler]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.service = service


class _Talk(StreamRequestHandler, ABC):
    disable_nagle_algorithm = True
    server: _Server

    def say(self, text: str) -> None:
        self.wfile.write(f"{text}\r\n".encode())

    def answer(self, verb: str, effect: Callable[[], str], tag: str = "") -> None:
        faults = self.server.service.faults
        if fault := next((fault for fault in faults if fault.on == verb), None):
            faults.remove(fault)
        usual = effect() if fault is None or fault.after_effect else ""
        if fault and fault.answer == "hang up":
            raise ConnectionAbortedError
        self.say(tag + (fault.answer if fault else usual))

    def handle(self) -> None:
        try:
            self.greet()
            while command := self.rfile.readline().decode().strip():
                self.obey(command)
        except ConnectionError:  # a fault, or a client that was killed
            return

    @abstractmethod
    def greet(self) -> None: ...

    @abstractmethod
    def obey(self, command: str) -> None: ...


class _Smtp(_Talk):
    _ANSWERS: Mapping[str, str] = {"EHLO": "250-mail.example\r\n250 AUTH PLAIN", "AUTH": "235 OK", "QUIT": "221 Bye"}

    def greet(self) -> None:
        self.to = ""
        self.say("220 mail.example")

    def obey(self, command: str) -> None:
        verb = command.split()[0].upper()
        if verb == "RCPT":
            self.to = command.partition("<")[2].partition(">")[0]
        if verb != "DATA":
            self.answer(verb, lambda: self._ANSWERS.get(verb, "250 OK"))
            return
        self.say("354 Go on")
        lines = []
        while (line := self.rfile.readline()) != b".\r\n":
            if not line:
                raise ConnectionAbortedError
            lines.append(line.removeprefix(b"."))
        self.answer(".", lambda: self._accept(b"".join(lines)))

    def _accept(self, data: bytes) -> str:
        service = self.server.service
        service.sent.append(sent := Sent(self.to, message_from_bytes(data, policy=policy.default), service.clock.now()))
        service.on_sent(sent)
        return "250 Queued"


class _Imap(_Talk):
    def greet(self) -> None:
        self.folder, self.introduced = "INBOX", False
        self.say("* OK Ready")

    @property
    def messages(self) -> list[tuple[datetime, bytes]]:
        return self.server.service.folders.get(self.folder, self.server.service.inbox)

    def obey(self, command: str) -> None:
        tag, verb, rest = (*command.replace(" UID ", " ", 1).split(" ", 2), "")[:3]
        self.answer(verb.upper(), lambda: self._run(verb.upper(), rest), f"{tag} ")

    def _run(self, verb: str, rest: str) -> str:
        service = self.server.service
        if verb == "ID":
            if service.imap_id == "unknown":
                self.say("* BYE Unknown command.")
                raise ConnectionAbortedError
            self.introduced = True
            return "OK Done"
        if verb == "EXAMINE":
            if service.imap_id != "unknown" and not self.introduced:
                return "NO EXAMINE Unsafe Login"
            self.folder = rest.strip('"')
        total = len(self.messages)
        if verb == "CAPABILITY":
            self.say("* CAPABILITY IMAP4rev1" + " ID" * (service.imap_id == "offered"))
        elif verb == "LIST":
            for name in ("INBOX", *service.folders):
                flags = "\\Junk" if name == "Junk" else ""
                self.say(f'* LIST ({flags}) "/" "{name}"')
        elif verb == "EXAMINE":
            self.say(f"* {total} EXISTS\r\n* OK [UIDVALIDITY {service.uid_validity}] .\r\n* OK [UIDNEXT {total + 1}] .")
        elif verb == "SEARCH":
            _, uids, _, since = rest.split()
            day = datetime.strptime(since, "%d-%b-%Y").replace(tzinfo=UTC)
            # As on a real server, "n:*" takes in the newest message even when its UID is below n.
            wanted = range(max(min(int(uids.removesuffix(":*")), total), 1), total + 1)
            self.say(" ".join(["* SEARCH", *(str(uid) for uid in wanted if self.messages[uid - 1][0] >= day)]))
        elif verb == "FETCH":
            self._fetch(int(rest.split()[0]), rest)
        elif verb == "LOGOUT":
            self.say("* BYE")
        elif verb != "LOGIN":
            return "BAD Not known here"
        return "OK Done"

    def _fetch(self, uid: int, items: str) -> None:
        at, data = self.messages[uid - 1]
        if wanted := re.search(r"<0\.(\d+)>", items):
            part = data[: int(wanted[1])]
            self.wfile.write(b"* %d FETCH (UID %d BODY[]<0> {%d}\r\n%b)\r\n" % (uid, uid, len(part), part))
        else:
            self.say(f"* {uid} FETCH (UID {uid} INTERNALDATE {imaplib.Time2Internaldate(at)} RFC822.SIZE {len(data)})")
