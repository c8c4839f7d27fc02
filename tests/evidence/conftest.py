from tests.connectors.cloudflare.conftest import no_waiting_for_the_edge
from tests.connectors.mail.conftest import free_office, make_office
from tests.connectors.stripe.conftest import make_shop, shop
from tests.connectors.web.conftest import web

__all__ = ["free_office", "make_office", "make_shop", "no_waiting_for_the_edge", "shop", "web"]
