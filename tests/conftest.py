import os
from itertools import count

import pytest
from hypothesis import settings

from tests.lab import Lab
from tests.postgres import Postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
ON_BOTH_DATABASES = ("store", "gate", "books", "stripe", "purchases")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Put every venture in PostgreSQL, not only some.")


def pytest_generate_tests(metafunc):
    if "database" in metafunc.fixturenames:
        both = metafunc.definition.path.parent.name in ON_BOTH_DATABASES
        kinds = ["postgres"] if metafunc.config.option.postgres else ["sqlite", "postgres"] if both else None
        if kinds:
            metafunc.parametrize("database", kinds, indirect=True)


@pytest.fixture(autouse=True)
def no_real_providers(monkeypatch):
    """A key on the developer's machine must not reach a test."""
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def database(request):
    """The URL of PostgreSQL, or None for SQLite."""
    return request.getfixturevalue("postgres").url if getattr(request, "param", None) == "postgres" else None


@pytest.fixture
def make_lab(tmp_path, database):
    labs, numbers = [], count(1)

    def make(settings="", **options):
        labs.append(Lab(tmp_path / f"venture{next(numbers)}", settings, **{"database": database, **options}))
        return labs[-1]

    yield make
    for lab in labs:
        lab.stack.close()


@pytest.fixture
def lab(make_lab):
    return make_lab()
