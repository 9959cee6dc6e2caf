"""Makes the library's plans from their specs, and asks them about themselves."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

from .. import _abi
from .._fusion.indices import Framing
from .._fusion.launches import Array, PlanSpec, Side
from .._fusion.program import Estimate
from .._ownership import Handle
from .._plan import OPERATIONS, describe, plan_desc

_FORMATS = {
    "bool": _abi.FORMAT_BOOL,
    "int8": _abi.FORMAT_I8,
    "uint8": _abi.FORMAT_U8,
    "int16": _abi.FORMAT_I16,
    "uint16": _abi.FORMAT_U16,
    "int32": _abi.FORMAT_I32,
    "uint32": _abi.FORMAT_U32,
    "int64": _abi.FORMAT_I64,
    "uint64": _abi.FORMAT_I64,
    "float16": _abi.FORMAT_F16,
    "bfloat16": _abi.FORMAT_BF16,
    "float32": _abi.FORMAT_F32,
    "float64": _abi.FORMAT_F64,
}
_EDGES = {"zero": _abi.EDGE_ZERO, "reflect": _abi.EDGE_REFLECT, "nearest": _abi.EDGE_NEAREST, "wrap": _abi.EDGE_WRAP}


class OwnPlan(Handle):
    """One of the package's own plans, which does one operation. It compiles at its first execution."""

    _noun = "plan"

    def __init__(self, device: int, desc: _abi.PlanDesc) -> None:
        self._create("plan_create", device, desc)
        self.operation: int = desc.operation

    def info(self) -> _abi.PlanInfo:
        info = _abi.PlanInfo()
        self._call("get_info", self.operation, info)
        return info

    def describe(self) -> str:
        return describe(self, self.operation)


def estimate(device: int, spec: PlanSpec) -> Estimate:
    with OwnPlan(device, descriptor(spec)) as plan:
        info = plan.info()
    return Estimate(info.passes, info.estimated_nanoseconds / 1e9)


def descriptor(spec: PlanSpec) -> _abi.PlanDesc:
    """It keeps alive all that it points to."""
    how, precision = spec.how, "f64" if spec.precision.is_double else "f32"
    if how:
        desc = plan_desc(spec.shape, how.kind, precision, how.axes, how.norm, how.r2r, ())  # type: ignore[arg-type]
    else:
        desc = plan_desc(spec.shape, "complex", "f32", None, "backward", None, ())
        desc.kind = _abi.KIND_MAP
    desc.operation = OPERATIONS[spec.operation]
    names = {"forward": ("signal", "spectrum"), "inverse": ("spectrum", "signal"), "convolve": ("signal", "output")}
    for name, side, is_input in zip(names[spec.operation], (spec.input, spec.output), (True, False), strict=True):
        _store_side(desc, spec, name, side, is_input)
    desc.load, desc.middle, desc.store = (text and text.encode() for text in (spec.load, spec.middle, spec.store))
    desc.scalars = " ".join(f"s{number}" for number in range(spec.scalar_count)).encode() or None
    desc.arrays, desc.array_count = _listed([_named(number, array) for number, array in enumerate(spec.arrays)])
    return desc


def _listed(structs: Sequence[ctypes.Structure]) -> tuple[Any, int]:
    return (type(structs[0]) * len(structs))(*structs) if structs else None, len(structs)


def _frames(framings: Sequence[Framing]) -> tuple[Any, int]:
    return _listed([_abi.Frames(**framing._asdict() | {"edge": _EDGES[framing.edge]}) for framing in framings])


def _format(array: Array) -> int:
    return _FORMATS[array.number.name] + _abi.FORMAT_COMPLEX * array.is_complex


def _named(number: int, array: Array) -> _abi.ArrayDesc:
    framed = {framing.frame_axis for framing in array.frames if framing.hop}
    broadcast = sum(1 << axis for axis, stride in enumerate(array.strides) if not stride and axis not in framed)
    desc = _abi.ArrayDesc(name=f"a{number}".encode(), format=_format(array), broadcast=broadcast, strides=array.strides)
    desc.frames, desc.frames_count = _frames(array.frames)
    return desc


def _store_side(desc: _abi.PlanDesc, spec: PlanSpec, name: str, side: Side, is_input: bool) -> None:
    how, array = spec.how, side.array
    whole = how.spectrum_shape(spec.shape) if how and name == "spectrum" else spec.shape
    for axis, (origin, rotation) in zip(how.axes if how else (), side.windows, strict=True):
        getattr(desc, f"{name}_extent")[axis], getattr(desc, f"{name}_origin")[axis] = side.extents[axis], origin
        if rotation and name != "output":
            shift = _abi.SHIFT_FFTSHIFT if rotation == whole[axis] // 2 else _abi.SHIFT_IFFTSHIFT
            getattr(desc, f"{name}_shift")[axis] = shift
    if array is None:
        return
    getattr(desc, f"{name}_strides")[: desc.rank] = array.strides
    end = "input" if is_input else "output"
    for field, value in zip((f"{end}_frames", f"{end}_frames_count"), _frames(array.frames), strict=True):
        setattr(desc, field, value)
    # A plain transform names no format, so that it is the problem for which a tuning blob has its choice.
    is_complex = how is not None and (how.kind == "complex" or (how.kind == "real" and name == "spectrum"))
    is_plain = how and not (spec.load or spec.middle or spec.store)
    if not (is_plain and (array.number, array.is_complex) == (spec.precision, is_complex)):
        setattr(desc, f"{name}_format", _format(array))
