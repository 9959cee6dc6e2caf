"""The transforms of scipy.fft."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any, NamedTuple

from .._errors import ArgumentError, Status, UnsupportedError
from .._graph import linear
from .._graph.linear import MAX_RANK, Transform, extend
from .._graph.node import Node, cast, compute, constant, joined, positions
from .arguments import Lengths, Norm
from .context import current

_MAX_LENGTH = 2**30
_OPPOSITE_NORMS: dict[Norm, Norm] = {"backward": "forward", "ortho": "ortho", "forward": "backward"}
# With a batch axis before, between and after them, this many transformed axes always fit a plan.
_AXES_PER_PLAN = (MAX_RANK - 1) // 2


class Fourier(NamedTuple):
    """A family of transforms. The hfft ones are `conjugated`: real transforms with the other exponent and norm."""

    kind: Any
    inverse: bool
    conjugated: bool = False

    @property
    def takes_half_spectrum(self) -> bool:
        return self.kind == "real" and self.inverse


class Trigonometric(NamedTuple):
    """A family of cosine or sine transforms: `prefix` is "dct" or "dst"."""

    prefix: str
    inverse: bool


class Request(NamedTuple):
    """What a call asks for: the transform, whether its spectrum is conjugated, and a factor for its result."""

    how: Transform
    conjugated: bool = False
    factor: float = 1.0


def fourier(family: Fourier, lengths: Lengths, norm: Norm) -> Request:
    if family.kind == "real" and not lengths:
        raise ValueError("a real transform needs at least one axis")
    norm = _OPPOSITE_NORMS[norm] if family.conjugated else norm
    return Request(
        Transform(family.kind, family.inverse, tuple(lengths), tuple(lengths.values()), norm), family.conjugated
    )


def trigonometric(
    family: Trigonometric, type: int, lengths: Lengths, norm: Norm, orthogonalize: bool | None
) -> Request:
    r2r, inverse = f"{family.prefix}{type}", family.inverse
    if r2r == "dct1" and 1 in lengths.values():
        raise ArgumentError(Status.INVALID_ARGUMENT, "a DCT of type 1 needs at least 2 points on each axis")
    how = Transform("r2r", inverse, tuple(lengths), tuple(lengths.values()), norm, r2r)
    # A plan orthogonalises exactly if its norm is "ortho". The other combinations differ from a plan by a factor.
    if orthogonalize is None or bool(orthogonalize) == (norm == "ortho"):
        return Request(how)
    ends = {"dct1": -1, "dst1": 1}.get(r2r, 0)
    root_of_period = math.prod(math.sqrt(2 * (length + ends)) for length in how.lengths)
    unscaled = norm == ("forward" if inverse else "backward")
    factor = root_of_period if unscaled else 1 / root_of_period
    return Request(how._replace(norm="ortho" if orthogonalize else "none"), factor=factor)


def transform(x: Node, request: Request) -> Node:
    """Along any number of axes, each padded or cropped to its length."""
    how, conjugated, factor = request
    if how.kind == "real" and not how.inverse and x.dtype.is_complex:
        raise TypeError(f"x is {x.dtype}, but this transform takes real numbers")
    if not how.axes:
        return linear.copy(x)
    if max(how.lengths) > _MAX_LENGTH:
        raise UnsupportedError(
            Status.UNSUPPORTED, f"an axis has {max(how.lengths)} points, but the limit is {_MAX_LENGTH}"
        )

    x = cast(x, current().rules.inexact(x.dtype).working)
    x = compute("conjugate", x) if conjugated and x.dtype.is_complex else x
    if how.kind == "r2r" and x.dtype.is_complex:
        return linear.reinterpret(transform(linear.reinterpret(x), request))
    for axis, length in enumerate(how.input_shape(x.shape)):
        x = extend(x, axis, 0, length)
    groups = _groups(how, x.ndim)
    result = functools.reduce(linear.transform, groups, x)
    if len(groups) > 1 and result.dtype.is_complex and not x.dtype.is_complex:
        result = _with_real_mirror_bins(result, how)
    if conjugated and result.dtype.is_complex:
        # Unlike the conjugate, this leaves the imaginary part of a real bin at +0.0.
        result = joined(compute("real", result), 0 - compute("imag", result))
    return result if factor == 1 else result * factor


def _groups(how: Transform, ndim: int) -> list[Transform]:
    """Transforms are separable, norms included, so what one plan might not hold is done a few axes at a time."""
    *others, last = zip(how.axes, how.lengths, strict=True)
    items = [(axis, length) for axis, length in others if length > 1 or how.kind == "r2r"] + [last]
    size = _AXES_PER_PLAN if ndim > MAX_RANK else MAX_RANK
    groups: list[Transform] = []
    for end in range(len(items), 0, -size):
        axes, lengths = zip(*items[max(end - size, 0) : end], strict=True)
        kind = "complex" if how.kind == "real" and groups else how.kind
        groups.append(how._replace(kind=kind, axes=axes, lengths=lengths))
    # The real transform comes first on the way to a spectrum, and last on the way back.
    return groups[::-1] if how.inverse else groups


def _with_real_mirror_bins(spectrum: Node, how: Transform) -> Node:
    """A real signal's spectrum is real where k = -k on every axis. One plan sees to that, but a series does not."""
    indices = [positions(spectrum.shape[axis], axis, spectrum.ndim) for axis in how.axes]
    on_axes = (compute("equal", k, 0) + compute("equal", k * 2, n) for k, n in zip(indices, how.lengths, strict=True))
    is_mirror_bin = functools.reduce(operator.mul, on_axes)
    imaginary = compute("where", is_mirror_bin, constant(0, spectrum.dtype.real), compute("imag", spectrum))
    return joined(compute("real", spectrum), imaginary)
