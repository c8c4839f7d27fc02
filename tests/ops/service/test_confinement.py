"""There is no systemd to run here, so the unit's confinement is rebuilt from its text with the same kernel features."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import solvent
from solvent.ops.service import units
from solvent.ops.service.places import Places, Served

REBUILT = {
    *("NoNewPrivileges", "UMask", "LockPersonality", "RestrictRealtime", "RestrictAddressFamilies"),
    *("SystemCallArchitectures", "SystemCallFilter", "SystemCallErrorNumber", "User", "CapabilityBoundingSet"),
    *("ProtectSystem", "ProtectHome", "ProtectControlGroups", "PrivateTmp", "ReadWritePaths"),
}
NOT_CONFINEMENT = {
    "Type",
    "ExecStart",
    "StandardOutput",
    "StandardError",
    "Restart",
    "RestartSec",
    "KillMode",
    "OOMPolicy",
}
# In a mount namespace of its own. /mnt stands for /opt and /var/lib, and nobody for the service's user.
AS_SYSTEMD = """
mount -t tmpfs -o mode=755 service /mnt
{binds}
mkdir /mnt/home; cp -a "$0" /mnt/home/molt; chown -hR 65534:65534 /mnt/home; mount --bind /mnt/home /mnt/home
for hidden in /home /root; do mount -t tmpfs -o ro,mode=0 hidden $hidden; done
for locked in / /mnt /sys/fs/cgroup; do ! mountpoint -q $locked || mount -n -o remount,bind,ro $locked; done
for private in /tmp /var/tmp; do mount -t tmpfs private $private; done
exec setpriv --reuid=65534 --regid=65534 --clear-groups --bounding-set=-all "$@"
"""


def test_the_sandbox_and_chromium_work_under_the_units_confinement(lab):
    text = units.texts(Places(True, Path("/")), Served((lab.root,)))[units.RUN]
    unit = dict(row.split("=", 1) for row in text.split("[Service]\n")[1].split("\n\n")[0].splitlines())
    assert unit.keys() == REBUILT | NOT_CONFINEMENT | {"DevicePolicy"}, "prove a new directive here"
    here = Path(__file__).parent
    command, env = [sys.executable, here / "confined.py", json.dumps(unit), lab.root], None
    if os.geteuid() == 0:  # an ordinary user can try only what a user's unit has
        shown = {
            "python": sys.base_prefix,
            "packages": sysconfig.get_path("purelib"),
            "source": Path(solvent.__file__).parents[1],
            "tests": here,
        }
        binds = (f"mkdir /mnt/{n}; mount --bind -o ro {shlex.quote(str(p))} /mnt/{n}" for n, p in shown.items())
        script = AS_SYSTEMD.format(binds="\n".join(binds))
        inside = [f"/mnt/python/bin/python{sysconfig.get_python_version()}", "/mnt/tests/confined.py"]
        command = ["unshare", "--mount", "sh", "-ec", script, lab.root, *inside, json.dumps(unit), "/mnt/home/molt"]
        env = {
            "PATH": "/usr/bin:/bin",
            "HOME": "/mnt/home",
            "LD_LIBRARY_PATH": "/mnt/python/lib",
            "PYTHONPATH": "/mnt/source:/mnt/packages",
        }
    ran = subprocess.run(command, cwd="/", env=env, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    results = [(check["name"], check["result"]) for check in json.loads(ran.stdout)]
    assert results == [("Sandbox", "pass"), ("Browser", "pass")], ran.stdout
