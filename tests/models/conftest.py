from contextlib import ExitStack

import pytest

from solvent.rehearsal.services.model import ModelService, Say
from tests.models.conversation import Conversation


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def model(stack):
    """A scripted model that gives these replies in turn, and then repeats the last."""

    def start(*says, **options):
        def script(seen):
            say = says[min(seen.number, len(says)) - 1]
            return say if isinstance(say, Say) else say(seen)

        return stack.enter_context(ModelService(script, **options))

    return start


@pytest.fixture
def converse(stack):
    def start(service, *args, **settings):
        conversation = Conversation(service.url, *args, **settings)
        stack.callback(conversation.client.close)
        return conversation

    return start
