"""Real mail servers on loopback: Dovecot holds the venture's inbox, and aiosmtpd takes what it sends."""

import grp
import imaplib
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from email import message_from_bytes, policy
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from solvent.core.clock import Clock
from solvent.rehearsal.services.front import free_port
from solvent.rehearsal.services.mail import Post, Sent
from tests.lab import eventually

PASSWORD = "correct-horse-mail-battery"

_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl = {ssl}
disable_plaintext_auth = no
auth_failure_delay = 0
first_valid_uid = 1
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {login_user}
mail_location = maildir:{folder}/home/mail
mail_fsync = never
maildir_empty_new = yes
namespace inbox {{
  inbox = yes
  mailbox Unwanted {{
    special_use = \\Junk
  }}
}}
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/home
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


class MailServers(Post):
    """Has `sent`, `compose`, `reply`, `bounce` and `deliver`, as the stand-in has."""

    def settings(self):
        """The venture also needs the secret MAIL_PASSWORD, which is `PASSWORD`."""
        servers = f'smtp = "{self.smtp_url}"\nimap = "{self.imap_url}"'
        return f'[mail]\naddress = "{self.address}"\n{servers}\npassword = "MAIL_PASSWORD"\n'

    @contextmanager
    def mailbox(self):
        with imaplib.IMAP4("127.0.0.1", self.imap_port) as imap:
            imap.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            imap.login(self.address, PASSWORD)
            yield imap

    def deliver(self, message):
        """Into the Maildir, as a delivery agent does. IMAP's APPEND would not take a virtual clock's date."""
        with self.mailbox() as imap:
            imap.select("INBOX")  # which makes the folders
        draft = self.maildir / "tmp" / f"{time.time_ns()}.test"
        draft.write_bytes(bytes(message))
        os.utime(draft, (self.clock.now().timestamp(),) * 2)
        os.chown(draft, self.maildir.stat().st_uid, -1)
        draft.rename(self.maildir / "new" / draft.name)

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        self.sent.extend(Sent(to, message, self.clock.now()) for to in envelope.rcpt_tos)
        if self.address in envelope.rcpt_tos:
            self.deliver(envelope.content)
        return "250 Queued"


@contextmanager
def mail_servers(clock=None, address="hello@shop.example", *, tls=None, certificate=None):
    """`tls` is "s" or "+starttls", with `certificate` a PEM file that holds the key too.

    Mail is dated by `servers.clock`, which may be set later, once there is a lab.
    """
    servers = MailServers(clock or Clock(), address)
    with ExitStack() as stack:
        # Not pytest's folder: Dovecot's own users must reach it, and a socket's path has to be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dovecot")))
        servers.maildir = folder / "home/mail"
        servers.imap_port, tls_port = free_port(), free_port() if tls == "s" else 0
        stack.enter_context(_dovecot(folder, servers.imap_port, tls_port, certificate))
        smtp = _smtp(servers, tls, certificate)
        smtp.start()
        stack.callback(smtp.stop)
        servers.smtp_url = f"smtp{tls or ''}://127.0.0.1:{smtp.port}"
        servers.imap_url = f"imap{tls or ''}://127.0.0.1:{tls_port or servers.imap_port}"
        yield servers


def _smtp(handler, tls, certificate):
    options = {}
    if tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        options["ssl_context" if tls == "s" else "tls_context"] = context
    return Controller(
        handler,
        hostname="127.0.0.1",
        port=free_port(),
        server_hostname="mail.example",
        ready_timeout=60,
        auth_require_tls=False,
        authenticator=lambda *given: AuthResult(success=given[-1].password == PASSWORD.encode(), handled=False),
        **options,
    )


@contextmanager
def _dovecot(folder, port, tls_port, certificate):
    program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "Dovecot is missing: install dovecot-imapd"
    as_root = os.geteuid() == 0
    user = pwd.getpwnam("dovecot") if as_root else pwd.getpwuid(os.geteuid())
    folder.chmod(0o755)
    (folder / "home").mkdir()
    os.chown(folder / "home", user.pw_uid, user.pw_gid)
    config = _CONFIG.format(
        folder=folder,
        port=port,
        tls_port=tls_port,
        password=PASSWORD,
        user=user.pw_name,
        group=grp.getgrgid(user.pw_gid).gr_name,
        login_user="dovenull" if as_root else user.pw_name,
        ssl=f"yes\nssl_cert = <{certificate}\nssl_key = <{certificate}" if certificate else "no",
    )
    (folder / "dovecot.conf").write_text(config)
    with subprocess.Popen([program, "-F", "-c", folder / "dovecot.conf"]) as process:
        try:
            eventually(lambda: process.poll() is not None or _listens(port))
            assert process.poll() is None, "Dovecot did not start"
            yield
        finally:
            process.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
