"""A request in the chat. Each button carries the request's id and fingerprint, so it can decide no other."""

from solvent.connectors.telegram import api
from solvent.gate import requests
from solvent.gate.asking import RequestHelp
from solvent.gate.requests import Request
from solvent.owner import outbox
from solvent.store.venture import Venture

SIZE = api.SIZE - 200
"""Leaves room for the line on how to answer."""


def send_part(venture: Venture, user: int, text: str, request: Request | None) -> None:
    if request is None:
        api.send(venture, user, text)
        return
    bound = f"{request.id} {request.fingerprint[:24]}"
    # Money is approved only by typing the amount, and a question needs words.
    typed = request.amount is not None or request.action == RequestHelp.name
    buttons = [
        *([] if typed else [(f"Approve {request.id}", f"approve {bound}")]),
        (f"Reject {request.id}", f"reject {bound}"),
    ]
    answer = " YOUR ANSWER" if request.action == RequestHelp.name else ""
    how = f"Type /{requests.how_to_approve(request)}{answer} or /reject {request.id} WHY"
    api.send(venture, user, f"{text}\n\n{how}", buttons)


def send(venture: Venture, user: int, text: str, request: Request | None = None) -> None:
    for message in outbox.messages(venture.secrets.scrub(text), SIZE, request):
        send_part(venture, user, *message)
