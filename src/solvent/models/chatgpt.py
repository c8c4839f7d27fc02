"""Signing in with ChatGPT, and keeping that sign-in alive."""

import asyncio
import fcntl
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
from pydantic import BaseModel, Field

from solvent.core.errors import SolventError
from solvent.core.files import save
from solvent.models.faults import Fault

_TOKEN_URL = "https://auth.openai.com/api/accounts/oauth/token"
_RESOURCE = "https://api.openai.com/v1"
_NAMESPACE = "solvent"
_LIFETIME_S = 3600
_MARGIN_S = 300
_SIGN_IN_AGAIN = "Sign in with ChatGPT again."


class Credentials(BaseModel, hide_input_in_errors=True):
    client_id: str
    host_id: str
    access_token: str = Field(repr=False)
    refresh_token: str = Field(repr=False)
    expires_at: float
    """In seconds since 1970, by the real clock."""
    token_url: str = _TOKEN_URL


def _paste(url: str) -> str:
    print(f"Open this address in any browser, and approve:\n\n{url}\n")
    return input("The browser then fails to load a page at 127.0.0.1. Paste that page's address here: ")


def sign_in(credentials_file: Path, visit: Callable[[str], str] = _paste) -> None:
    """`visit` is given the page to open and returns where it led, so the server needs no browser or open port."""
    from pydantic_ai.exceptions import ModelAPIError, UserError
    from pydantic_ai.providers.openai_chatgpt import OpenAIChatGPTOAuthFlow

    before = _load(credentials_file)
    host_id = before.host_id if before else uuid.uuid4().urn
    flow = OpenAIChatGPTOAuthFlow(app_name="Solvent", host_id=host_id, client_id=before.client_id if before else None)
    answer = dict(parse_qsl(urlsplit(visit(flow.authorization_url()).strip()).query))
    if answer.get("state") != flow.state or "code" not in answer:
        cause = answer.get("error", "that address is not the end of this sign-in")
        raise SolventError(f"The sign-in did not finish: {cause}.", _SIGN_IN_AGAIN)
    try:
        granted = asyncio.run(flow.exchange_code(answer["code"], client_id=answer.get("client_id")))
    except (ModelAPIError, UserError, httpx2.HTTPError) as error:
        raise SolventError(f"The sign-in did not finish: {error}", _SIGN_IN_AGAIN) from error
    if not granted.plan_usage_granted:
        raise SolventError("The sign-in does not allow use of your plan.", "Sign in again, and approve plan usage.")
    credentials = Credentials(
        client_id=granted.client_id,
        host_id=host_id,
        access_token=granted.access_token,
        refresh_token=granted.refresh_token,
        expires_at=time.time() + _LIFETIME_S,
    )
    with _locked(credentials_file):
        save(credentials_file, credentials.model_dump_json().encode())


def access_token(credentials_file: Path | None) -> str | Fault:
    """A refresh token works once, so only one thread or process at a time may look at it."""
    signed_out = Fault("no_access", "Nobody has signed in with ChatGPT for this venture.")
    if credentials_file is None:
        return signed_out
    with _locked(credentials_file):
        credentials = _load(credentials_file)
        if credentials is None:
            return signed_out
        if time.time() < credentials.expires_at - _MARGIN_S:
            return credentials.access_token
        renewed = _renewed(credentials)
        if isinstance(renewed, Fault):
            return renewed
        save(credentials_file, renewed.model_dump_json().encode())
        return renewed.access_token


def namespaced(request: dict[str, Any]) -> dict[str, Any]:
    """A plan accepts function tools only inside a namespace."""
    if not request.get("tools"):
        return request
    tools = {"type": "namespace", "name": _NAMESPACE, "description": "Your tools.", "tools": request["tools"]}
    items = [{**i, "namespace": _NAMESPACE} if i.get("type") == "function_call" else i for i in request["input"]]
    return {**request, "input": items, "tools": [tools]}


def _renewed(old: Credentials) -> Credentials | Fault:
    form = {"grant_type": "refresh_token", "refresh_token": old.refresh_token, "client_id": old.client_id}
    try:
        response = httpx2.post(old.token_url, data={**form, "resource": _RESOURCE}, timeout=30)
        if response.status_code in (400, 401, 403):
            return Fault("no_access", f"The ChatGPT sign-in has lapsed. {_SIGN_IN_AGAIN}")
        tokens = response.raise_for_status().json()
        fresh = {"access_token": tokens["access_token"], "refresh_token": tokens["refresh_token"]}
        expires_at = time.time() + tokens.get("expires_in", _LIFETIME_S)
        return Credentials.model_validate({**old.model_dump(), **fresh, "expires_at": expires_at})
    except (httpx2.HTTPError, ValueError, LookupError, TypeError) as error:
        return Fault("transient", f"The ChatGPT sign-in could not be renewed: {error!r}")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


@contextmanager
def _locked(file: Path) -> Iterator[None]:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(file.with_suffix(".lock"), "w", opener=_private) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _load(file: Path) -> Credentials | None:
    try:
        return Credentials.model_validate_json(file.read_bytes())
    except (FileNotFoundError, ValueError):  # signing in again is the cure for both
        return None
