"""Layouts, and the translation of a Plan's arguments into the library's descriptor."""

from __future__ import annotations

import ctypes
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _abi
from ._contents import Contents
from ._convert import choose, unsigned, within
from ._ownership import Handle

Kind: TypeAlias = Literal["complex", "real", "r2r"]
Precision: TypeAlias = Literal["f16", "f32", "f64"]
PlanNorm: TypeAlias = Literal["backward", "ortho", "forward", "none"]
Operation: TypeAlias = Literal["forward", "inverse", "convolve"]

_KINDS = {"complex": _abi.KIND_COMPLEX, "real": _abi.KIND_REAL, "r2r": _abi.KIND_R2R}
_PRECISIONS = {"f16": _abi.PRECISION_F16, "f32": _abi.PRECISION_F32, "f64": _abi.PRECISION_F64}
# The dtypes of real and of complex elements. NumPy has none for a complex number in f16.
_DTYPES: dict[int, tuple[np.dtype[Any], np.dtype[Any]]] = {
    _abi.PRECISION_F16: (np.dtype("f2"), np.dtype([("real", "f2"), ("imag", "f2")])),
    _abi.PRECISION_F32: (np.dtype("f4"), np.dtype("c8")),
    _abi.PRECISION_F64: (np.dtype("f8"), np.dtype("c16")),
}
_NORMS = {
    "backward": _abi.NORM_BACKWARD,
    "ortho": _abi.NORM_ORTHO,
    "forward": _abi.NORM_FORWARD,
    "none": _abi.NORM_NONE,
}
_COSINES = {"dct1": _abi.DCT_1, "dct2": _abi.DCT_2, "dct3": _abi.DCT_3, "dct4": _abi.DCT_4}
_SINES = {"dst1": _abi.DST_1, "dst2": _abi.DST_2, "dst3": _abi.DST_3, "dst4": _abi.DST_4}
_R2R = {None: 0} | _COSINES | _SINES
_SHIFTS = {None: _abi.SHIFT_NONE, "fftshift": _abi.SHIFT_FFTSHIFT, "ifftshift": _abi.SHIFT_IFFTSHIFT}
OPERATIONS = {"forward": _abi.FORWARD, "inverse": _abi.INVERSE, "convolve": _abi.CONVOLVE}
_PREPARATIONS = {
    "forward": _abi.PREPARE_FORWARD,
    "inverse": _abi.PREPARE_INVERSE,
    "convolve": _abi.PREPARE_CONVOLVE,
    "in_place": _abi.PREPARE_IN_PLACE,
    "window": _abi.PREPARE_WINDOW,
}


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How a buffer holds one side of a plan. Each field has an entry for every axis; None is whole and packed.

    `strides` count elements, not bytes. The buffer holds `extent` points of a transformed axis (0: all), starting at
    `origin`: the others read as zeros and are not written. `shift` stores an axis as that function would leave it.
    """

    strides: Sequence[int] | None = None
    extent: Sequence[int] | None = None
    origin: Sequence[int] | None = None
    shift: Sequence[Literal["fftshift", "ifftshift"] | None] | None = None


@dataclass(frozen=True, kw_only=True)
class PlanInfo:
    """The sizes of one operation of a plan, with the fields of kfft_plan_info."""

    passes: int
    input_bytes: int
    output_bytes: int
    filter_bytes: int
    window_bytes: int
    scratch_bytes: int
    in_place_scratch_bytes: int


def plan_desc(
    shape: Sequence[int],
    kind: Kind,
    precision: Precision,
    axes: Sequence[int] | None,
    norm: PlanNorm,
    r2r: str | Sequence[str | None] | None,
    prepare: Collection[str] | None,
) -> _abi.PlanDesc:
    """The descriptor of a transform between packed arrays."""
    rank = within(len(shape), "the length of shape", 1, _abi.MAX_RANK)
    desc = _abi.PlanDesc(
        kind=choose(kind, "kind", _KINDS),
        precision=choose(precision, "precision", _PRECISIONS),
        norm=choose(norm, "norm", _NORMS),
        rank=rank,
        axes=_axis_bits(axes, rank),
        prepare=0 if prepare is None else _prepare_bits(prepare),
    )
    _store(desc, "shape", [unsigned(length, "an entry of shape") for length in shape])
    if isinstance(r2r, str):
        r2r = [r2r if desc.axes >> axis & 1 else None for axis in range(rank)]
    if r2r is not None:
        _store(desc, "r2r", [choose(name, "r2r", _R2R) for name in r2r])
    return desc


def describe(plan: Handle, operation: int) -> str:
    needed = ctypes.c_uint64()
    plan._call("describe", operation, None, 0, needed)
    text = ctypes.create_string_buffer(needed.value)
    plan._call("describe", operation, text, len(text), None)
    return text.value.decode()


def list_contents(desc: _abi.PlanDesc, operation: Operation, info: PlanInfo) -> dict[str, Contents]:
    real, complex = _DTYPES[desc.precision]
    signal = (complex if desc.kind == _abi.KIND_COMPLEX else real, desc.signal_strides)
    spectrum = (real if desc.kind == _abi.KIND_R2R or desc.flags & _abi.PLAN_POWER else complex, desc.spectrum_strides)
    has_output_layout = any((*desc.output_strides, *desc.output_extent, *desc.output_origin))
    convolved = (signal[0], desc.output_strides) if has_output_layout else signal
    # Filters and windows have the precision of the arithmetic.
    real, complex = _DTYPES[_abi.PRECISION_F32 if desc.precision == _abi.PRECISION_F16 else desc.precision]
    buffers = {
        "input": spectrum if operation == "inverse" else signal,
        "output": {"forward": spectrum, "inverse": signal, "convolve": convolved}[operation],
        "filter": (complex, desc.filter_strides),
        "window": (complex if desc.flags & _abi.PLAN_COMPLEX_WINDOW else real, desc.window_strides),
    }
    return {
        name: Contents(f"the plan's {name}", dtype, getattr(info, f"{name}_bytes") // dtype.itemsize, any(strides))
        for name, (dtype, strides) in buffers.items()
    }


def _axis_bits(axes: Sequence[int] | None, rank: int) -> int:
    if axes is None:
        return (1 << rank) - 1
    bits = {1 << within(axis, "an entry of axes", -rank, rank - 1) % rank for axis in axes}
    if not bits or len(bits) != len(axes):
        raise ValueError(f"axes is {tuple(axes)}, but must name at least one axis and none twice")
    return sum(bits)


def _prepare_bits(names: Collection[str]) -> int:
    return sum({choose(name, "an entry of prepare", _PREPARATIONS) for name in names}) or _abi.PREPARE_NOTHING


def _store(desc: _abi.PlanDesc, field: str, entries: Sequence[int]) -> None:
    if len(entries) != desc.rank:
        raise ValueError(f"{field} has {len(entries)} entries, but shape has {desc.rank}")
    getattr(desc, field)[: desc.rank] = entries


def store_strides(desc: _abi.PlanDesc, field: str, strides: Sequence[int] | None) -> None:
    if strides is None:
        return
    _store(desc, field, [within(stride, f"an entry of {field}", -(2**63), 2**63 - 1) for stride in strides])
    if not any(strides):
        raise ValueError(f"{field} are all 0, which the library would take for packed; for that, pass None")


def store_layouts(desc: _abi.PlanDesc, signal: Layout | None, spectrum: Layout | None, output: Layout | None) -> None:
    if output is not None and output.shift is not None:
        raise ValueError("output cannot have a shift of its own: it is shifted like the signal")
    for side, layout in (("signal", signal), ("spectrum", spectrum), ("output", output)):
        if layout is not None:
            _store_layout(desc, side, layout)


def _store_layout(desc: _abi.PlanDesc, side: str, layout: Layout) -> None:
    store_strides(desc, f"{side}_strides", layout.strides)
    for field, entries in ((f"{side}_extent", layout.extent), (f"{side}_origin", layout.origin)):
        if entries is not None:
            _store(desc, field, [unsigned(entry, f"an entry of {field}") for entry in entries])
    if layout.shift is not None:
        _store(desc, f"{side}_shift", [choose(shift, f"{side}_shift", _SHIFTS) for shift in layout.shift])
