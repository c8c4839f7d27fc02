"""Telling a folder that a command can make again from somebody's work. A name alone never decides."""

import os
import re
from contextlib import suppress
from pathlib import Path

from solvent.sandbox import tree

_TAG = b"Signature: 8a477f597d28d172789f06886806bc55"
"""How a CACHEDIR.TAG starts."""
_OF_A_VENV = {"pyvenv.cfg", "bin", "lib", "lib64", "include", "share", "etc", "man", ".gitignore", ".lock"}


def is_cache(root: Path, path: str, names: list[str]) -> bool:
    """Of the folder at `path`, which holds `names`."""
    above, _, name = path.rpartition("/")
    if "CACHEDIR.TAG" in names:
        with suppress(OSError):
            if tree.read(root, f"{path}/CACHEDIR.TAG", len(_TAG)) == _TAG:
                return True
    if "pyvenv.cfg" in names:  # `venv .` puts one among a project's own files
        return _OF_A_VENV.issuperset(names)
    if name == "node_modules":
        with suppress(OSError), tree.place(root, path) as (parent, _):
            return ".package-lock.json" in names or "package.json" in os.listdir(parent)  # noqa: PTH208 (a descriptor)
    if name == "__pycache__":
        return all(it.endswith(".pyc") for it in names)
    return name == "site-packages" and re.search(r"(^|/)lib(64)?/python3\.\d+$", above) is not None
