"""A seccomp filter against the system calls that reach past namespaces or around the watchdog."""

import errno
import os
import socket
import stat
import struct
from collections.abc import Iterator
from dataclasses import dataclass

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_BITS, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_X32_CALLS = 0x40000000
_NEW_USER_NAMESPACE = 0x10000000

_Instruction = tuple[int, int, int, int]


@dataclass(frozen=True)
class _Refused:
    x86_64: int
    aarch64: int | None
    when: tuple[tuple[int, int, int], ...] = ()
    """Each of these must hold: an argument's position, a test, a value."""
    error: int = errno.EPERM


def _setuid(position: int) -> tuple[int, int, int]:
    return (position, _IF_BITS, stat.S_ISUID)


_REFUSED = {
    # The owner's kernel keyring, and a virtual machine's socket to its host, belong to no namespace.
    "add_key": _Refused(248, 217),
    "request_key": _Refused(249, 218),
    "keyctl": _Refused(250, 219),
    "socket": _Refused(41, 198, ((0, _IF_EQUAL, socket.AF_VSOCK),), errno.EAFNOSUPPORT),
    # A new user namespace brings capabilities back.
    "unshare": _Refused(272, 97, ((0, _IF_BITS, _NEW_USER_NAMESPACE),)),
    "clone": _Refused(56, 220, ((0, _IF_BITS, _NEW_USER_NAMESPACE),)),
    # A filter cannot see the arguments of these. Programs fall back to the older calls.
    "clone3": _Refused(435, 435, error=errno.ENOSYS),
    "openat2": _Refused(437, 437, error=errno.ENOSYS),
    "io_uring_setup": _Refused(425, 425, error=errno.ENOSYS),
    # These take disk or memory faster than the watchdog looks, or where it cannot see.
    "fallocate": _Refused(285, 47, error=errno.EOPNOTSUPP),
    "memfd_create": _Refused(319, 279, error=errno.ENOSYS),
    "memfd_secret": _Refused(447, 447, error=errno.ENOSYS),
    "shmget": _Refused(29, 194, error=errno.ENOSYS),
    "msgget": _Refused(68, 186, error=errno.ENOSYS),
    # These would let a command take the executor over.
    "ptrace": _Refused(101, 117),
    "process_vm_writev": _Refused(311, 271),
    "pidfd_getfd": _Refused(438, 438),
    # Kernel exploits often use these.
    "bpf": _Refused(321, 280),
    "perf_event_open": _Refused(298, 241),
    "userfaultfd": _Refused(323, 282),
    "syslog": _Refused(103, 116),
    # A set-user-ID file in the workspace would give the owner's rights to anyone on the host who ran it.
    "chmod": _Refused(90, None, (_setuid(1),)),
    "fchmod": _Refused(91, 52, (_setuid(1),)),
    "fchmodat": _Refused(268, 53, (_setuid(2),)),
    "fchmodat2": _Refused(452, 452, (_setuid(2),)),
    "creat": _Refused(85, None, (_setuid(1),)),
    "mknod": _Refused(133, None, (_setuid(1),)),
    "mknodat": _Refused(259, 33, (_setuid(2),)),
    "open": _Refused(2, None, ((1, _IF_BITS, os.O_CREAT | os.O_TMPFILE & ~os.O_DIRECTORY), _setuid(2))),
    "openat": _Refused(257, 56, ((2, _IF_BITS, os.O_CREAT | os.O_TMPFILE & ~os.O_DIRECTORY), _setuid(3))),
}


def program() -> bytes | None:
    """The filter as bubblewrap takes it, or None on a processor whose call numbers are not listed here."""
    machine = os.uname().machine
    if machine not in _ARCHITECTURES:
        return None
    return b"".join(struct.pack("HBBI", *instruction) for instruction in _instructions(machine))


def _instructions(machine: str) -> Iterator[_Instruction]:
    no_such_call = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    yield from [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, _ARCHITECTURES[machine]), no_such_call]
    yield from [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), no_such_call]
    for call in _REFUSED.values():
        if (number := getattr(call, machine)) is not None:
            body = [(_RETURN, 0, 0, _FAIL | call.error)]
            for position, test, value in call.when:
                body = [(_LOAD, 0, 0, _ARGUMENTS + 8 * position), (test, 0, len(body), value), *body]
            yield from [(_IF_EQUAL, 0, len(body) + 1, number), *body, (_RETURN, 0, 0, _ALLOW)]
    yield (_RETURN, 0, 0, _ALLOW)
