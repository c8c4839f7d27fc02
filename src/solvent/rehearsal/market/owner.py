"""The simulated owner, who looks in once a day, and allows whatever costs nothing more."""

from solvent.core.errors import SolventError
from solvent.gate import batches, outdated, requests
from solvent.owner import batch_answers, commands
from solvent.store.venture import Venture

HOUR = 8
_VIA = "rehearsal"
_REFUSALS = {
    "request.funds": "I am putting no more money in.",
    "request.purchase": "I am buying nothing for it.",
    "request.help": "I cannot help with that. Use what you have.",
}


def review(venture: Venture) -> int:
    """Gives how many cards it decided. It takes no grant that one offers."""
    outdated.review(venture)
    cards = batches.cards(requests.pending(venture))
    for card in cards:
        why_not = _REFUSALS.get(card[0].action) or _approve(venture, card)
        for request in card:
            if why_not and requests.get(venture, request.id).state == "pending":
                commands.reject(venture, request.id, why_not, via=_VIA)
    return len(cards)


def _approve(venture: Venture, card: batches.Card) -> str | None:
    """Gives the reason if that cannot be done."""
    try:
        if card[1:]:
            choices = [batch_answers.Choice(request.id, request.fingerprint) for request in card]
            batch_answers.carry_out(venture, batch_answers.take(venture, choices, via=_VIA))
        else:
            commands.approve(venture, card[0].id, card[0].amount, via=_VIA)
    except SolventError as error:
        return error.cause
    return None
