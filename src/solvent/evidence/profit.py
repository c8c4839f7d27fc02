"""TRANSITION: delete this file and its line in feature.py."""

FEATURE = ()
