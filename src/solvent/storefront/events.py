"""What the storefront writes to the log."""

from solvent.core.events import Payload


class FormReceived(Payload, kind="form.received", says="A form was sent from the site {site}", topic="mail"):
    """Its body has the fields."""

    site: str
