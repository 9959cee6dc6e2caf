"""Loads the library at its first use, calls it, and releases its handles when the interpreter exits."""

import atexit
import contextlib
import ctypes
import functools
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from . import _abi, _interrupt
from ._errors import Error, ForkError, Status, error_for

_SYSTEM_NAME = {"win32": "kestrelfft.dll", "darwin": "libkestrelfft.1.dylib"}.get(sys.platform, "libkestrelfft.so.1")

# Finalisers can interrupt any code, so this state changes only by atomic operations and has no lock.
_exiting_thread: int | None = None
_calling_threads: list[int] = []
_live: dict[int, str] = {}
_kept: set[int] = set()


@functools.cache
def _load() -> ctypes.CDLL:
    bundled = Path(__file__).with_name("lib").glob("[!.]*")
    try:
        # CDLL, unlike PyDLL, releases the GIL during each call.
        library = ctypes.CDLL(str(next(bundled, _SYSTEM_NAME)))
        for name, parameters in _abi.PROTOTYPES.items():
            function = getattr(library, f"kfft_{name}")
            function.argtypes, function.restype = parameters, ctypes.c_int32
    # A library that is older than the package lacks a function.
    except (OSError, AttributeError) as cause:
        raise Error(Status.NO_DEVICE, f"the KestrelFFT library cannot be loaded: {cause}") from cause
    library.kfft_last_error.restype = ctypes.c_char_p
    return library


def is_forked_child() -> bool:
    """Whether this process is a fork of one that had used the library. Asking does not count as a use."""
    try:
        return bool(_load().kfft_process_status() == Status.UNSUPPORTED)
    except Error:
        return False  # Nobody has used a library that cannot be loaded.


def after_fork(function: Callable[[], None]) -> None:
    """Has each forked child call `function`."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=function)


def refuse_forked_child() -> None:
    if is_forked_child():
        raise ForkError(
            Status.NO_DEVICE,
            "this process is a fork of one that had already used kestrelfft, and Vulkan does not survive a fork; "
            "fork before the first use, or use multiprocessing's 'spawn' method",
        )


def direct(name: str) -> Callable[..., int]:
    """kfft_<name> itself, for a call that never waits. It gives a status for fail()."""
    function: Callable[..., int] = getattr(_load(), f"kfft_{name}")
    return function


def fail(status: int) -> NoReturn:
    """Raises the failure of this thread's last call."""
    message = _load().kfft_last_error().decode(errors="replace")
    # The library fails every call of such a child, so only a failure needs to ask.
    refuse_forked_child()
    raise error_for(status, message)


def call(name: str, *arguments: object) -> None:
    """Calls kfft_<name>, and raises its failure."""
    thread = threading.get_ident()
    _calling_threads.append(thread)
    try:
        if _exiting_thread not in (None, thread):
            raise SystemExit  # Ends a daemon thread quietly.
        if status := _interrupt.run(direct(name), arguments):
            fail(status)
    finally:
        _calling_threads.remove(thread)


def create(noun: str, function: str, *arguments: object) -> int:
    """Makes a handle, which is released at exit if it is still live."""
    out = ctypes.c_void_p()
    call(function, *arguments, out)
    key = out.value or 0
    _live[key] = noun
    return key


def is_live(key: int) -> bool:
    return key in _live


def keep_at_exit(key: int) -> None:
    _kept.add(key)


def release(key: int) -> None:
    noun = _live.get(key)
    if noun is None:
        return
    try:
        call(f"{noun}_release", key)
    except SystemExit:
        if _exiting_thread is None:
            raise
        return  # A daemon thread leaves it to _shut_down.
    except ForkError:
        pass  # The object is the parent's.
    except Error as error:
        # Another thread was first. Keys are never reused, so trying is harmless.
        if error.status != Status.INVALID_HANDLE:
            raise
    _live.pop(key, None)
    _kept.discard(key)


def _forget_other_threads() -> None:
    """A fork copies only the thread that calls it, so the exit of a child must not wait for the others."""
    _calling_threads[:] = [thread for thread in _calling_threads if thread == threading.get_ident()]


after_fork(_forget_other_threads)


@atexit.register
def _shut_down() -> None:
    """Leaves the driver idle, since the C runtime is about to destroy what its threads use."""
    global _exiting_thread
    _exiting_thread = threading.get_ident()
    # A KeyboardInterrupt can leave this thread in the list.
    while set(_calling_threads) - {_exiting_thread}:
        time.sleep(0.001)
    for key, noun in _live.copy().items():
        if noun == "queue":
            # A mapping may keep the device open, and only closing it would wait.
            with contextlib.suppress(Error):
                call("queue_finish", key, _abi.FOREVER)
        if key not in _kept:
            release(key)
