"""What every form passes: it must be the owner's, and it is done once however often it is sent."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Header, HTTPException
from starlette.responses import Response

from solvent.core.events import OWNER
from solvent.owner import answers
from solvent.room import access
from solvent.room.responses import Visit, message

router = APIRouter()
Field = Annotated[str, Form()]
Command = Callable[..., str | answers.Begun]
_NOT_CONTENT = ("key", "once", "seen")
"""These can differ between a command and its repeat, since the page has been drawn again."""


@dataclass(frozen=True)
class Sent(access.Visit):
    once: str
    """The idempotency key. Empty if the client gave none."""
    content: object


async def _sent(
    visit: Visit, key: Field = "", once: Field = "", idempotency_key: Annotated[str, Header()] = ""
) -> Sent:
    access.require_owner(visit, key)
    request = visit.request
    fields = sorted((name, str(it)) for name, it in (await request.form()).multi_items() if name not in _NOT_CONTENT)
    subject = {name: value for name, value in request.path_params.items() if name != "venture"}
    return Sent(**vars(visit), once=idempotency_key or once, content=[subject, fields])


def _typed(text: Field = "") -> str:
    """Browsers send each line's end as two characters."""
    return text.replace("\r\n", "\n")


Owner = Annotated[Sent, Depends(_sent)]
Text = Annotated[str, Depends(_typed)]


def command(path: str) -> Callable[[Command], Command]:
    """Serves a function that takes `visit: Owner` and gives a sentence. It runs inside one transaction."""

    def serve(run: Command) -> Command:
        @wraps(run)
        def endpoint(visit: Sent, **fields: Any) -> Response:
            work = partial(run, visit=visit, **fields)
            try:
                answer = answers.once(visit.venture, OWNER, visit.once, [path, visit.content], work)
            except answers.KeyReused as error:
                said = f'This form was already sent with other content, and the answer was: "{error.first}"'
                raise HTTPException(422, f"{said} Nothing more was done.") from None
            unasked = answer.repeated and not visit.once
            note = " The same was sent a moment ago, so it was not done again." if unasked else ""
            return message(visit.request, answer.text + note, repeated=answer.repeated)

        router.add_api_route(path, endpoint, methods=["POST"], response_model=None)
        return run

    return serve
