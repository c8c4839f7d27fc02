"""A bare thank-you for a delivery needs neither a shift nor an answer. In doubt, a mail gets both."""

from solvent.connectors.mail.parser import Letter
from solvent.connectors.mail.settings import MailSettings
from solvent.connectors.mail.threads import Quoted
from solvent.screening.reader import Question

QUESTION = Question(
    "a reply to a delivery",
    "",
    {"thanks": "only thanks or praise", "more": "also asks, orders or complains"},
    examples=(("Perfekt, vielen Dank!", "thanks"), ("Thanks, but row 4 is off.", "more")),
    needed=lambda settings: settings.table(MailSettings).imap,
)


def may_close(letter: Letter, quoted: Quoted | None) -> bool:
    """After an offer or a question, "Great, thanks" may be a yes."""
    return bool(quoted and quoted.draft.order and "?" not in quoted.draft.body and not letter.attachments)
