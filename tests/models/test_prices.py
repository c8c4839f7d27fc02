from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from solvent.core.errors import SolventError
from solvent.core.settings.models import ModelSettings
from solvent.models.prices import tariff
from solvent.models.usage import Usage

MILLION = 1_000_000
DEEPSEEK = {"name": "deepseek-flash", "base_url": "https://api.deepseek.com"}
TIERED = {"api": "openai-responses", "name": "gpt-6.2-sol"}


def priced(**fields):
    return tariff("main", ModelSettings(**fields))


def test_each_class_of_token_is_charged_at_its_own_price():
    prices = priced(name="m", price={"input": 3, "cache_read": 0.30, "cache_write": 3.75, "output": 15})
    assert prices.cost(Usage(1000, 10_000, 2000, 100, reasoning=60)) == Decimal("0.015")


def test_cache_prices_left_out_err_on_the_dear_side():
    prices = priced(name="m", price={"input": 4, "output": 0})
    assert (prices.cost(Usage(0, MILLION, 0, 0)), prices.cost(Usage(0, 0, MILLION, 0))) == (4, 5)


def test_zero_counts_where_the_owner_wrote_it():
    assert priced(name="m", price={"input": 0, "output": 0}).cost(Usage(9, 9, 9, 9)) == 0


@pytest.mark.parametrize("name", ["claude-haiku-4-5", "claude-haiku-4-5-20251001"])
def test_a_published_price_is_looked_up(name):
    assert priced(api="anthropic", name=name).cost(Usage(MILLION, 0, 0, MILLION)) == 6


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "never-heard-of-it"},
        {"name": "deepseek-v4-flash-ultra", "base_url": "https://api.deepseek.com"},
        {"name": "gpt-4o", "base_url": "http://127.0.0.1:8080/v1"},
        {"name": "gpt-4o", "base_url": "https://reseller.example/v1"},
        {"name": "gpt-4o", "base_url": "https://api.openai.com.reseller.example/v1"},
        {"name": "openai/gpt-oss-20b:free", "base_url": "https://openrouter.ai/api/v1"},
        {"name": "sonar", "base_url": "https://api.perplexity.ai"},
        {"name": "gpt-6.2-sol", "api": "chatgpt", "daily_tokens": 9, "daily_calls": 9},
    ],
)
def test_an_unknown_price_is_refused_with_the_line_to_add(fields):
    with pytest.raises(SolventError, match=r"solvent\.toml: models\.main\.price .* add price = \{ input"):
        priced(**fields)


def test_a_long_prompt_pays_the_higher_tier():
    prices = priced(**TIERED)
    assert prices.cost(Usage(500_000, 0, 0, 0)) > 5 * prices.cost(Usage(100_000, 0, 0, 0))
    assert prices.dearest_output(500_000) > prices.dearest_output(100_000)


def test_peak_hours_cost_more_and_a_hold_covers_them():
    prices, usage = priced(**DEEPSEEK), Usage(0, 0, 0, 1)
    peak, quiet = (prices.cost(usage, datetime(2027, 1, 5, hour, tzinfo=UTC)) for hour in (2, 15))
    assert quiet < peak <= prices.dearest_output(1)


tokens = st.integers(0, 400_000)
price = st.decimals(0, 100, places=3)
owners = st.fixed_dictionaries({"input": price, "output": price}, optional={"cache_read": price, "cache_write": price})
models = st.sampled_from([TIERED, DEEPSEEK]) | owners.map(lambda price: {"name": "m", "price": price})


@settings(derandomize=True, deadline=None)
@given(models, st.builds(Usage, tokens, tokens, tokens, tokens), tokens)
def test_the_dearest_prices_bound_every_call(fields, usage, slack):
    prices, most = priced(**fields), usage.prompt + slack
    assert prices.cost(usage) <= most * prices.dearest_input(most) + usage.output * prices.dearest_output(most)


@pytest.mark.parametrize(
    "fields",
    [
        {"price": {"input": -1, "output": 1}},
        {"price": {"input": 1}},
        {"daily_calls": 0},
        {"timeout_s": 0},
        {"key": "sk-a-real-key"},
        {"base_url": "localhost:11434"},
        {"base_url": "http://localhost:port/v1"},
        {"base_url": "http://localhost:11434/v1/chat/completions"},
        {"base_url": "https://me:password@example.com/v1"},
        {"api": "chatgpt"},
        {"api": "openclaw", "daily_tokens": 1000},
    ],
)
def test_unsafe_settings_are_refused(fields):
    with pytest.raises(ValidationError):
        ModelSettings(name="m", **fields)
