"""What the sections of `solvent.toml` are built from."""

import re
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from solvent.core import money


class Section(BaseModel):
    """A table of the settings. Each field's docstring is its row in the reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Table(Section):
    """A feature's own table, declared in its `settings.py`. Read it with `Settings.table`, `find` or `named`."""

    KEY: ClassVar[str]
    OPTIONAL: ClassVar[bool] = True
    """False if leaving the table out means its defaults, and not that the feature is off."""
    NAMED_BY: ClassVar[Any] = None
    """For one that can be written several times, as [KEY.NAME]: the type of the names."""

    def check_beside(self, public_url: str | None) -> None:
        """Raises ValueError if it cannot go with the control room's public address."""


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def is_secret_name(name: str) -> bool:
    return name.isidentifier() and name.isascii() and name.isupper()


def _secret_name(name: str) -> str:
    if not is_secret_name(name):
        raise ValueError("must be the NAME of a secret, such as MODEL_KEY. Put the value itself in .env")
    return name


def _web_address(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("must start with http:// or https://")
    if not urlsplit(url).hostname:
        raise ValueError("must name a host")
    return url.rstrip("/")


def _domain(written: str) -> str:
    name = re.sub(r"^https?://", "", written.strip().lower()).rstrip("/.").encode("idna").decode()
    if len(name) > 253 or not re.fullmatch(r"([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z][a-z0-9-]+", name):
        raise ValueError("must be a domain name, such as shop.example.com")
    return name


def _name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
        raise ValueError("is not a usable name. Start with a letter, and use up to 40 letters, digits, - and _")
    return name


Policy = Literal["allow", "announce", "ask", "never"]
Amount = Annotated[Decimal, Field(ge=0, lt=money.LARGEST, allow_inf_nan=False)]
"""Whole currency units, as people write them. `money.micros` converts."""
Count = Annotated[int, BeforeValidator(_not_a_flag), Field(gt=0)]
"""A limit. 0 is refused, so that nobody takes it for unlimited."""
SECRET_NAME = AfterValidator(_secret_name)
SecretName = Annotated[str, SECRET_NAME]
Url = Annotated[str, AfterValidator(_web_address)]
Domain = Annotated[str, AfterValidator(_domain)]
Name = Annotated[str, AfterValidator(_name)]
"""Of an agent or a model; safe as a folder name."""
