"""An app that waits for approval runs at NAME--preview.domain, for whoever has the link on its card."""

from hashlib import sha256

from solvent.core.decoder import decode
from solvent.gate import requests
from solvent.gate.requests import Request
from solvent.sites import register
from solvent.sites.hosts import SiteArgs
from solvent.store.venture import Venture
from solvent.storefront.apps.frozen_app import FrozenApp
from solvent.storefront.messages import PREVIEW, PREVIEW_KEY, ListPreviews, Served
from solvent.storefront.settings import StorefrontSettings


def waiting(venture: Venture) -> dict[str, Request]:
    """By the site's name."""
    deployments = (request for request in requests.pending(venture) if request.action == register.DEPLOY)
    return {
        SiteArgs.model_construct(**request.args).name: request
        for request in deployments
        if decode(FrozenApp, request.frozen).run
    }


def _key(call_key: str) -> str:
    return sha256(f"preview {call_key}".encode()).hexdigest()[:32]


def link(venture: Venture, name: str, call_key: str) -> str:
    return f"{venture.settings.table(StorefrontSettings).url(name + PREVIEW)}?{PREVIEW_KEY}={_key(call_key)}"


def list_previews(venture: Venture, _: ListPreviews) -> list[Served]:
    return [Served(name, it.id, {}, is_app=True, preview_key=_key(it.key)) for name, it in waiting(venture).items()]
