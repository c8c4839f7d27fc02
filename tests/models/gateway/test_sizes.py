"""What a prompt is held for, where its bytes or an earlier bill say too little."""

from solvent.models.gateway.messages import MESSAGES
from solvent.models.gateway.prompts import Prompt, Sizes
from solvent.models.usage import Usage


def prompt(words, **headers):
    return Prompt(MESSAGES, {"model": "any", "messages": [{"role": "user", "content": words}]}, headers)


def test_a_ligature_counts_as_what_it_spells_and_a_bill_only_under_the_same_betas():
    sizes = Sizes()
    assert sizes.size(prompt("\ufdfa" * 1000)).at_most > 33_000
    sizes.reported(prompt(words := "word " * 1000), Usage(1000, 0, 0, 1))
    assert sizes.size(prompt(words)).at_most == 1000
    assert sizes.size(prompt(words, **{"anthropic-beta": "interleaved-thinking-2025-05-14"})).at_most > 5000
