"""What the bot sends and the stand-in answers, against the published Bot API. SOLVENT_SPECS names its folder."""

import json
import os
import threading
from pathlib import Path

import pytest

from solvent.connectors.telegram import feature
from solvent.gate.features import Listener
from tests.connectors import hooks
from tests.connectors.telegram.phone import OWNER
from tests.lab import eventually

SIMPLE = {"Integer": int, "String": str, "Boolean": bool}


def fits(spec, value, names):
    return any(_fits(spec, value, name) for name in names)


def _fits(spec, value, name):
    if name.startswith("Array of "):
        return isinstance(value, list) and all(_fits(spec, item, name.removeprefix("Array of ")) for item in value)
    if name not in spec["types"]:
        return type(value) is SIMPLE.get(name)
    declared = spec["types"][name]
    return fits(spec, value, declared["subtypes"]) if "subtypes" in declared else has_fields(spec, value, declared)


def has_fields(spec, value, declared):
    fields = {field["name"]: field for field in declared.get("fields", ())}
    required = {name for name, field in fields.items() if field["required"]}
    named = isinstance(value, dict) and required <= value.keys() <= fields.keys()
    return named and all(fits(spec, item, fields[name]["types"]) for name, item in value.items())


@pytest.mark.large
def test_every_call_and_answer_is_in_the_bot_api(phone):
    spec = json.loads(next(Path(os.environ["SOLVENT_SPECS"]).glob("telegram-bot-api-*.json")).read_text())
    telegram, handle, calls, finished = phone.telegram, phone.telegram.handle, [], threading.Event()

    def recorded(request):
        response = handle(request)
        calls.append((request.path.rpartition("/")[2], request.json(), json.loads(response.body)["result"]))
        return response

    telegram.handle = recorded
    hooks.checks(feature.FEATURE, phone.venture, True)
    phone.lab.act("venture.end", reason="Done.")
    telegram.press(OWNER, phone.alerts()[0], "Reject")
    telegram.say(OWNER, "/status")
    listener = threading.Thread(target=hooks.hook(feature.FEATURE, Listener), args=(phone.venture, finished))
    listener.start()
    eventually(lambda: len(telegram.messages) == 4)
    finished.set()
    listener.join()

    assert {name for name, _, _ in calls} == {
        "getMe",
        "getUpdates",
        "sendMessage",
        "answerCallbackQuery",
        "setMyCommands",
    }
    for name, given, result in calls:
        assert has_fields(spec, given, spec["methods"][name]), (name, given)
        assert fits(spec, result, spec["methods"][name]["returns"]), (name, result)
    assert not fits(spec, {"message_id": 1}, ["Message"])
