from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from solvent.cli.story import play
from solvent.rehearsal import demo as demos
from tests.lab import Lab
from tests.room.room import Room
from tests.room.shop import furnish


@pytest.fixture
def room(lab):
    return Room(lab.launch())


@pytest.fixture
def shop(lab):
    return Room(furnish(lab))


@pytest.fixture(scope="session")
def shared_shop(tmp_path_factory):
    """For tests that only look."""
    lab = Lab(tmp_path_factory.mktemp("shop") / "shop")
    with lab.stack:
        yield Room(furnish(lab))


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The first days of `solvent demo`, with its stand-ins still up."""
    with demos.stage(tmp_path_factory.mktemp("demo"), 1) as stage, ExitStack() as stack:
        play(stage, 4, quiet=True)
        yield Room(SimpleNamespace(stack=stack, venture=stage.venture, open=stage.open))
