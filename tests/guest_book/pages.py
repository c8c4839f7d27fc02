"""The guest book in the control room."""

from solvent.gate.features import Feature
from solvent.owner.room_parts import Page
from tests.guest_book import guests
from tests.guest_book.settings import GuestBookSettings


def guest_page(venture):
    return {"heading": venture.settings.table(GuestBookSettings).heading, "guests": guests.every(venture)}


FEATURE = Feature(Page("/guests", "guests.html", guest_page, label="Guests", after="Books"))
