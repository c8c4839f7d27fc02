"""Held mail, in a chat."""

from solvent.connectors.mail.owner_commands import TRAY
from solvent.incoming import held_chat

FEATURE = (held_chat.command(TRAY, "the mail that waits for you"),)
