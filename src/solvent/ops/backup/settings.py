"""`[backup]`."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from solvent.core.settings.base import Count, Table


def _public_key(key: str) -> str:
    if "SECRET-KEY" in key.upper():
        raise ValueError("is a private key. Keep that off this machine, and put the public one (age1...) here")
    if not re.fullmatch(r"age1[02-9ac-hj-np-z]{58}", key.strip()):
        raise ValueError("must be an age public key (age1...). `solvent backup --new-key FILE` makes one")
    return key.strip()


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _names_the_file(command: list[str]) -> list[str]:
    if not any("{file}" in word for word in command[1:]):
        raise ValueError('must be a list of words with {file} among them, such as ["scp", "{file}", "host:backups/"]')
    return command


class BackupSettings(Table):
    KEY = "backup"

    keys: Annotated[list[Annotated[str, AfterValidator(_public_key)]], BeforeValidator(_listed), Field(min_length=1)]
    """Your age public keys. Any one of their private keys opens a backup."""
    every_hours: Annotated[Count, Field(le=24 * 366)] = 24
    """How often a backup is made."""
    keep: Count = 7
    """How many stay on this machine. Fewer do if the disk is short of room."""
    folder: Annotated[str, Field(min_length=1)] = "backups"
    """Where they go, from the venture's folder."""
    rclone: Annotated[str, Field(pattern=r"^[^-\s]")] | None = None
    """An rclone destination, such as "b2:my-bucket/molt", that each one is copied to."""
    command: Annotated[list[str], BeforeValidator(_listed), AfterValidator(_names_the_file)] | None = None
    """A program and its arguments, run to copy each one. {file} stands for the backup's path."""
