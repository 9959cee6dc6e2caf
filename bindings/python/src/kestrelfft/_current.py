"""The device that the transforms of host arrays use."""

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


def current_device() -> Device:
    """The device for host arrays: that of the innermost use_device(), or else a default one that all threads share."""
    global _default
    # The fork may have happened while another thread held the lock.
    _library.claim_for_this_process()
    if (chosen := _chosen.get()) is not None:
        return chosen
    with _default_lock:
        if _default is None or _default.released:
            _default = Device()
        return _default


@contextlib.contextmanager
def use_device(device: Device) -> Iterator[Device]:
    """Makes `device` the current one of this thread or task, for a `with` block."""
    key_of(device, "device", "device")
    token = _chosen.set(device)
    try:
        yield device
    finally:
        _chosen.reset(token)
