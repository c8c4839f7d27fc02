"""Puts new form messages to the reader, within a daily share."""

from solvent.screening import reader
from solvent.screening.reader import Question
from solvent.store.venture import Venture
from solvent.storefront import forms

MOST_READ_A_DAY = 30
QUESTION = Question(
    "form message",
    "Go by the sender's meaning. Take the first fit.",
    {
        "key": "gives a login code, password or sign-in/reset link",
        "stop": "wants no more mail ever",
        "automatic": "bulk advertising or nonsense",
        "person": "a human wrote",
    },
    examples=(
        ("email: eva@firma.example\nNachricht: Was kostet ein Bericht?", "person"),
        ("email: sam@firm.example\nmessage: Never write to me again.", "stop"),
    ),
    secret=["key"],
)


def read_new(venture: Venture) -> None:
    is_up = True
    for message in forms.in_state(venture, "new"):
        answer = None
        if is_up and forms.sorted_today(venture) < MOST_READ_A_DAY and reader.share_left(venture) > 0.5:
            reading = reader.ask(venture, QUESTION, forms.text_of(venture, message)[:6000], about=message.sender)
            answer, is_up = reading.answer, reading.id is not None
        forms.settle(venture, message.id, "given" if answer == "person" else "held", was="new")
