"""Hands a stored file to the browser so that nothing in it can run, whoever wrote it."""

import re
from pathlib import PurePosixPath
from urllib.parse import quote

from starlette.responses import Response

from solvent.owner.room_parts import File

_PICTURES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp"}
_SHOWN = {
    **{ending: f"image/{kind}" for ending, kind in _PICTURES.items()},
    **dict.fromkeys(("txt", "md", "csv", "tsv", "json", "jsonl", "log"), "text/plain; charset=utf-8"),
}
_SAVED = {"pdf": "application/pdf"}
"""Named by its kind, so that a phone offers its reader."""
_ISOLATED = {
    "content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "referrer-policy": "no-referrer",
}


def response(file: File, *, save: bool = False) -> Response:
    # Also drops the marks that reverse text, which can disguise a name's ending.
    name = "".join(filter(str.isprintable, re.split(r"[/\\]", file.name)[-1])).lstrip(". ")[-150:] or "file"
    ending = PurePosixPath(name).suffix[1:].lower()
    shown = None if save else _SHOWN.get(ending)
    disposition = f"{'inline' if shown else 'attachment'}; filename*=utf-8''{quote(name, safe='')}"
    kind = shown or _SAVED.get(ending, "application/octet-stream")
    return Response(file.content, headers={**_ISOLATED, "content-disposition": disposition, "content-type": kind})
