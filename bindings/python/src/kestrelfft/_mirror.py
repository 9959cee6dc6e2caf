"""Makes exactly real those bins of a real signal's spectrum that are their own mirror image.

Such a spectrum has X[-k] = conj(X[k]), so X[k] is real where k = -k: where, on every transformed axis, k is 0 or half
of an even length. A complex plan leaves rounding errors in their imaginary parts, and conjugation leaves -0.0.

These bins form a strided array, of 2 points on each even axis and all points of each batch axis. One command stores
zeros there, and touches nothing else.
"""

import itertools
from typing import NamedTuple

from . import _abi
from ._arguments import Lengths
from ._handles import Buffer, Plan
from ._operand import Operand, real_dtype
from ._plan import Layout


class _Run(NamedTuple):
    """Equally spaced bins. The stride counts real numbers."""

    length: int
    stride: int


def make_mirror_bins_real(spectrum: Operand, lengths: Lengths) -> None:
    """Changes a packed spectrum, whole or half, in place. `lengths` are those of the signal."""
    pool, itemsize = spectrum.buffer.pool, real_dtype(spectrum.dtype).itemsize
    runs = _runs(spectrum, lengths)
    # A plan needs one axis to transform. If the others cannot hold all runs, the shortest become a loop.
    longest = sorted(runs, reverse=True)[: _abi.MAX_RANK - 1]
    planned, looped = [run for run in runs if run in longest], [run for run in runs if run not in longest]
    # A one-point DCT-III is a copy: here of a single zero, to every imaginary part.
    with (
        Buffer(pool, itemsize) as zero,
        Plan(
            pool.device,
            [*(run.length for run in planned), 1],
            kind="r2r",
            precision=spectrum.precision,
            axes=(-1,),
            norm="none",
            r2r="dct3",
            signal=Layout(strides=[*(0 for _ in planned), 1]),
            spectrum=Layout(strides=[*(run.stride for run in planned), 1]),
            prepare=(),
        ) as plan,
    ):
        for starts in itertools.product(*(range(0, run.length * run.stride, run.stride) for run in looped)):
            pool.device.queue.fft(plan, zero, spectrum.buffer.view((sum(starts) + 1) * itemsize))


def _runs(spectrum: Operand, lengths: Lengths) -> list[_Run]:
    """The fewest runs that describe the bins, the outermost first."""
    runs: list[_Run] = []
    for axis, (held, stride) in enumerate(zip(spectrum.shape, spectrum.strides, strict=True)):
        if axis not in lengths:
            run = _Run(held, 2 * stride)
        elif lengths[axis] % 2 == 0:
            run = _Run(2, lengths[axis] * stride)
        else:
            continue
        if runs and runs[-1].stride == run.length * run.stride:
            runs[-1] = _Run(runs[-1].length * run.length, run.stride)
        elif run.length > 1:
            runs.append(run)
    return runs
