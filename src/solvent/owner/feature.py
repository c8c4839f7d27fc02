"""The chores that keep the replay and the search of the log quick."""

from datetime import timedelta

from solvent.gate.features import Chore, Feature
from solvent.owner import history, word_filters
from solvent.store.events import BodiesPruned, PersonErased

FEATURE = Feature(
    Chore("tallies", timedelta(hours=12), history.catch_up),
    Chore("sieves", timedelta(hours=12), word_filters.catch_up, (PersonErased, BodiesPruned)),
)
