"""scipy.signal.fftconvolve, by the lengths that the planner estimates to be fastest.

An axis is either padded and transformed whole, or cut into overlapping blocks. With a filter of 100 points and blocks
of 1,024, each block's first 99 results have wrapped around and are dropped. So the blocks begin 925 points apart, and
what they keep is laid end to end. That is *overlap-save*, and it takes one pass however long the signal is.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._fusion.program import compile_program
from .._graph import linear
from .._graph.dtypes import FLOAT64
from .._graph.layout import Layout, packed_strides, replaced
from .._graph.linear import MAX_RANK, Overlap, Transform, extend
from .._graph.node import Node, argument, broadcast, cast, constant
from .arguments import lengths_nd
from .context import current
from .elementwise import apply
from .transforms import Request, transform

# Shorter blocks would be read in pieces too small for the memory.
_SHORTEST_BLOCK = 64


class _Axis(NamedTuple):
    """The lengths of the signal and the filter, and the part of their full convolution that is wanted."""

    number: int
    signal: int
    filter: int
    kept: range

    @property
    def least_length(self) -> int:
        """At which what wraps around misses the kept part."""
        return max(self.kept.stop, self.signal + self.filter - 1 - self.kept.start, self.signal, self.filter)


def fftconvolve(a: Node, b: Node, mode: str = "full", axes: Any = None) -> Node:
    if a.ndim != b.ndim:
        raise ValueError("a and b should have the same dimensionality")
    if mode not in ("full", "same", "valid"):
        raise ValueError("acceptable mode flags are 'valid', 'same', or 'full'")
    if 0 in a.shape + b.shape:
        return broadcast(constant(0, current().rules.inexact(a.dtype) if a.dtype.is_inexact else FLOAT64), (0,))
    named = sorted(lengths_nd(a.shape, None, axes, halved=False))
    if axes is not None and not named:
        raise ValueError("when provided, axes cannot be empty")
    # Along an axis with one point, a convolution is a product.
    convolved = [axis for axis in named if 1 not in (a.shape[axis], b.shape[axis])]
    pairs = list(zip(a.shape, b.shape, strict=True))
    if any(n != m and 1 not in (n, m) for axis, (n, m) in enumerate(pairs) if axis not in convolved):
        raise ValueError(f"incompatible shapes for a and b: {a.shape} and {b.shape}")
    if mode == "valid" and {-1, 1} <= {(n > m) - (n < m) for n, m in (pairs[axis] for axis in convolved)}:
        raise ValueError("For 'valid' mode, one must be at least as large as the other in every dimension")

    kept = [_kept(mode, n, m, axis in convolved) for axis, (n, m) in enumerate(pairs)]
    if convolved:
        rules = current().rules
        a, b = (cast(x, rules.inexact(x.dtype).working) for x in (a, b))
        dtype = apply("multiply", *(constant(0, x.dtype) for x in (a, b))).dtype
        a, b = (cast(x, dtype.like(x.dtype)) for x in (a, b))
        signal, filter = sorted((a, b), key=lambda x: -math.prod(x.shape[axis] for axis in convolved))
        along = [_Axis(axis, signal.shape[axis], filter.shape[axis], kept[axis]) for axis in convolved]
        result = _convolve(signal, filter, along, _fastest(signal, filter, along))
    else:
        result = apply("multiply", a, b)
    for axis in set(range(a.ndim)) - set(convolved):
        result = linear.sliced(result, axis, kept[axis])
    return result


def _kept(mode: str, n: int, m: int, is_convolved: bool) -> range:
    full = n + m - 1 if is_convolved else max(n, m)
    count = n if mode == "same" else abs(n - m) + 1 if mode == "valid" and is_convolved else full
    return range((full - count) // 2, (full - count) // 2 + count)


def _convolve(signal: Node, filter: Node, along: Sequence[_Axis], lengths: Sequence[int]) -> Node:
    """An axis goes in blocks if its length is too short for the whole."""
    shape = replaced(tuple(map(max, signal.shape, filter.shape)), {axis.number: len(axis.kept) for axis in along})
    axes, crops = [], []
    overlaps: list[Overlap] = []
    for axis, length in zip(along, lengths, strict=True):
        number = axis.number + len(overlaps)
        if length >= axis.least_length:
            crops.append(axis.kept)
        else:
            hop, count = length - axis.filter + 1, -(-len(axis.kept) // (length - axis.filter + 1))
            reached = extend(signal, number, axis.kept.start - axis.filter + 1, (count - 1) * hop + length)
            signal = linear.frames(reached, number, count, length, hop)
            filter = linear.reshape(filter, (*filter.shape[:number], 1, *filter.shape[number:]))
            overlaps.append(Overlap(number, number + 1, hop, 0, len(axis.kept)))
            crops.append(range(axis.filter - 1, length))
            number += 1
        axes.append(number)

    is_complex = signal.dtype.is_complex or filter.dtype.is_complex
    how = Transform("complex" if is_complex else "real", False, tuple(axes), tuple(lengths), "backward")
    product = transform(signal, Request(how)) * transform(filter, Request(how))
    result = transform(product, Request(how._replace(inverse=True)))
    for number, crop in zip(axes, crops, strict=True):
        result = linear.sliced(result, number, crop)
    return linear.reshape(linear.overlap_add(result, overlaps), shape)


def _smooth_length(least: int, primes: Sequence[int]) -> int:
    """The first even length from `least` on that has no other odd factors."""
    odd_parts = [1]
    for prime in primes:
        odd_parts = [part * prime**k for part in odd_parts for k in range(int(math.log(least, prime)) + 2)]
    return min(part << max((-(-least // part) - 1).bit_length(), 1) for part in odd_parts)


def _block_lengths(along: Sequence[_Axis], whole: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Longer and longer ones, for as long as some axis has several blocks."""
    for doublings in itertools.count():
        blocks = (max(_smooth_length(2 * axis.filter, ()), _SHORTEST_BLOCK) << doublings for axis in along)
        lengths = tuple(n if n < axis.least_length else w for axis, n, w in zip(along, blocks, whole, strict=True))
        if lengths == tuple(whole):
            return
        yield lengths


def _fastest(signal: Node, filter: Node, along: Sequence[_Axis]) -> tuple[int, ...]:
    operands = [argument(number, x.shape, x.dtype) for number, x in enumerate((signal, filter))]
    layouts = [Layout(x.shape, x.dtype, packed_strides(x.shape)) for x in operands]
    times: dict[tuple[int, ...], float] = {}

    def time(lengths: tuple[int, ...]) -> float:
        if lengths not in times:
            estimate = current().estimate
            program = compile_program([_convolve(operands[0], operands[1], along, lengths)], layouts, estimate)
            times[lengths] = sum(estimate(step.spec).seconds for step in program.steps)
        return times[lengths]

    padded = (tuple(_smooth_length(axis.least_length, primes) for axis in along) for primes in ((), (3,), (3, 5, 7)))
    whole, last = min(padded, key=time), math.inf
    for lengths in _block_lengths(along, whole) if signal.ndim + len(along) <= MAX_RANK else ():
        # Longer blocks overlap less, until they no longer fit a workgroup.
        if last <= (last := time(lengths)):
            break
    return min(times, key=times.__getitem__)
