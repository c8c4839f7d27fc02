"""Visitors in the funnel."""

from solvent.evidence.hooks import Visitors
from solvent.storefront import visitors

FEATURE = (Visitors(visitors.before),)
