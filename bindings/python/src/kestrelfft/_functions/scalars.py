"""Python's numbers in a traced call.

A number that is an argument stays a variable for as long as only arithmetic is done with it. A tape records that
arithmetic, and repeats it for each later call. Any other use *fixes* the argument: its value joins the cache's key.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

NUMBERS = (int, float, complex, np.number)


def identity_of(number: Any) -> object:
    """Unlike the number itself, this tells 1 from 1.0 and 0.0 from -0.0, and takes a NaN as equal to itself."""
    return type(number), repr(number)


class Tape:
    def __init__(self, numbers: Sequence[Any]) -> None:
        self.values = list(numbers)
        self.fixed: set[int] = set()
        self._constants: dict[object, int] = {}
        self._steps: list[tuple[int, Callable[..., Any], list[int]]] = []
        self._scalars: dict[tuple[Callable[[Any], float], int], int] = {}

    @property
    def has_numpy_constants(self) -> bool:
        return any(isinstance(self.values[position], np.generic) for position in self._constants.values())

    def position(self, number: Any) -> int:
        if isinstance(number, Variable) and number._tape is self:
            return number._position
        number = fixed(number)
        if identity_of(number) not in self._constants:
            self._constants[identity_of(number)] = len(self.values)
            self.values.append(number)
        return self._constants[identity_of(number)]

    def record(self, function: Callable[..., Any], *operands: Any) -> int:
        positions = list(map(self.position, operands))
        self.values.append(function(*(self.values[position] for position in positions)))
        self._steps.append((len(self.values) - 1, function, positions))
        return len(self.values) - 1

    def scalar(self, convert: Callable[[Any], float], number: Any) -> int:
        """The place of `convert(number)` among the real numbers that each call gives its plans."""
        return self._scalars.setdefault((convert, self.position(number)), len(self._scalars))

    def replay(self, numbers: Sequence[Any]) -> list[float]:
        values = [*numbers, *self.values[len(numbers) :]]
        for target, function, positions in self._steps:
            values[target] = function(*[values[position] for position in positions])
        return [convert(values[position]) for convert, position in self._scalars]


def fixed(value: Any) -> Any:
    """Anything but a variable stays as it is."""
    if not isinstance(value, Variable):
        return value
    value._tape.fixed |= value._arguments
    return sample(value)


def sample(value: Any) -> Any:
    """The value in this call, for the sake of its type."""
    return value._tape.values[value._position] if isinstance(value, Variable) else value


def is_imaginary(number: Any) -> bool:
    """Whether its real part is 0 in every call."""
    if isinstance(number, Variable):
        return number._is_imaginary
    return isinstance(number, complex | np.complexfloating) and number.real == 0


def _fixing(function: Callable[..., Any], *, reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        return function(*map(fixed, operands[::-1] if reflected else operands))

    return method


def _recorded(function: Callable[..., Any], *, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Variable, *others: Any) -> Any:
        operands = (*others, self) if reflected else (self, *others)
        if any(hasattr(other, "_takes_variables") for other in others):
            return NotImplemented
        # Other powers may be integers, floats or complex numbers, depending on the values.
        is_steady = function is not operator.pow or (type(operands[1]) is int and operands[1] >= 0)
        if not is_steady or not all(isinstance(other, NUMBERS) for other in others):
            return function(*map(fixed, operands))
        own = [each for each in operands if isinstance(each, Variable) and each._tape is self._tape]
        arguments = frozenset().union(*(each._arguments for each in own))
        complex_ones = [each for each in operands if isinstance(each, complex | np.complexfloating)]
        stays_imaginary = function in (operator.mul, operator.truediv, operator.neg) and len(complex_ones) == 1
        position = self._tape.record(function, *operands)
        return Variable(self._tape, position, arguments, stays_imaginary and is_imaginary(complex_ones[0]))

    return method


def _compared(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def method(self: Variable, other: Any) -> Any:
        return NotImplemented if hasattr(other, "_takes_variables") else function(fixed(self), fixed(other))

    return method


class Variable:
    """Stands for a number, and passes isinstance() as one. A real subclass would let C code read it unnoticed."""

    def __init__(self, tape: Tape, position: int, arguments: frozenset[int], is_imaginary: bool = False) -> None:
        self._tape, self._position, self._arguments, self._is_imaginary = tape, position, arguments, is_imaginary

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(sample(self))

    def __getattr__(self, name: str) -> Any:
        getattr(sample(self), name)
        return getattr(fixed(self), name)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return getattr(ufunc, method)(*map(fixed, inputs), **options)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(fixed(self), dtype)


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(Variable, f"__{_name}__", _recorded(getattr(operator, _name)))
    setattr(Variable, f"__r{_name}__", _recorded(getattr(operator, _name), reflected=True))
for _name in ("neg", "pos", "abs"):
    setattr(Variable, f"__{_name}__", _recorded(getattr(operator, _name)))
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Variable, f"__{_name}__", _compared(getattr(operator, _name)))
for _function in (bool, int, float, complex, hash, repr, str, format, round, operator.index):
    setattr(Variable, f"__{_function.__name__}__", _fixing(_function))
