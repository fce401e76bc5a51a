"""Hold a Linux process to the system calls that computing needs.

None of them takes a path, so the process has no file system. Nor can it open a socket, start a
process or a thread, send a signal, or raise its limits. It cannot even close a descriptor, so its
line to the judge closes only when it ends. Any other call fails with "Operation not permitted".
"""

import ctypes
import errno
import os
import struct
import sys

# For each processor, the kernel's name for it and its column in the table of calls.
PROCESSORS = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
CALLS = {
    "read": (0, 63),
    "write": (1, 64),
    "writev": (20, 66),
    "brk": (12, 214),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "mremap": (25, 216),
    "munmap": (11, 215),
    "futex": (202, 98),
    "sched_yield": (24, 124),
    "sched_getaffinity": (204, 123),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "restart_syscall": (219, 128),
    "exit_group": (231, 94),
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "gettimeofday": (96, 169),
    "getrusage": (98, 165),
    "clock_nanosleep": (230, 115),
    "pselect6": (270, 72),
    "select": (23, 72),  # Python 3.10 sleeps with it. Arm has only pselect6.
    "getpid": (39, 172),
    "gettid": (186, 178),
    "getrandom": (318, 278),
    "uname": (63, 160),
}

# A filter is a classic BPF program. It loads words from a record of the call, at these offsets.
NUMBER, PROCESSOR = 0, 4
LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, MODE_FILTER = 1, 22, 38, 2


class FilterProgram(ctypes.Structure):
    _fields_ = [("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p)]


class Filter:
    """Built once, and then applied by each forked worker."""

    def __init__(self) -> None:
        processor, column = PROCESSORS[os.uname().machine]
        allowed = [row[column] for row in CALLS.values()]
        check_call = _instruction(LOAD, NUMBER) + _if_any(allowed, _instruction(RETURN, ALLOW))
        code = _instruction(LOAD, PROCESSOR) + _if_any([processor], check_call)
        code += _instruction(RETURN, REFUSE)
        self._program = FilterProgram(len(code) // 8, code)
        self._prctl = _prctl()

    def apply(self) -> None:
        """Confine this process for good, and have it killed if its parent ends."""
        for option in (
            (PR_SET_PDEATHSIG, 9, 0),
            (PR_SET_NO_NEW_PRIVS, 1, 0),
            (PR_SET_SECCOMP, MODE_FILTER, ctypes.addressof(self._program)),
        ):
            if self._prctl(*option, 0, 0) != 0:
                raise OSError(ctypes.get_errno(), "the seccomp filter was refused")


def available() -> bool:
    """Whether this process could apply a filter."""
    if sys.platform != "linux" or os.uname().machine not in PROCESSORS or sys.maxsize < 2**32:
        return False
    # Only a kernel that has filters gets as far as objecting to the null address.
    _prctl()(PR_SET_SECCOMP, MODE_FILTER, 0, 0, 0)
    return ctypes.get_errno() == errno.EFAULT


def _prctl() -> "ctypes._NamedFuncPointer":
    prctl = ctypes.CDLL(None, use_errno=True).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    return prctl


def _instruction(
    operation: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0
) -> bytes:
    return struct.pack("HBBI", operation, skip_if_true, skip_if_false, value)


def _if_any(values: list[int], body: bytes) -> bytes:
    """Instructions that run the body if the loaded word is one of the values, or else skip it."""
    *others, last = values
    tests = [_instruction(JUMP_IF_EQUAL, value, len(others) - i) for i, value in enumerate(others)]
    return b"".join([*tests, _instruction(JUMP_IF_EQUAL, last, 0, len(body) // 8), body])
