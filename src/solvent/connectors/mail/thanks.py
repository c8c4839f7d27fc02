"""A bare thank-you, which needs no shift. Any other word makes it a mail that may want an answer."""

import re

from solvent.books import orders
from solvent.connectors.mail import quotations
from solvent.connectors.mail.messages import Received
from solvent.connectors.mail.parser import Letter
from solvent.connectors.mail.threads import Quoted
from solvent.store.venture import Venture

_THANKS = {"thanks", "thank", "thx", "cheers", "merci", "danke", "gracias", "grazie", "obrigado", "obrigada", "bedankt"}
_COURTESIES = (
    "you so very much many a lot again for the this it that your all is was s looks just what i we needed got received "
    "arrived safely great perfect lovely brilliant wonderful excellent really appreciated appreciate quick fast help "
    "work list file report delivery hi hello best kind regards wishes and beaucoup vielen muchas mille"
)


def closes(venture: Venture, mail: Received, letter: Letter, quoted: Quoted) -> bool:
    """Only in answer to a delivery, with nothing owed: after an offer, "Great, thanks" may be a yes."""
    if not quoted.draft.order or "?" in quoted.draft.body or letter.attachments or orders.open_orders(venture):
        return False
    subject = letter.subject.replace(quoted.draft.subject.removeprefix("Re: "), "", 1).lower().replace("re:", "")
    return is_only_thanks(f"{subject} {quotations.without_frame(letter.text)}", mail.sender)


def is_only_thanks(text: str, sender: str) -> bool:
    """The words of the sender's address may be in it too, as a signature."""
    words, name = (set(re.findall(r"\w+", it.lower())) for it in (text, sender))
    return "?" not in text and bool(words & _THANKS) and words <= _THANKS | name | set(_COURTESIES.split())
