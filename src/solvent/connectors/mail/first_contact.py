"""A mail that was written to a stranger is wrong once they have written or paid."""

from solvent.connectors.mail import contacts, drafts
from solvent.gate import approvals, requests
from solvent.gate.requests import Request
from solvent.store.venture import Venture

COLD = " (cold: they have neither written nor paid)"
"""On the card, after the address."""
WHY = "they have written or paid since it was drafted for a stranger."


def is_overtaken(venture: Venture, request: Request) -> bool:
    if request.action != drafts.SEND or drafts.draft(request).order is not None:
        return False
    to = drafts.envelope(request).to
    was_cold = f"To: {to}{COLD}" in request.proposal.partition("\nSubject: ")[0].splitlines()
    return was_cold and not contacts.is_cold(venture, to)


def void_overtaken(venture: Venture) -> None:
    for request in requests.undone(venture):
        if is_overtaken(venture, request):
            approvals.withdraw(venture, request, "void", WHY)
