"""The device that the transforms of host arrays use."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from contextvars import ContextVar

from . import _library
from ._handles import Device
from ._ownership import key_of

_chosen: ContextVar[Device | None] = ContextVar("kestrelfft_device", default=None)
_default: Device | None = None
_default_lock = threading.Lock()


def _renew_lock() -> None:
    """A child that was forked just before another thread first reached the driver can still open a device."""
    global _default_lock
    _default_lock = threading.Lock()


_library.after_fork(_renew_lock)


def current_device() -> Device:
    """The device for host arrays: that of the innermost use_device(), or else a default one that all threads share."""
    global _default
    _library.refuse_forked_child()
    if (chosen := _chosen.get()) is not None:
        return chosen
    with _default_lock:
        if _default is None or _default.released:
            _default = Device()
        return _default


def chosen_key() -> int:
    """Tells apart the devices that current_device() may give, without opening one."""
    chosen = _chosen.get()
    return 0 if chosen is None else chosen._key


@contextlib.contextmanager
def use_device(device: Device) -> Iterator[Device]:
    """Makes `device` the current one of this thread or task, for a `with` block."""
    key_of(device, "device", "device")
    token = _chosen.set(device)
    try:
        yield device
    finally:
        _chosen.reset(token)
