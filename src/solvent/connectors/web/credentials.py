"""Credentials that sites have issued, or the owner has lent. They stay on the trusted side, one for each host."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from solvent.core.errors import SolventError
from solvent.core.files import save
from solvent.gate import action_records, requests
from solvent.store.venture import Venture

LONGEST_HOST = 200


@dataclass(frozen=True)
class Credential:
    header: str
    prefix: str
    value: str = field(repr=False)
    grant: int | None = None
    """If it is the owner's own, the grant that it was lent under."""

    @property
    def is_lent(self) -> bool:
        return self.grant is not None

    @property
    def secrets(self) -> list[str]:
        """Its value, and each part of it that a site could repeat alone, as of a cookie."""
        return [self.value, *re.findall(r"[^\s;,=:\"]{16,}", self.value)]

    @property
    def headers(self) -> dict[str, str]:
        return {self.header: f"{self.prefix}{self.value}"}


def _file(venture: Venture, host: str) -> Path:
    return venture.folder.credentials / f"{quote(host, safe='')}.json"


def keep(venture: Venture, host: str, credential: Credential) -> None:
    venture.secrets.learn(credential.value)
    venture.folder.credentials.mkdir(mode=0o700, exist_ok=True)
    save(_file(venture, host), json.dumps(asdict(credential)).encode())


def of(venture: Venture, host: str) -> Credential | None:
    if len(host) > LONGEST_HOST:
        return None
    try:
        credential = Credential(**json.loads(_file(venture, host).read_bytes()))
    except FileNotFoundError:
        return None
    venture.secrets.learn(credential.value)  # another process may have kept it a moment ago
    return credential


def discard(venture: Venture, host: str) -> None:
    _file(venture, host).unlink(missing_ok=True)


def hosts(venture: Venture) -> list[str]:
    return sorted(unquote(path.stem) for path in venture.folder.credentials.glob("*.json"))


def require_token(venture: Venture, value: str) -> None:
    """Whatever is kept is scrubbed from every later record, so a word or an ID in use must never pass for one."""
    shaped = re.fullmatch(r"[\w.~+/=|-]{20,4000}", value, re.ASCII) and len(set(value)) >= 10
    if not shaped or not re.search(r"\d|[a-z][A-Z].*[a-z][A-Z]", value):
        raise SolventError(
            "That is not a token: one has 20 or more random characters, and no spaces.",
            "Save only the token in the file, or name its place in the JSON with `field`.",
        )
    if venture.secrets.found_in(value.encode()):
        raise SolventError("That is already one of the venture's secrets.", "A credential serves one host.")
    in_the_log = (
        "SELECT seq FROM events WHERE data LIKE ? LIMIT 1",
        "SELECT hash FROM bodies WHERE hash LIKE ? LIMIT 1",
    )
    frozen = action_records.frozen_mentions(venture, value) or requests.frozen_mentions(venture, value)
    if frozen or any(venture.store.value(sql, f"%{value}%") for sql in in_the_log):
        raise SolventError("That is an ID in the venture's records, not a credential.")
