import pytest

from tests.storefront.shop import Shop


@pytest.fixture
def shop(lab):
    return Shop(lab).start()
