"""`[guest_book]`."""

from solvent.core.settings.base import Table


class GuestBookSettings(Table):
    KEY = "guest_book"

    heading: str = "Guests"
    """Of its page."""
