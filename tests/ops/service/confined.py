"""Does to itself what systemd would for the unit in argv[1], then runs doctor's sandbox and browser checks.

The system calls' groups come from systemd, and the filter from the libseccomp that systemd uses.
"""

import ctypes
import errno
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from solvent.connectors.web import browser_actions
from solvent.ops.doctor import sandbox_checks
from solvent.runtime.wiring import open_venture

ALLOW, FAIL = 0x7FFF0000, 0x00050000
NOT_EQUAL, EQUAL = 1, 4
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p


class Comparison(ctypes.Structure):
    _fields_ = (("arg", ctypes.c_uint), ("op", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64))


def calls_in(group):
    listed = subprocess.run(["systemd-analyze", "syscall-filter", group], capture_output=True, text=True, check=True)
    return [row.strip() for row in listed.stdout.splitlines()[1:] if row.strip() and "#" not in row]


def confine(unit):
    """Loading a filter also sets NoNewPrivileges, and it covers only the native architecture."""
    rules = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))

    def refuse(name, error, *when):
        if (number := seccomp.seccomp_syscall_resolve_name(name.encode())) >= 0:
            tests = (Comparison * len(when))(*when)
            assert seccomp.seccomp_rule_add_array(rules, FAIL | error, number, len(when), tests) == 0

    for group in unit["SystemCallFilter"].removeprefix("~").split():
        for name in calls_in(group):
            refuse(name, getattr(errno, unit["SystemCallErrorNumber"]))
    for family in set(range(64)) - {getattr(socket, name) for name in unit["RestrictAddressFamilies"].split()}:
        refuse("socket", errno.EAFNOSUPPORT, Comparison(0, EQUAL, family))
    refuse("personality", errno.EPERM, Comparison(0, NOT_EQUAL, 0))
    for policy in (os.SCHED_FIFO, os.SCHED_RR):
        refuse("sched_setscheduler", errno.EPERM, Comparison(1, EQUAL, policy))
    assert seccomp.seccomp_load(rules) == 0
    os.umask(int(unit["UMask"], 8))


confine(json.loads(sys.argv[1]))
with open_venture(Path(sys.argv[2])) as venture:
    print(
        json.dumps(
            [vars(check) for check in (*sandbox_checks.checks(venture), *browser_actions.checks(venture, False))]
        )
    )
