"""Checked conversions between Python's values and C's. ctypes itself would wrap integers that do not fit."""

import ctypes
import dataclasses
import math
import operator
from collections.abc import Mapping
from typing import Any, SupportsIndex, TypeVar

from . import _abi

_Value = TypeVar("_Value")


def within(value: SupportsIndex, name: str, lowest: int, highest: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not lowest <= number <= highest:
        raise ValueError(f"{name} is {number}, but must be from {lowest} to {highest}")
    return number


def unsigned(value: SupportsIndex, name: str, bits: int = 64) -> int:
    return within(value, name, 0, 2**bits - 1)


def limit(value: SupportsIndex | None, name: str, bits: int = 64) -> int:
    """C writes the default as 0, so a limit of 0 would silently be none."""
    return 0 if value is None else within(value, name, 1, 2**bits - 1)


def choose(value: Any, name: str, choices: Mapping[Any, _Value]) -> _Value:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, choices))}")
    return choices[value]


def flags(*wishes: tuple[bool, int]) -> int:
    return sum(bit for wanted, bit in wishes if wanted)


def nanoseconds(timeout: float | None) -> int:
    if timeout is None:
        return _abi.FOREVER
    if not timeout >= 0:
        raise ValueError(f"timeout is {timeout}, but must be None or at least 0 seconds")
    return math.ceil(min(timeout * 1e9, _abi.FOREVER))


def same_fields(record: type[Any], struct: ctypes.Structure) -> dict[str, Any]:
    """The values in `struct` of the fields of the dataclass `record`."""
    return {field.name: getattr(struct, field.name) for field in dataclasses.fields(record)}
