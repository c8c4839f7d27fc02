"""A site's page in the control room."""

from solvent.gate.features import Feature
from solvent.owner.answers import require_unchanged
from solvent.owner.room_parts import Download, File, Form, Page, Values
from solvent.store.venture import Venture
from solvent.storefront import forms


def site(venture: Venture, name: str) -> Values:
    from solvent.storefront import owner_commands, versions, visitors  # every control room loads this file

    found = versions.require(venture, name)
    return {
        "site": found,
        "run": versions.of_action(venture, found.action).run,
        "printed": owner_commands.log(venture, name, 100),
        "visitors": visitors.total(venture, name),
        "tops": {"Pages": visitors.top(venture, name, "page"), "Came from": visitors.top(venture, name, "referrer")},
        "has_earlier": versions.earlier(venture, name) is not None,
    }


def roll_back(venture: Venture, name: str, seen: str = "") -> str:
    from solvent.storefront import owner_commands, versions

    require_unchanged(f"{name} has changed", seen, versions.require(venture, name).action)
    return owner_commands.roll_back(venture, name)


def data(venture: Venture, name: str) -> File:
    from solvent.storefront import owner_commands

    return File(f"{name}-data.zip", owner_commands.zipped_data(venture, name))


def held_forms(venture: Venture) -> Values:
    held = forms.in_state(venture, "held")
    return {"held": [(it, forms.text_of(venture, it)) for it in held[:100]], "held_count": len(held)}


def release(venture: Venture, number: int) -> str:
    forms.settle(venture, number, "given", was="held")
    return "The agent has it."


def dismiss(venture: Venture, number: int) -> str:
    forms.settle(venture, number, "dismissed", was="held")
    return "Dismissed."


FEATURE = Feature(
    Page("/forms", "forms.html", held_forms),
    Form("/forms/{number}/release", release),
    Form("/forms/{number}/dismiss", dismiss),
    Page("/sites/{name}", "site.html", site),
    Form("/sites/{name}/rollback", roll_back),
    Download("/sites/{name}/data", data),
)
