"""The questions of `init`. They go to standard error, so that `--json` stays clean."""

import os
from collections.abc import Callable
from contextlib import closing
from decimal import Decimal
from functools import partial
from typing import TypeVar

import typer
from pydantic import BaseModel, ValidationError
from tzlocal import get_localzone_name

from solvent.core import money
from solvent.core.clock import Clock
from solvent.core.errors import SolventError
from solvent.core.layout import Folder
from solvent.core.settings.memory import MemorySettings
from solvent.core.settings.models import ModelSettings, Price
from solvent.core.settings.venture import MoneySettings, VentureSettings
from solvent.core.validation import problems
from solvent.models import prices, probe
from solvent.ops.new_venture import Answers
from solvent.owner.terminal import say

M = TypeVar("M", bound=BaseModel)
PROOF_OUTPUT_TOKENS = 2000


def local_zone() -> str:
    try:
        return VentureSettings(timezone=get_localzone_name()).timezone
    except (LookupError, ValueError):  # a machine with no zone of its own
        return "UTC"


def ask(name: str) -> tuple[Answers, dict[str, str]]:
    venture = _until_valid(
        VentureSettings, lambda: {"name": _prompt("Name", name), "timezone": _prompt("Time zone", local_zone())}
    )
    funds = _until_valid(MoneySettings, _ask_money)
    while True:
        model, key = _choose_model()
        if _proves(model, key) or typer.confirm("Keep this model anyway?", default=False, err=True):
            answers = Answers(venture.name, venture.timezone, funds.budget, funds.ceiling or funds.budget, model)
            return answers, {model.key: key} if model.key and key else {}


def _prompt(question: str, default: str | None = None, *, hidden: bool = False) -> str:
    return str(typer.prompt(question, default, hide_input=hidden, show_default=bool(default), err=True)).strip()


def _until_valid(model: type[M], questions: Callable[[], dict[str, object]]) -> M:
    while True:
        try:
            return model.model_validate(questions())
        except ValidationError as error:
            say("\n".join(problems(error, model)), colour="red", err=True)


def _ask_money() -> dict[str, object]:
    budget = _dollars("Budget to release at launch, in US dollars", "20")
    return {"budget": budget, "ceiling": _dollars("The most that you will ever put in", budget)}


def _dollars(question: str, default: str) -> str:
    while True:
        try:
            return money.exact(money.parse(_prompt(question, default).removeprefix("$")))
        except SolventError as error:
            say(str(error), colour="red", err=True)


def _choose_model() -> tuple[ModelSettings, str | None]:
    found = probe.discover(os.environ)
    choices = found + [other for other in probe.hosted(dict.fromkeys(probe.KEY_NAMES, "x")) if other not in found]
    for number, choice in enumerate(choices, 1):
        say(f"  {number}. {choice.provider}: {choice.settings.name}{' (found)' if choice in found else ''}", err=True)
    say(f"  {len(choices) + 1}. Another OpenAI-compatible server", err=True)
    numbers = [str(number) for number in range(1, len(choices) + 2)]
    while (picked := _prompt("Model", "1")) not in numbers:
        say(f"Type a number from 1 to {numbers[-1]}.", colour="red", err=True)
    if picked == numbers[-1]:
        model = _until_valid(
            ModelSettings,
            lambda: {
                "base_url": _prompt("Its address, such as http://127.0.0.1:8080/v1"),
                "name": _prompt("The model's name"),
            },
        )
        key = _prompt("Its API key, if it needs one", "", hidden=True)
        return _priced(model.model_copy(update={"key": "MODEL_KEY" if key else None})), key or None
    model = choices[int(picked) - 1].settings
    return _priced(model), model.key and (os.environ.get(model.key, "").strip() or _prompt(model.key, hidden=True))


def _priced(model: ModelSettings) -> ModelSettings:
    try:
        prices.tariff("main", model)
    except SolventError:
        say("Its price is not known. Give US dollars for a million tokens; 0 if it costs you nothing.", err=True)
        price = _until_valid(Price, lambda: {"input": _prompt("Input"), "output": _prompt("Output")})
        return model.model_copy(update={"price": price})
    return model


def _proves(model: ModelSettings, key: str | None) -> bool:
    from solvent.models.client import Client

    most = 2 * PROOF_OUTPUT_TOKENS * prices.tariff("main", model).dearest_output(1000) + Decimal("0.01")
    cost = f", for at most {money.show(money.micros(most), 'USD')}" if model.key else ""
    say(f"Trying one tool round trip with {model.name}{cost}...", err=True)
    cap = min(PROOF_OUTPUT_TOKENS, model.max_output_tokens)
    with closing(Client(model, key)) as client:
        send = probe.retried(partial(client.ask, max_output_tokens=cap, cancelled=lambda: False), Clock().sleep)
        proof = probe.round_trip(send)
        if proof.ok and not model.key and "context_tokens" in model.model_fields_set:
            say(f"{proof.detail} Checking that it reads {model.context_tokens:,} tokens...", err=True)
            proof = probe.context_holds(send, model.context_tokens)
    detail = f"{proof.detail} {proof.fix}".strip()
    say(detail.replace(key, "[secret]") if key else detail, colour="green" if proof.ok else "red", err=True)
    return proof.ok


def fetch_memory_model(folder: Folder) -> None:
    """Now, with a progress bar, and not in the middle of the first shift."""
    from solvent.memory import model

    folder.make_state()
    index = folder.state / "memory"
    index.mkdir(exist_ok=True)
    if model.load(MemorySettings().model, folder.workspace, index) is None:
        say(f"Memory will search by keyword for now. {model.keywords_only(index)}", colour="yellow", err=True)
