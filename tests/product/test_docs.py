"""The manual cannot drift: its reference is generated, and its examples are tried."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from pyrage import x25519

from scripts import reference
from solvent.cli.main import app
from solvent.rehearsal.services.model import call, text
from solvent.runtime import launch
from tests.lab import act

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.MULTILINE | re.DOTALL)


def solvent_commands(script):
    """The arguments of each `solvent` command in a shell script."""
    for line in script.replace("\\\n", " ").splitlines():
        for part in re.split(r" (?:&&|\|\|?|[0-9]?>>?|<) ", re.sub(r"\s#.*", "", line)):
            if found := re.match(r"(?:sudo (?:-u \w+ )?|\w+=\S+ )*solvent (.*)", part.strip()):
                yield shlex.split(found[1])


def parse(arguments):
    """Raises unless the command would get as far as running."""
    command, context = typer.main.get_command(app), None
    while True:
        context = command.make_context("solvent", arguments, parent=context)
        rest = [*context._protected_args, *context.args] if hasattr(command, "commands") else []
        if not rest:
            return
        command, arguments = command.get_command(context, rest[0]), rest[1:]  # resolving it would dial --host
        assert command, f"no command {rest[0]}"


def test_the_reference_is_what_the_code_says():
    assert {path: path.read_text() for path in reference.pages()} == reference.pages(), "python -m scripts.reference"


def test_every_command_has_an_example():
    lacking = [path for path, command in reference.all_commands() if "Example: " not in (command.help or "")]
    assert lacking == []


@each_page
def test_the_commands_shown_are_understood(page):
    for arguments in (found for block in blocks(page, "sh") for found in solvent_commands(block)):
        if "--help" not in arguments and "--install-completion" not in arguments:
            parse(arguments)


def test_the_first_venture_goes_as_its_page_says(lab, monkeypatch):
    """In order, on the lab's venture. `init`, `run` and `drill` take long, and have tests of their own."""
    monkeypatch.chdir(lab.root)
    monkeypatch.setenv("SOLVENT_PASSPHRASE", "a phrase for this test")
    lab.model.script = lambda seen: text(seen.last) if seen.step else call("lookup", box="blue")
    for arguments in solvent_commands("".join(blocks(ROOT / "docs/first-venture.md", "sh"))):
        if arguments[0] == "run":
            lab.wake(act("request.help", question="Which bank?"), act("request.help", question="Which name?"))
        elif arguments[0] not in ("init", "drill"):
            done = lab.cli(*arguments)
            assert done.exit_code == 0, (arguments, done.output)
    status = lab.json("status")
    assert (status["state"], status["pending_requests"]) == ("idle", 0) and (lab.root.parent / "molt.age").exists()


@each_page
def test_the_settings_shown_are_valid(page, lab):
    """A page's examples add up, as they would in its reader's file."""
    lab.edit('[models.second]\nname = "another"')
    for block in blocks(page, "toml"):
        if "[project" not in block:
            lab.edit(block.replace("age1...", str(x25519.Identity.generate().to_public())))
    launch._check_action_names(lab.venture)


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"`[^`]*`", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@each_page
def test_links_to_a_heading_find_it(page):
    def headings(path):
        found = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in found}

    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#([^)\s]+)", page.read_text())
    assert [link for link in links if link[1] not in headings(page.parent / link[0] if link[0] else page)] == []
