"""The chores that keep the replay and the search of the log quick, and the reader's question on shared text."""

from datetime import timedelta

from solvent.gate.features import Chore, Feature
from solvent.owner import agent_accounts, history, word_filters
from solvent.store.events import BodiesPruned, PersonErased

FEATURE = Feature(
    agent_accounts.QUESTION,
    Chore("tallies", timedelta(hours=12), history.catch_up),
    Chore("sieves", timedelta(hours=12), word_filters.catch_up, (PersonErased, BodiesPruned)),
)
