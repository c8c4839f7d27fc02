"""Addresses that someone typed into a form. They prove nothing, but someone may be waiting for an answer there."""

from collections.abc import Callable

from solvent.core.features import Hook
from solvent.store.venture import Venture


class TypedIn(Hook[Callable[[Venture, str], int | None]]):
    """Given an address, the latest form that gave it and reached the agent as a person's."""


def form_of(venture: Venture, address: str) -> int | None:
    return next(filter(None, (hook.run(venture, address) for hook in venture.parts(TypedIn))), None)
