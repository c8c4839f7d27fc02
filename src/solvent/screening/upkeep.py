"""What `erase` must know of the screening's tables."""

from collections.abc import Iterable

from solvent.core.events import Event
from solvent.screening.events import ReadingMade
from solvent.store.upkeep import OnErase, Subject
from solvent.store.venture import Venture


class _Erase(OnErase):
    def events(self, venture: Venture, person: Subject) -> Iterable[Event]:
        made = venture.log.scan(kinds=[ReadingMade])
        return [event for event in made if person.has_address(venture.log.body(event.body))]


FEATURE = [_Erase(impersonal=["readings", "sent_texts", "sent_text_keys"])]
