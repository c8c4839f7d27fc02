"""What the storefront does on every site, beside serving it."""

from collections.abc import Awaitable, Callable

from starlette.responses import Response

from solvent.sites import buyer_page
from solvent.storefront.server import buying, counting, form_posts
from solvent.storefront.server.visit import Visit

RESERVED: dict[str, Callable[[Visit], Awaitable[Response]]] = {
    buyer_page.PATH: buying.respond,
    "_form": form_posts.Forms().respond,
}
"""By the first part of the path, such as "_form". No site or app sees these requests."""

WATCHERS: list[Callable[[Visit, int, str], None]] = [counting.Tally().watch]
"""Each is told the status and content type of what a site or an app answered, except in a preview. It cannot wait."""

APP_HEADERS: list[Callable[[Visit], Awaitable[dict[str, str]]]] = [buying.app_headers]
"""Each gives headers for an app's request. Name them `solvent-...`: a visitor's own of that kind are dropped."""
