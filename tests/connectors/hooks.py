"""Asks one feature's hooks, without those of the others."""

from solvent.gate.features import Checks, Chore, Missing, Reconcile


def hook(feature, kind):
    (found,) = (part for part in feature if isinstance(part, kind))
    return found.run


def chore(feature):
    """Its first."""
    return next(part for part in feature if isinstance(part, Chore))


def checks(feature, venture, live):
    return list(hook(feature, Checks)(venture, live))


def missing(feature, venture):
    return list(hook(feature, Missing)(venture))


def reconcile(feature, venture):
    return list(hook(feature, Reconcile)(venture))
