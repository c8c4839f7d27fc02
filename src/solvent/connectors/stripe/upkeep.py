"""What purchases and subscriptions do on erase, and when the clock is corrected."""

from collections.abc import Callable

from solvent.connectors.stripe import purchases, subscriptions
from solvent.store.upkeep import OnClockSetBack, OnErase, Subject, Writing
from solvent.store.venture import Venture


class Erase(OnErase):
    def addresses(self, venture: Venture) -> dict[object, str]:
        return {it.id: it.email for it in purchases.every(venture)}

    def writings(self, venture: Venture, is_wanted: Callable[[str], bool]) -> list[Writing]:
        theirs = (it for it in purchases.every(venture) if it.answers and is_wanted(it.email))
        return [Writing(it.seq, it.email, "", "", it.answers) for it in theirs]

    def erase(self, venture: Venture, person: Subject) -> None:
        for address in person.spellings:
            purchases.erase(venture, address)

    def notes(self, venture: Venture, person: Subject) -> list[str]:
        theirs = {it.id for address in person.spellings for it in purchases.of_person(venture, address)}
        return [
            f"Their subscription still renews. To end it: `solvent subscriptions --cancel {it.id}`."
            for it in subscriptions.running(venture)
            if it.id in theirs and it.renews
        ]


FEATURE = (
    Erase(impersonal=["checkout_orders", "subscriptions"]),
    OnClockSetBack(past={"subscriptions": ["read_at"], "buyer_letters": ["queued_at"]}),
)
