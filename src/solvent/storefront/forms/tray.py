"""The owner's view of forms, and their word on one."""

from dataclasses import replace

from solvent.books import orders
from solvent.core.errors import SolventError
from solvent.incoming.held import Held, Tray
from solvent.screening import reader
from solvent.store.venture import Venture
from solvent.storefront.events import FormRuled
from solvent.storefront.forms import reading, records
from solvent.storefront.forms.records import FormMessage
from solvent.venture.people import Attachment

_SETTLED = {"new": "Not read yet.", "person": "The agent has it.", "automatic": "Taken as automatic."}


def find(venture: Venture, number: int) -> FormMessage:
    if (form := records.get(venture, number)) is None or not form.size:
        raise SolventError(f"There is no form {number}.", "`solvent forms held --all` gives the numbers.")
    return form


def _held(form: FormMessage) -> Held:
    why = reading.why(form) or _SETTLED.get(form.state, "Dismissed.")
    return Held(form.id, form.at, form.state, form.sender, form.subject, form.waits, why)


def waiting(venture: Venture) -> list[Held]:
    """The rarest first. A customer's address proves nothing, so it only orders forms that are equally rare."""
    forms, crowds = records.in_state(venture, "held"), records.count_held(venture)
    buyers = {order.email for order in orders.every(venture)} if forms else set()
    forms.sort(key=lambda it: (it.likeness and crowds.get(it.alike, 0), it.sender not in buyers, -it.id))
    return [_held(form) for form in forms]


def set_aside(venture: Venture, most: int) -> list[Held]:
    return [_held(form) for form in records.settled(venture, most)]


def files(venture: Venture, number: int) -> list[Attachment]:
    """As they came, whatever the agent has done to its copies."""
    return [
        Attachment(name.partition("-")[2], path.stat().st_size, f"/forms/{number}/download", f"forms/{number}/{name}")
        for name, path in records.files_of(venture, number).items()
    ]


def show(venture: Venture, number: int) -> tuple[Held, str]:
    form = find(venture, number)
    attached = "".join(f"\nAttached: {file.name}, {file.size:,} bytes" for file in files(venture, number))
    return _held(form), reading.as_text(venture, form) + attached


def release(venture: Venture, number: int) -> str:
    with venture.store.write():
        if (form := find(venture, number)).state == "person":
            raise SolventError(f"The agent has form {number} already.")
        if form.reading is not None:
            reader.overrule(venture, form.reading, "person")
        venture.log.append(FormRuled(form=number, answer="person", intervention=True))
        reading.give(venture, replace(form, state="person", waits=None), released=True)
    return f"The agent has form {number}."


def dismiss(venture: Venture, number: int | None) -> int:
    with venture.store.write():
        forms = records.in_state(venture, "held") if number is None else [find(venture, number)]
        for form in forms:
            if form.state not in ("new", "held"):
                raise SolventError(f"Form {form.id} is not held.")
            records.put(venture, replace(form, state="dismissed", waits=None))
        if forms:
            venture.log.append(FormRuled(form=number, answer="dismissed", intervention=True))
    return len(forms)


_HINT = "Anyone can type any address. A dismissed form is deleted a week after it came."
TRAY = Tray("forms", "form", waiting, set_aside, show, release, dismiss, files=files, hint=_HINT)
