"""A mail without what may be sign-in codes or private links."""

from dataclasses import replace

from solvent.connectors.mail.parser import Letter
from solvent.incoming.codes import hide

NOTE = "(Solvent hid what may be codes or private links. The owner can release the whole mail.)"


def hide_in(letter: Letter) -> Letter:
    text = hide(letter.text)
    return replace(letter, subject=hide(letter.subject), text=text if text == letter.text else f"{text}\n\n{NOTE}")
