"""The commands of which every transform function is made. Each leaves its input alone, and gives a new operand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from . import _abi
from ._arguments import Lengths
from ._handles import Buffer, Plan
from ._mirror import make_mirror_bins_real
from ._operand import Operand, complex_dtype, packed_strides, real_dtype, upload
from ._plan import Kind, Layout, PlanNorm

# With a batch axis before, between and after them, this many transformed axes always fit a plan.
_AXES_PER_PLAN = (_abi.MAX_RANK - 1) // 2


class Step(NamedTuple):
    kind: Kind
    inverse: bool
    norm: PlanNorm
    r2r: str | None = None

    def input_lengths(self, lengths: Lengths) -> Lengths:
        """How many points of each transformed axis the step reads."""
        return _halve_last(lengths) if self.kind == "real" and self.inverse else lengths

    def output_shape(self, shape: tuple[int, ...], lengths: Lengths) -> tuple[int, ...]:
        written = _halve_last(lengths) if self.kind == "real" and not self.inverse else lengths
        return tuple(written.get(axis, length) for axis, length in enumerate(shape))

    def output_dtype(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        if self.kind == "r2r":
            return dtype
        return real_dtype(dtype) if self.kind == "real" and self.inverse else complex_dtype(dtype)


class _Axis(NamedTuple):
    length: int
    # How many of its points the input holds. As in a plan, 0 on a batch axis.
    extent: int
    input_stride: int
    output_stride: int


def _halve_last(lengths: Lengths) -> Lengths:
    last = next(reversed(lengths))
    return {**lengths, last: lengths[last] // 2 + 1}


def transform(source: Operand, step: Step, lengths: Lengths) -> Operand:
    """Transforms along any number of axes, each padded or cropped to its length, into a packed result."""
    shape = step.output_shape(source.shape, lengths)
    axes = _plan_axes(source, step, lengths, shape)
    if len(axes) > _abi.MAX_RANK:
        return _transform_in_groups(source, step, lengths)

    given = Layout(strides=[axis.input_stride for axis in axes], extent=[axis.extent for axis in axes])
    wanted = Layout(strides=[axis.output_stride for axis in axes])
    device = source.buffer.pool.device
    # The device caches plans, so asking again is cheap.
    with Plan(
        device,
        [axis.length for axis in axes],
        kind=step.kind,
        precision=source.precision,
        axes=[index for index, axis in enumerate(axes) if axis.extent],
        norm=step.norm,
        r2r=step.r2r,
        signal=wanted if step.inverse else given,
        spectrum=given if step.inverse else wanted,
        prepare=(),
    ) as plan:
        result = Operand.allocate(source.buffer.pool, step.output_dtype(source.dtype), shape)
        run = device.queue.ifft if step.inverse else device.queue.fft
        run(plan, source.buffer, result.buffer)
    return result


def _plan_axes(source: Operand, step: Step, lengths: Lengths, output_shape: tuple[int, ...]) -> list[_Axis]:
    """The fewest axes that describe the step: batch axes of one item are dropped, and neighbours merged."""
    order = list(range(len(source.shape)))
    if step.kind == "real":
        # A plan halves the last of its transformed axes.
        order.insert(max(lengths), order.pop(next(reversed(lengths))))
    read, output_strides = step.input_lengths(lengths), packed_strides(output_shape)
    axes: list[_Axis] = []
    for index in order:
        held, strides = source.shape[index], (source.strides[index], output_strides[index])
        if index in lengths:
            axes.append(_Axis(lengths[index], min(held, read[index]), *strides))
        elif held > 1:
            batch = _Axis(held, 0, *strides)
            if axes and _continues(axes[-1], batch):
                batch = batch._replace(length=axes.pop().length * held)
            axes.append(batch)
    return axes


def _continues(outer: _Axis, inner: _Axis) -> bool:
    return (
        outer.extent == 0
        and outer.input_stride == inner.length * inner.input_stride
        and outer.output_stride == inner.length * inner.output_stride
    )


def _transform_in_groups(source: Operand, step: Step, lengths: Lengths) -> Operand:
    """Transforms are separable, norms included, so what one plan cannot describe is done a few axes at a time."""
    items, takes_real = list(lengths.items()), step.kind == "real" and not step.inverse
    stages = []
    if step.kind == "real":
        stages.append((step, dict([items.pop()])))
        step = step._replace(kind="complex")
    stages += [(step, dict(items[start : start + _AXES_PER_PLAN])) for start in range(0, len(items), _AXES_PER_PLAN)]
    # The real stage comes first on the way to a spectrum, and last on the way back.
    for stage, group in reversed(stages) if step.inverse else stages:
        source = transform(source, stage, group)
    if takes_real:
        make_mirror_bins_real(source, lengths)
    return source


def to_complex(source: Operand) -> Operand:
    """The real transform of one point is that point as a complex number."""
    column = replace(source, shape=(source.span, 1), strides=(1, 1))
    widened = transform(column, Step("real", inverse=False, norm="none"), {1: 1})
    return replace(source, buffer=widened.buffer, dtype=widened.dtype)


def conjugate(source: Operand) -> Operand:
    return _multiply_parts(source, (1.0, -1.0))


def scale(source: Operand, factor: float) -> Operand:
    return _multiply_parts(source, (factor,))


def _multiply_parts(source: Operand, factors: Sequence[float]) -> Operand:
    """Multiplies the real numbers in memory by `factors` in turn: a window on the identity, a one-point DCT-III."""
    pool, real, nbytes = source.buffer.pool, real_dtype(source.dtype), source.span * source.dtype.itemsize
    window = upload(np.array(factors), real, pool)
    with Plan(
        pool.device,
        (nbytes // window.buffer.nbytes, len(factors), 1),
        kind="r2r",
        precision=source.precision,
        axes=(2,),
        norm="none",
        r2r="dct3",
        window_strides=(0, 1, 1),
        prepare=(),
    ) as plan:
        product = Buffer(pool, nbytes)
        pool.device.queue.fft(plan, source.buffer, product, window=window.buffer)
    return replace(source, buffer=product)
