"""The short-time Fourier transform and its inverse, with the arguments and values of PyTorch's."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._convert import choose
from .._errors import ArgumentError, Status
from .._graph import linear
from .._graph.linear import Edge, Overlap, Transform, extend
from .._graph.node import Node, broadcast, cast, compute, constant, positions
from .elementwise import apply
from .transforms import Request, transform
from .views import swapaxes

_EDGES: dict[str, Edge] = {"reflect": "reflect", "constant": "zero", "replicate": "nearest", "circular": "wrap"}
# Below this, PyTorch takes the windows as leaving a gap.
_LEAST_ENVELOPE = 1e-11


def _require(condition: bool, sentence: str) -> None:
    if not condition:
        raise ArgumentError(Status.INVALID_ARGUMENT, sentence)


class _Frames(NamedTuple):
    """The window covers `points` in the middle of each frame of `n_fft`."""

    n_fft: int
    hop: int
    points: int

    @property
    def left(self) -> int:
        return (self.n_fft - self.points) // 2

    def request(self, axis: int, *, is_real: bool, inverse: bool, normalized: bool) -> Request:
        norm: Any = "ortho" if normalized else "backward"
        return Request(Transform("real" if is_real else "complex", inverse, (axis,), (self.n_fft,), norm))


def _frames(n_fft: int, hop_length: int | None, win_length: int | None, window: Any) -> _Frames:
    n_fft = operator.index(n_fft)
    hop = n_fft // 4 if hop_length is None else operator.index(hop_length)
    points = n_fft if win_length is None else operator.index(win_length)
    _require(n_fft > 0, f"n_fft is {n_fft}, but must be at least 1")
    _require(hop > 0, f"hop_length is {hop}, but must be at least 1")
    _require(0 < points <= n_fft, f"win_length is {points}, but must be from 1 to n_fft ({n_fft})")
    shape = (points,) if window is None else tuple(window.shape)
    _require(shape == (points,), f"window has the shape {shape}, but win_length is {points}")
    return _Frames(n_fft, hop, points)


def stft(
    x: Node,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Node | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Node:
    frames = _frames(n_fft, hop_length, win_length, window)
    _require(x.ndim > 0, "x is a scalar, but must have an axis of time")
    _require(
        return_complex is None or bool(return_complex), "return_complex is false, but the result is always complex"
    )
    _require(align_to_window is None or not center, "align_to_window can be set only if center is false")
    axis, length = x.ndim - 1, x.shape[-1]
    edge, margin = (choose(pad_mode, "pad_mode", _EDGES), frames.n_fft // 2) if center else ("zero", 0)
    least = {"reflect": margin + 1, "wrap": margin, "nearest": 1}.get(edge, 0)
    _require(length >= least, f"x has {length} samples, but pad_mode {pad_mode!r} needs {least} for this n_fft")
    padded = length + 2 * margin
    _require(frames.n_fft <= padded, f"n_fft is {frames.n_fft}, but the signal has only {padded} samples")
    count = 1 + (padded - (frames.points if align_to_window else frames.n_fft)) // frames.hop

    start = 0 if align_to_window else frames.left - margin
    reached = extend(x, axis, start, (count - 1) * frames.hop + frames.points, edge)
    windowed = linear.frames(reached, axis, count, frames.points, frames.hop)
    windowed = windowed if window is None else apply("multiply", windowed, window)
    is_real = not windowed.dtype.is_complex if onesided is None else bool(onesided)
    _require(not (is_real and windowed.dtype.is_complex), "onesided is true, but x or window is complex")
    request = frames.request(axis + 1, is_real=is_real, inverse=False, normalized=normalized)
    return swapaxes(transform(extend(windowed, axis + 1, -frames.left, frames.n_fft), request), -1, -2)


def _kept(frames: _Frames, count: int, center: bool, length: int | None) -> tuple[int, int, int]:
    """Where the result begins in the signal that the frames cover, its length, and how much of that they cover."""
    start, covered = frames.n_fft // 2 if center else 0, frames.n_fft + frames.hop * (count - 1)
    length = covered - 2 * start if length is None else operator.index(length)
    _require(length >= 0, f"length is {length}, but must be at least 0")
    return start, length, min(length, covered - start)


def istft(
    x: Node,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Node | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Node:
    frames = _frames(n_fft, hop_length, win_length, window)
    _require(x.dtype.is_complex, f"x is {x.dtype}, but must be complex")
    _require(x.ndim >= 2 and x.shape[-1] > 0, f"x has the shape {x.shape}, but must end in frequencies and frames")
    _require(frames.hop <= frames.points, f"hop_length is {frames.hop}, but win_length is only {frames.points}")
    (bins, count), axis = x.shape[-2:], x.ndim - 1
    onesided = bins != frames.n_fft if onesided is None else onesided
    wanted = frames.n_fft // 2 + 1 if onesided else frames.n_fft
    _require(bins == wanted, f"x has {bins} frequencies, but n_fft and onesided call for {wanted}")
    _require(not (return_complex and onesided), "return_complex is true, but x is onesided")
    _require(
        return_complex or not (window and window.dtype.is_complex), "window is complex, but return_complex is false"
    )
    start, length, covered = _kept(frames, count, center, length)
    if window is None:
        check_envelope(np.ones(frames.points), count, n_fft, hop_length, center, length)

    request = frames.request(axis, is_real=not return_complex, inverse=True, normalized=normalized)
    parts = extend(transform(swapaxes(x, -1, -2), request), axis, frames.left, frames.points)
    parts = parts if window is None else apply("multiply", parts, window)
    weights = constant(1, parts.dtype.real) if window is None else cast(window, parts.dtype.like(window.dtype))
    overlap = Overlap(axis - 1, axis, frames.hop, frames.left - start, length)
    signal, envelope = (linear.overlap_add(broadcast(y, parts.shape), [overlap]) for y in (parts, weights * weights))
    if covered < length:
        envelope = compute("where", compute("less", positions(length, axis, x.ndim), covered), envelope, 1)
    return linear.reshape(signal / envelope, (*x.shape[:-2], length))


def check_envelope(
    window: NDArray[Any], count: int, n_fft: int, hop_length: int | None, center: bool, length: int | None
) -> None:
    """Refuses windows that leave a gap. Frames far from both ends repeat their neighbours, so they are left out."""
    frames = _frames(n_fft, hop_length, len(window), window)
    start, _, covered = _kept(frames, count, center, length)
    skipped = max(min(count, (start + covered) // frames.hop) - 2 * (frames.n_fft // frames.hop + 2), 0)
    covered -= skipped * frames.hop
    envelope = np.zeros(start + covered + 2 * frames.n_fft, np.result_type(window, float))
    for first in range(0, min((count - skipped) * frames.hop, start + covered), frames.hop):
        envelope[first + frames.left :][: frames.points] += np.square(window, dtype=envelope.dtype)
    least = abs(envelope[start : start + covered]).min(initial=1)
    _require(least >= _LEAST_ENVELOPE, "the windows add up to zero at some samples, so those cannot be recovered")
