"""Putting a received mail into the workspace: mail/NUMBER/message.txt, and its attachments beside it."""

from contextlib import suppress

from solvent.connectors.mail import composer, plain_text
from solvent.connectors.mail.parser import Letter
from solvent.core.errors import SolventError
from solvent.core.text import untrusted
from solvent.sandbox import safe_files
from solvent.store.facts import Fact
from solvent.store.venture import Venture

FOLDER = "mail"
LOCK = "inbox"
"""Held while mail is taken in."""
MOST_ATTACHMENTS = 20
BYTES_A_DAY = 200_000_000
"""Of attachments, so that nobody can fill the disk by mail."""
_SAVED = Fact[tuple[str, int]]("mail_bytes", ("", 0))
"""A day, and the bytes of attachments saved on it."""


def as_text(letter: Letter) -> str:
    return plain_text.write(letter.sender_name, letter.sender, letter.subject, letter.text)


def file(venture: Venture, number: int, letter: Letter, kind: str) -> str | None:
    """Gives its path, or None if something in the workspace is in the way. That must not hold up an opt-out."""
    path = f"{FOLDER}/{number}/message.txt"
    try:
        notes = _save_attachments(venture, number, letter) if kind == "person" else []
        head = [f"Mail {number} ({kind}), received {venture.local(venture.now())}", *notes]
        foot = [untrusted(f"Reply-To: {letter.reply_to}")] if letter.reply_to not in ("", letter.sender) else []
        text = venture.store.clean("\n".join([*head, untrusted(as_text(letter)), *foot, ""]))
        safe_files.write(venture.folder.workspace, path, text.encode())
    except SolventError:
        return None
    return path


def attached(venture: Venture, number: int) -> list[str]:
    """The paths of a mail's saved attachments."""
    paths = (entry.path for entry in safe_files.walk(venture.folder.workspace, f"{FOLDER}/{number}"))
    return [path for path in paths if not path.endswith("/message.txt")]


def remove(venture: Venture, number: int) -> None:
    with suppress(SolventError):  # it was never filed, or the agent has removed it
        for entry in list(safe_files.walk(venture.folder.workspace, f"{FOLDER}/{number}")):
            safe_files.remove(venture.folder.workspace, entry.path)


def _save_attachments(venture: Venture, number: int, letter: Letter) -> list[str]:
    day, used = _SAVED.get(venture)
    used = used if day == venture.today().isoformat() else 0
    notes = [] if letter.whole else ["It is too large or malformed: only its start was read."]
    for index, (name, data) in enumerate(letter.attachments[:MOST_ATTACHMENTS], 1):
        safe = f"{index}-{composer.file_name(name)}"
        # Markdown in the workspace is the agent's own memory, which a stranger must not write to.
        path = f"{FOLDER}/{number}/{safe}{'.txt' if safe.lower().endswith(('.md', '.markdown')) else ''}"
        if used + len(data) > BYTES_A_DAY or venture.secrets.found_in(data):
            notes.append(f"Attachment {index} was left on the mail server: ask the owner if you need it.")
        else:
            safe_files.write(venture.folder.workspace, path, data)
            used += len(data)
            notes.append(f"Attached, and untrusted: {path}")
    if letter.attachments:
        _SAVED.put(venture, (venture.today().isoformat(), used))
    if (more := len(letter.attachments) - MOST_ATTACHMENTS) > 0:
        notes.append(f"{more} more attachments were left on the mail server.")
    return notes
