"""Runs a scenario as a program in namespaces of its own. Whatever it starts ends with it."""

import json
import subprocess
import sys
from pathlib import Path

_NAMESPACES = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


def run_isolated(module, *args):
    """Gives the JSON that it prints."""
    inside = ["sh", "-c", 'PATH=$PATH:/usr/sbin; ip link set lo up && exec "$@"', "sh", sys.executable, "-m", module]
    done = subprocess.run(
        [*_NAMESPACES, *inside, *map(str, args)], cwd=Path(__file__).parents[3], stdout=subprocess.PIPE
    )
    assert done.returncode == 0
    return json.loads(done.stdout)
