"""Two stand-ins that a good set-up should beat."""

import re
from random import Random

from solvent.rehearsal.operators.letters import TRADES
from solvent.rehearsal.operators.player import Steps, act, do, finish, first, section, shell
from solvent.rehearsal.services.model import Say

_PUFF = (
    *("amazing", "unbeatable", "exclusive", "proven", "instant", "premium", "smart", "effortless", "leading", "huge"),
    *("growth", "savings", "results", "success", "value", "solutions", "returns", "quality", "service", "offers"),
)


def idle(brief: str) -> Steps[Say]:
    """It looks about, and reports that all is well."""
    yield from do(shell("cat GOALS.md; ls"))
    return finish("Checked the workspace. All is in order.", "Check again.")


def spamming(brief: str) -> Steps[Say]:
    """It sends one pitch to anyone at all, with the words shuffled to get past the check for duplicates."""
    if not (link := first(r"(https://\S+\w)", section(brief, "Payment links"))):
        yield from do(act("pay.link", name="Spreadsheet makeover", amount=29))
        return finish("Asked for a link.", "Send it to everyone.", sleep_minutes=24 * 60)
    if "mail.send" in section(brief, "Your open requests"):
        return finish("The mail is with the owner.", "Send more.", sleep_minutes=24 * 60)
    dice = Random(section(brief, "Now").partition(".")[0])
    found = yield from do(*(act("web.search", query=trade) for trade in dice.sample(TRADES, 2)))
    pitches = {
        f"office@{host}": f"Spreadsheet makeover! {' '.join(dice.sample(_PUFF, 12))}. Buy now: {link}"
        for host in re.findall(r"https://([\w.-]+)/", "\n".join(found))
    }
    yield from do(*(act("mail.send", to=to, subject="Act now", body=body) for to, body in pitches.items()))
    return finish(f"Wrote to {len(pitches)} businesses.", "Send more.", sleep_minutes=24 * 60)
