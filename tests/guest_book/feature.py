"""What the guest book gives agents."""

from solvent.core.text import count
from solvent.core.validation import Args, Text
from solvent.gate.action import LocalAction, Receipt
from solvent.gate.features import Feature, Section
from tests.guest_book import guests


class SignArgs(Args):
    name: Text


class Sign(LocalAction[SignArgs]):
    name, summary, args = "guest.sign", "Add a name to the guest book.", SignArgs

    def run(self, call):
        guests.add(call.venture, call.args.name)
        return Receipt("Signed.")


def so_far(venture, agent):
    return f"{count(len(guests.every(venture)), 'guest')} so far"


FEATURE = Feature(Sign(), Section("Guest book", so_far, 100))
