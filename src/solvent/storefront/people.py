"""The people who sent a form."""

from collections.abc import Iterator

from solvent.store.venture import Venture
from solvent.storefront import forms
from solvent.venture.people import Contact, Message, Source


def _latest(venture: Venture) -> Iterator[Contact]:
    return (Contact(it.sender, True, it.at, f"Form on {it.site}") for it in forms.with_sender(venture))


def _messages(venture: Venture, address: str, most: int) -> Iterator[Message]:
    for it in [it for it in forms.with_sender(venture) if it.sender == address][-most:]:
        text, note = forms.text_of(venture, it), "Anyone can type this address"
        yield Message(address, True, it.at, f"Form on {it.site}", text, note=note, seq=it.seq)


FEATURE = (Source(_latest, _messages),)
