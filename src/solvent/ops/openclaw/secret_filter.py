"""Finds the secrets that an installation stores, so that they can be kept out of what is imported."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from solvent.core.errors import SolventError
from solvent.core.secrets import Secrets
from solvent.ops.openclaw.installation import LARGEST_FILE, Installation, read_json, read_tables
from solvent.sandbox import safe_files
from solvent.screening.keys import SHORTEST, Redactor

_SECRET_FILES = (".env*", "*.env", "*.pem", "*.key", "*.p12", "id_rsa*", "id_ed25519*", "id_ecdsa*", ".netrc", ".npmrc")
_SECRET_STORES = ("*credential*.json", "*secret*.json", "token.json", "tokens.json", "auth.json", "auth-*", "cookies.*")
_SECRET_NAME = re.compile(r"(key|token|secret|pass(word|wd|phrase)?|authorization|cookie|^access|^refresh)$", re.I)


def redactor_for(source: Installation, extra_folders: list[Path]) -> Redactor:
    known = Secrets(source.workspace / ".env", {})
    for value in _stored_secrets(source, extra_folders):
        # A reference to a variable, or its name, is not its value.
        if len(value) >= SHORTEST and not re.fullmatch(r"\$\{?\w+\}?|[A-Z]+(_[A-Z]+)+", value):
            known.learn(value.removeprefix("Bearer "))
    return Redactor(known)


def holds_secrets(path: str) -> bool:
    """A note such as auth-flow.md is no store, and is cleaned like any other."""
    name = Path(path).name.lower()
    return any(fnmatch(name, it) for it in (*_SECRET_FILES, *(() if name.endswith(".md") else _SECRET_STORES)))


def _stored_secrets(source: Installation, extra_folders: list[Path]) -> Iterator[str]:
    yield from _named(source.config)
    stores = [source.tables]
    places = [(folder, ".") for folder in (source.workspace, *extra_folders)]
    if source.state:
        stores += map(read_tables, source.state.glob("agents/*/agent/openclaw-agent.sqlite"))
        places += [(source.state, name) for name in (".env", "credentials", "agents")]
    for tables in stores:
        yield from (row["value"] for row in tables.get("secret_store_entries", ()) if row.get("kind") == "secret")
        for row in (row for rows in tables.values() for row in rows):
            if "store_json" in row or "auth" in row.get("state_key", ""):
                with suppress(ValueError):
                    yield from _named(json.loads(row.get("store_json") or row["value_json"]))
    for root, start in places:
        for entry in safe_files.walk(root, start, {"node_modules", ".git", "sessions"}):
            if start == "credentials" or holds_secrets(entry.path):
                yield from _in_file(root, entry.path)


def _in_file(root: Path, path: str) -> Iterator[str]:
    # A store that cannot be read is not imported either, and its values may still be caught by their shape.
    with suppress(SolventError):
        if path.endswith(".json"):
            yield from _named(read_json(root, path))
        elif ".env" in Path(path).name and not path.endswith((".example", ".sample")):
            text = safe_files.read(root, path, LARGEST_FILE).decode("utf-8-sig", "replace")
            yield from _named({"env": dotenv_values(stream=io.StringIO(text), interpolate=False)})


def _named(value: Any, name: str = "", in_env: bool = False) -> Iterator[str]:
    """Values under a secret's name. Any variable may be a secret, so there one that looks made up counts too."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _named(item, str(key), in_env or key == "env")
    elif isinstance(value, list):
        for item in value:
            yield from _named(item, name, in_env)
    elif isinstance(value, str) and (_SECRET_NAME.search(name) or (in_env and _made_up(value))):
        yield value


def _made_up(value: str) -> bool:
    return bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[^\s/@]{12,}", value))
