"""Reads the arguments of scipy.fft's functions, and raises the same classes of exception."""

import operator
import os
from collections.abc import Iterable
from numbers import Number
from typing import Any, Literal, SupportsIndex, TypeAlias

from .._convert import choose, within

Norm: TypeAlias = Literal["backward", "ortho", "forward"]
Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
# The length of the signal on each transformed axis, in the caller's order: a real transform halves the last.
Lengths: TypeAlias = dict[int, int]

_NORMS: dict[str | None, Norm] = {None: "backward", "backward": "backward", "ortho": "ortho", "forward": "forward"}


def read_norm(norm: str | None) -> Norm:
    return choose(norm, "norm", _NORMS)


def read_type(type: int) -> int:
    return within(type, "type", 1, 4)


def check_workers(workers: int | None) -> None:
    """The device has no use for the value, but code that is wrong under SciPy should not pass here."""
    if workers is not None:
        lowest = -(os.cpu_count() or 1)
        if within(workers, "workers", lowest, 2**63) == 0:
            raise ValueError("workers cannot be 0")


def lengths_1d(shape: tuple[int, ...], n: SupportsIndex | None, axis: SupportsIndex, *, halved: bool) -> Lengths:
    """`halved` says that the input is half a spectrum, whose signal is by default of even length."""
    index = operator.index(axis)
    if not -len(shape) <= index < len(shape):
        raise IndexError(f"axis is {index}, but the array has {len(shape)} dimensions")
    default = 2 * (shape[index] - 1) if halved else shape[index]
    return _checked({index % len(shape): default if n is None else operator.index(n)})


def lengths_nd(shape: tuple[int, ...], s: Integers | None, axes: Integers | None, *, halved: bool) -> Lengths:
    rank = len(shape)
    sizes = None if s is None else _integers(s, "s")
    if axes is not None:
        chosen = [within(axis, "an entry of axes", -rank, rank - 1) % rank for axis in _integers(axes, "axes")]
        if len(set(chosen)) < len(chosen):
            raise ValueError(f"axes names an axis twice: {chosen}")
        if chosen and sizes is not None and len(sizes) != len(chosen):
            raise ValueError(f"s has {len(sizes)} entries, but axes has {len(chosen)}")
    elif sizes is not None and len(sizes) > rank:
        raise ValueError(f"s has {len(sizes)} entries, but the array has {rank} dimensions")
    else:
        chosen = list(range(0 if sizes is None else rank - len(sizes), rank))

    given = dict(zip(chosen, sizes or (), strict=False))
    lengths = _checked({axis: shape[axis] if given.get(axis, -1) == -1 else given[axis] for axis in chosen})
    if halved and chosen and sizes is None:
        # Unlike irfft, SciPy's irfftn makes one point of one bin.
        lengths[chosen[-1]] = max(2 * (shape[chosen[-1]] - 1), 1)
    return lengths


def _integers(value: Any, name: str) -> list[int]:
    entries: Any = [value] if isinstance(value, Number) else value
    try:
        return [operator.index(entry) for entry in entries]
    except TypeError:
        raise ValueError(f"{name} is {value!r}, but must be an integer or a sequence of integers") from None


def _checked(lengths: Lengths) -> Lengths:
    for axis, length in lengths.items():
        if length < 1:
            # Callers of SciPy and NumPy match on these first words.
            raise ValueError(f"invalid number of data points ({length}) on axis {axis}: a transform needs at least 1")
    return lengths
