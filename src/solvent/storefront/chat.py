"""Held forms, in a chat."""

from solvent.incoming import held_chat
from solvent.storefront.forms.tray import TRAY

FEATURE = (held_chat.command(TRAY, "the forms that wait for you"),)
