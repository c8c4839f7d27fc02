import pytest

from tests.connectors.telegram.phone import TOKEN, Phone


@pytest.fixture
def unconnected(make_lab):
    return Phone(make_lab(secrets={"TELEGRAM_TOKEN": TOKEN}).launch())


@pytest.fixture
def phone(unconnected):
    return unconnected.connect()
