"""`connect`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from solvent.core.errors import SolventError
from solvent.owner.terminal import Json, answer, opened, say

if TYPE_CHECKING:
    from solvent.owner.connecting.steps import Setup
    from solvent.store.venture import Venture

app = typer.Typer()


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Each set-up has options of its own, and so a help of its own."""
        if args and not args[0].startswith("-") and {"-h", "--help"} & set(args):
            from solvent.owner.connecting.steps import Setup
            from solvent.runtime.wiring import FEATURES

            for setup in (it for feature in FEATURES for it in feature.parts(Setup) if it.name == args[0].lower()):
                say(f"solvent connect {setup.name} lets the venture {setup.lets}.\n{_options_of(setup)}")
                raise typer.Exit
        return super().parse_args(ctx, args)


@app.command(cls=_Command, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def connect(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="[NAME]", help="Such as model, seller, mail or stripe.")] = "",
    remove: Annotated[bool, typer.Option("--remove", help="Take it out, with its key.")] = False,
    as_json: Json = False,
) -> None:
    """See what the venture can do so far, or set one thing up. It is tested before it is saved.

    Run it again to replace a key. `solvent connect NAME --help` lists the options, which are named after the settings.
    With no terminal nothing is asked, and a secret comes from standard input, .env or the environment.

    Example: solvent -C molt connect mail
    """
    from solvent.cli import conversation
    from solvent.owner.connecting import checklist, saving, walk

    venture = opened(ctx)
    if not name:
        if remove:
            raise SolventError("Name what to remove.", "For example: solvent connect mail --remove")
        answer(as_json, [asdict(item) for item in checklist.items(venture)], checklist_text(venture))
        return
    setup = walk.find(venture, name)
    options = _options(setup, ctx.args)
    if remove:
        saving.remove(venture, setup, options.get(setup.named_by, ""))
        text = f"{setup.title} is removed. If it had a key, revoke that at the service too."
    else:
        try:
            conversation.hold(venture, setup, options, asking=conversation.has_terminal())
        except (typer.Abort, KeyboardInterrupt):
            raise SolventError("Set-up is not finished.", f"Run `solvent connect {setup.name}` to go on.") from None
        text = f"{setup.title} is set up. `solvent connect` shows what is left."
    answer(as_json, {"name": setup.name, "connected": bool(setup.connected(venture))}, text)


def _options(setup: "Setup", words: Sequence[str]) -> dict[str, str]:
    found, rest = {}, list(words)
    while rest:
        word, equals, value = rest.pop(0).partition("=")
        if not word.startswith("--"):  # not quoted back, since it may be a key
            raise SolventError("There is an extra word. If a value has spaces, put it in quotes.", _options_of(setup))
        if (name := word[2:].replace("-", "_")) not in setup.options:
            raise SolventError(f"{setup.title} has no option {word[:40]}.", _options_of(setup))
        if not equals and (not rest or rest[0].startswith("--")):
            raise SolventError(f"{word} needs a value.")
        found[name] = (value if equals else rest.pop(0)).strip()
    return found


def _options_of(setup: "Setup") -> str:
    names = ", ".join(f"--{name.replace('_', '-')}" for name in setup.options)
    has_secret = {"key", "token", "password"} & set(setup.options)
    return f"Its options: {names}." + "".join(f" --{it} takes a secret's name, never its value." for it in has_secret)


def checklist_text(venture: "Venture") -> str:
    from solvent.owner.connecting import checklist

    lines = [f"Can {venture.settings.venture.name}..."]
    for ability, lack in checklist.abilities(venture).items():
        state = f"no   solvent connect {lack.connect}{f'   # {lack.why}' * bool(lack.why)}" if lack else "yes"
        lines.append(f"  {ability + '?':<19}{state}")
    items = checklist.items(venture)
    lines += ["", f"Set up: {', '.join(item.name for item in items if item.connected) or 'nothing'}."]
    if more := [item for item in items if not (item.connected or item.needed)]:
        lines += ["You can also connect:", *(f"  {item.name:<19}to {item.lets}" for item in more)]
    return "\n".join(lines)
