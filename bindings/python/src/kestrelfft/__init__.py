"""FFTs on the GPU through Vulkan, with the functions of scipy.fft.

to_device() keeps arrays on the GPU between calls, and Device, Pool, Buffer, Queue and Plan give full control. Importing
the package does not load the library; its first use does.
"""

from . import scipy_backend
from ._array import DeviceArray, to_device
from ._current import current_device, use_device
from ._device import DeviceInfo, list_devices
from ._errors import ArgumentError, Error, ForkError, OutOfMemoryError, Status, UnsupportedError
from ._handles import Buffer, Device, Plan, Pool, Queue
from ._memory import PoolStats
from ._plan import Layout, PlanInfo
from ._transforms import (
    dct,
    dctn,
    dst,
    dstn,
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    idct,
    idctn,
    idst,
    idstn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)

__all__ = [
    "ArgumentError",
    "Buffer",
    "Device",
    "DeviceArray",
    "DeviceInfo",
    "Error",
    "ForkError",
    "Layout",
    "OutOfMemoryError",
    "Plan",
    "PlanInfo",
    "Pool",
    "PoolStats",
    "Queue",
    "Status",
    "UnsupportedError",
    "current_device",
    "dct",
    "dctn",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftn",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "list_devices",
    "rfft",
    "rfft2",
    "rfftn",
    "scipy_backend",
    "to_device",
    "use_device",
]

# Tracebacks then show the names by which to catch these.
for _exception in (Error, *Error.__subclasses__()):
    _exception.__module__ = __name__
