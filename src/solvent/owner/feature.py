"""The chores that announce needs and keep the replay and search quick, and the reader's question on shared text."""

from datetime import timedelta

from solvent.books.events import OrderEvent
from solvent.gate import needs
from solvent.gate.features import Chore, Feature
from solvent.owner import agent_accounts, history, word_filters
from solvent.store.events import BodiesPruned, PersonErased

FEATURE = Feature(
    agent_accounts.QUESTION,
    Chore("needs", timedelta(hours=1), needs.announce, (OrderEvent,), with_wake=True),
    Chore("tallies", timedelta(hours=12), history.catch_up),
    Chore("sieves", timedelta(hours=12), word_filters.catch_up, (PersonErased, BodiesPruned)),
)
