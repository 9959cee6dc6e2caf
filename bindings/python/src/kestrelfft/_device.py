"""The list of devices, and what the library says about each."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from uuid import UUID

from . import _abi, _library

_TYPES = {
    _abi.DEVICE_TYPE_DISCRETE: "discrete",
    _abi.DEVICE_TYPE_INTEGRATED: "integrated",
    _abi.DEVICE_TYPE_VIRTUAL: "virtual",
    _abi.DEVICE_TYPE_CPU: "cpu",
}


@dataclass(frozen=True, kw_only=True)
class DeviceInfo:
    """A Vulkan device. `type` is "discrete", "integrated", "virtual", "cpu" or "other".

    `f64`, `f16` and `marks` say what it supports. If it is not `usable`, `rejection` says why.
    No array on it can be larger than `max_buffer_bytes`.
    """

    index: int
    name: str
    type: str
    uuid: UUID
    driver: str
    memory_bytes: int
    usable: bool
    rejection: str
    f64: bool
    f16: bool
    marks: bool
    max_buffer_bytes: int = 0


def read_device_info(info: _abi.DeviceInfo) -> DeviceInfo:
    return DeviceInfo(
        index=info.index,
        name=info.name.decode(errors="replace"),
        type=_TYPES.get(info.device_type, "other"),
        uuid=UUID(bytes=bytes(info.uuid)),
        driver=info.driver.decode(errors="replace"),
        memory_bytes=info.memory_bytes,
        usable=bool(info.features & _abi.FEATURE_USABLE),
        rejection=info.rejection.decode(errors="replace"),
        f64=bool(info.features & _abi.FEATURE_F64),
        f16=bool(info.features & _abi.FEATURE_F16),
        marks=bool(info.features & _abi.FEATURE_MARKS),
        max_buffer_bytes=info.max_buffer_bytes,
    )


def list_devices() -> list[DeviceInfo]:
    """Every Vulkan device, usable or not."""
    count = ctypes.c_uint32()
    _library.call("device_list", None, 0, count)
    infos = (_abi.DeviceInfo * count.value)(*(_abi.DeviceInfo() for _ in range(count.value)))
    _library.call("device_list", infos, len(infos), count)
    return [read_device_info(info) for info in infos[: count.value]]
