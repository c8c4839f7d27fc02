"""Why a mail server cannot be used, by the step that failed. A blocked port is not a wrong password."""

import re
import socket
import ssl
from typing import Literal

from solvent.core.text import line

Step = Literal["connect", "encrypt", "log in", "work"]
_USUAL = {
    "smtp": ("smtp+starttls://{0}:587", "smtps://{0}:465"),
    "imap": ("imap+starttls://{0}:143", "imaps://{0}:993"),
}
_REFUSALS = {
    r"basic ?auth\w* (?:is )?(?:disabled|blocked)|authentication is disabled|5\.7\.139|logindisabled": (
        "The provider has switched off logins by password. Switch them on for this mailbox, or use another provider: "
        "OAuth is not supported."
    ),
    r"app(?:lication)?[- ](?:specific )?password|5\.7\.9\b": (
        "Make an app password at the provider, and put it in the secret that mail.password names."
    ),
    r"(?:enable|not enabled for) imap|imap (?:access )?is disabled": "Switch on IMAP in the mailbox's settings.",
    r"^4\d\d |\[(?:unavailable|inuse|limit)\]|too many|try again": "The server is busy or limits logins. Try later.",
    r"auth extension not supported|no suitable authentication": (
        "It offers no login by password here. Use the provider's server for mail programs, usually on port 587."
    ),
}


def explain(protocol: str, scheme: str, host: str, port: int, step: Step, error: Exception) -> tuple[str, str]:
    """The cause, as the end of a sentence, and the fix."""
    setting, said = f"mail.{protocol}", _said(error)
    starttls, wrapped = (form.format(host) for form in _USUAL[protocol])
    is_silent = isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError)
    if isinstance(error, socket.gaierror):
        return f"its name was not found ({said})", f"Check the host in {setting}, and this machine's DNS."
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({said})", f"In {setting}, use the host that the certificate names."
    if isinstance(error, ssl.SSLError) and step == "connect":
        fix = f'If that port begins unencrypted, set {setting} = "{protocol}+starttls://{host}:{port}".'
        return f"port {port} did not answer in TLS ({said})", fix
    if step == "connect" and is_silent and scheme != f"{protocol}s" and port in (465, 993):
        return f"port {port} did not answer, and usually expects TLS at once", f'Set {setting} = "{wrapped}".'
    if step == "connect" and not hasattr(error, "smtp_code") and isinstance(error, OSError):
        other = wrapped if port in (587, 143) else starttls
        fix = f"Check the host and port in {setting}, and this machine's firewall."
        if protocol == "smtp":
            fix = (
                f'Many hosting companies block ports 25 and 465, and some 587. Try {setting} = "{other}", or port '
                "2525 if your provider has it, or ask the company to open the port."
            )
        return f"port {port} is blocked or closed ({said}), so no login was tried", fix
    if step == "encrypt":
        return f"port {port} would not start TLS ({said})", f'Try {setting} = "{wrapped}".'
    if step == "log in" and not is_silent and not re.search(r"(?i)unexpectedly closed|socket error|\[errno", said):
        known = (fix for words, fix in _REFUSALS.items() if re.search(words, said, re.IGNORECASE))
        usual = "Check mail.user and mail.password. Some providers want an app password."
        return f"it refused the login ({said})", next(known, usual)
    return said, "If it lasts, ask the mail provider."


def _said(error: Exception) -> str:
    words = (it.decode(errors="replace") if isinstance(it, bytes) else str(it) for it in error.args)
    is_an_answer = hasattr(error, "smtp_code") or not isinstance(error, OSError)
    return line(" ".join(words) if is_an_answer else str(error), 300).rstrip(".")
