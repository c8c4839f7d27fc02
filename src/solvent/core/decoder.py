"""Turns stored values into the types that their annotations name. Lighter than pydantic, which `stop` never loads."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

from solvent.core import money

T = TypeVar("T")
Decode = Callable[[Any], Any]
Money = Annotated[int, "money"]
"""Micros in the code, and a decimal string in an event."""

_PLAIN: dict[Any, Decode] = {
    bool: bool,
    Money: lambda stored: money.micros(Decimal(stored)),
    date: date.fromisoformat,
    datetime: lambda stored: datetime.fromisoformat(stored) if isinstance(stored, str) else stored,
}


def decode(kind: type[T], stored: Any) -> T:
    annotation: Any = kind
    convert = decoder(annotation)
    value: T = convert(stored) if convert and stored is not None else stored
    return value


@cache
def decoder(annotation: Any) -> Decode | None:
    """For a value that is not None. None where the stored value is already right."""
    origin, inner = get_origin(annotation), [arg for arg in get_args(annotation) if arg not in (NoneType, ...)]
    if annotation in _PLAIN:
        return _PLAIN[annotation]
    if origin in (Union, UnionType):
        return decoder(inner[0]) if len(inner) == 1 else None
    if isinstance(annotation, type) and is_dataclass(annotation):
        return _record(annotation)
    if origin is tuple or (inner and origin not in (None, Annotated) and decoder(inner[-1])):
        if issubclass(origin, Mapping):
            return lambda stored: {key: decode(inner[-1], item) for key, item in stored.items()}
        return lambda stored: (tuple if origin is tuple else list)(decode(inner[-1], item) for item in stored)
    return None


@cache
def field_decoders(kind: type) -> dict[str, Decode]:
    hints = get_type_hints(kind, include_extras=True)
    return {name: convert for name, hint in hints.items() if not name.isupper() and (convert := decoder(hint))}


def decode_fields(kind: type, stored: dict[str, Any]) -> dict[str, Any]:
    """Changes `stored`, and gives it back."""
    for name, convert in field_decoders(kind).items():
        if stored.get(name) is not None:
            stored[name] = convert(stored[name])
    return stored


def _record(kind: Any) -> Decode:
    """Keys that the dataclass lacks are left out, so it may take only some columns of a row."""
    names = [field.name for field in fields(kind)]
    return lambda stored: kind(**decode_fields(kind, {name: stored[name] for name in names if name in stored}))
