from dataclasses import replace

import pytest

from solvent.models.turns import Said
from solvent.rehearsal.services.model import call
from tests.models.conversation import APIS

LS = call("shell", command="ls")


def test_a_call_parted_from_its_result_is_refused(model, converse):
    chat = converse(model(LS))
    chat.step()
    chat.history[-1] = Said("Never mind.")
    assert "followed at once" in chat.ask().reason


@pytest.mark.parametrize("api", APIS)
def test_dropped_reasoning_is_refused(api, model, converse):
    chat = converse(model(LS, reasoning=True), api)
    chat.step()
    chat.history[1] = replace(chat.history[1], wire="")
    assert "reasoning" in chat.ask().reason


@pytest.mark.parametrize("api", APIS)
def test_a_repeated_prefix_is_reported_as_cached(api, model, converse):
    service = model(LS, cache=True)
    chat = converse(service, api)
    first, second = chat.step().usage, chat.step().usage
    assert (first.cache_read, second.cache_read, service.billed.cache_read) == (0, first.prompt, first.prompt)
