import os
from itertools import count
from zlib import crc32

import pytest
from hypothesis import settings

from tests.lab import Lab
from tests.postgres import Postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
ON_POSTGRES_TOO = {"store": 1, "gate": 1, "purchases": 1, "books": 3, "stripe": 3}
"""By folder: one test in so many. `--postgres` runs them all there."""


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Put every venture in PostgreSQL, not only some.")


def pytest_generate_tests(metafunc):
    if "database" in metafunc.fixturenames:
        one_in = ON_POSTGRES_TOO.get(metafunc.definition.path.parent.name)
        both = one_in and crc32(metafunc.definition.name.encode()) % one_in == 0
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
