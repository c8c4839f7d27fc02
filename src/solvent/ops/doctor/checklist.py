"""The checks, in order. One that breaks is a failed line, and the rest still run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from solvent.core.errors import SolventError
from solvent.core.features import Listing
from solvent.core.text import line
from solvent.gate.features import Check, Checks
from solvent.gate.stop import is_stopped
from solvent.ops.doctor import agents, harness, machine, memory, models, reader, sandbox_checks, setup
from solvent.store.venture import Venture


def run(venture: Venture, *, live: bool, announce: Callable[[str], None]) -> Iterator[Check]:
    """`announce` is told what a call may cost, before it is made outside the books."""
    try:
        _ = venture.settings
    except SolventError as error:
        yield Check("Settings", "fail", error.cause, error.fix)
        return
    failed: set[str] = set()
    for name, attempt in _attempts(venture, failed, live, announce):
        for check in _contained(name, attempt):
            if check.result == "fail":
                failed.add(check.name)
            detail, fix = (line(venture.secrets.scrub(text), 2000) for text in (check.detail, check.fix))
            yield replace(check, name=check.name[:1].upper() + check.name[1:], detail=detail, fix=fix)


def _attempts(
    venture: Venture, failed: set[str], live: bool, announce: Callable[[str], None]
) -> Iterator[tuple[str, Callable[[], Iterable[Check]]]]:
    yield "Settings", partial(setup.settings, venture)
    yield "Stop", partial(setup.stop, venture, live)
    yield "User", machine.user
    yield sandbox_checks.NAME, partial(sandbox_checks.checks, venture)
    for model in venture.settings.models:
        yield models.title(model), partial(models.checks, venture, model, live, announce)
    yield reader.NAME, partial(reader.checks, venture, announce)
    for agent in venture.settings.agents:
        yield harness.title(agent), partial(harness.checks, venture, agent, announce)
        yield f"Agent {agent}", partial(agents.checks, venture, agent, failed)
    yield "Memory", partial(memory.checks, venture)
    for feature in venture.features:
        yield feature.title or feature.package.removeprefix("solvent."), partial(_feature, venture, feature, live)
    yield "Seller", partial(setup.seller, venture)
    yield "Mission", partial(setup.mission, venture)
    yield "Prerequisites", partial(setup.prerequisites, venture)
    yield "Books", partial(setup.books, venture)
    yield "Clock", partial(machine.clock, venture)
    yield "Service", partial(machine.service, venture)


def _feature(venture: Venture, feature: Listing, live: bool) -> Iterator[Check]:
    if feature.is_on(venture.settings):
        for checks in feature.parts(Checks):
            yield from checks.run(venture, live and not is_stopped(venture.folder))
    elif feature.title:
        yield Check(feature.title, "n/a", f"There is no [{feature.table}] table.")


def _contained(name: str, attempt: Callable[[], Iterable[Check]]) -> Iterator[Check]:
    try:
        yield from attempt()
    except SolventError as error:
        yield Check(name, "fail", error.cause, error.fix)
    except Exception as error:
        yield Check(name, "fail", f"The check broke off: {type(error).__name__}: {error}")
