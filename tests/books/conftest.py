from tests.connectors.stripe.conftest import either_shop, make_shop, shop

__all__ = ["either_shop", "make_shop", "shop"]
