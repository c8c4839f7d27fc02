"""Puts forms into the search of memory. Those that are kept from agents stay out."""

from collections.abc import Iterator
from functools import partial

from solvent.memory.search import MAIL, Record, Text
from solvent.store.venture import Venture
from solvent.storefront.forms import records
from solvent.venture.agent_memory import Searchable

_MOST_READ = 20_000


def _records(venture: Venture) -> Iterator[Record]:
    for form in records.in_state(venture, "person"):
        yield Record(f"{MAIL}form:{form.id}", partial(_text, venture, form))


def _text(venture: Venture, form: records.FormMessage) -> Text:
    title = f"Form {form.id} from {form.sender or 'nobody'}, {venture.day_of(form.at)}"
    return Text(title, records.text_of(venture, form)[:_MOST_READ])


FEATURE = (Searchable(_records),)
