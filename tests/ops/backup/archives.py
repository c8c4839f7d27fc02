"""Short ways to back a venture up, bring it back, and look at every byte of it."""

import copy
import os
import zlib

from solvent.core import space

PASSPHRASE = "correct horse battery staple"


def backed_up(lab):
    file = lab.root.with_name(f"{lab.root.name}.age")
    lab.cli("backup", file)
    return file


def restored(lab, file, *options):
    """A lab like this one, on the venture that comes back from the file."""
    twin = copy.copy(lab)
    twin.root = lab.root.with_name("restored")
    twin.report = lab.json("restore", file, twin.root, *options)
    twin.venture = twin.open()
    return twin


def traces(root, text):
    """Every name, link and file under `root` that holds the text, in any case."""
    found = []
    for path in root.rglob("*"):
        data = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes() if path.is_file() else b""
        data = zlib.decompress(data) if path.suffix == ".manifest" else data
        if text.lower().encode() in (os.fsencode(path.name) + b"/" + data).lower():
            found.append(str(path.relative_to(root)))
    return found


def small_disk(monkeypatch, root, size):
    """As if the venture's folder were alone on a disk of this many bytes."""
    monkeypatch.setattr(space, "free", lambda _: size - used(root))


def used(root):
    return sum(path.stat().st_size for path in root.rglob("*") if path.is_file())
