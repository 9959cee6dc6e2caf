"""Seeded random jobs, which run under any module that has the package's functions."""

import math
import random
from typing import NamedTuple

import numpy as np
from libraries import NUMPY
from support import noise

LENGTHS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16)
ALL_DTYPES = ("f4", "f4", "f4", "c8", "c8", "c8", "f8", "c16", "f2", "i1", "u1", "i2", "u2", "i4", "i8", "?")
# Of an error, as a part of the largest value that went into a result.
TOLERANCES = {2: 2e-3, 4: 2e-6, 8: 1e-14}
MOST_POINTS = 4000


class Known(NamedTuple):
    """A value's name, what NumPy makes of it, and how far off it may be. Only an exact one is compared or rounded."""

    name: str
    array: np.ndarray
    error: float


class Job:
    """`source` defines job(xp, *inputs). With `double`, all is smooth and in double precision."""

    def __init__(self, seed, *, double=False):
        self._random, self._double = random.Random(seed), double
        self.inputs, self._known, self._lines = [], [], []
        shape = tuple(self._random.choices(LENGTHS, k=self._random.choice((1, 2, 2, 3, 3, 4))))
        last = self._input(shape[-3:] if math.prod(shape) > MOST_POINTS else shape)
        steps = [
            self._unary,
            self._binary,
            self._binary,
            self._view,
            self._view,
            self._shift,
            self._transform,
            self._convolution,
        ]
        steps += [self._sum, self._exact][: 1 if double else 2]
        for _ in range(self._random.randint(1, 7)):
            operand = last if self._random.random() < 0.8 else self._random.choice(self._known)
            last = self._random.choice(steps)(operand) or last
        self.results = [
            last,
            *self._random.sample(self._known, min(self._random.choice((0, 0, 1, 2)), len(self._known))),
        ]
        parameters = ", ".join(f"x{number}" for number in range(len(self.inputs)))
        body = [*self._lines, f"return {', '.join(result.name for result in self.results)},"]
        self.source = f"def job(xp, {parameters}):\n" + "".join(f"    {line}\n" for line in body)
        names = {}
        exec(self.source, names)
        self.run = names["job"]

    def check(self, arrays):
        for result, actual in zip(self.results, arrays, strict=True):
            assert (actual.shape, actual.dtype) == (result.array.shape, result.array.dtype), self.source
            wide = [array.astype("c16" if result.error else array.dtype) for array in (actual, result.array)]
            assert (abs(wide[0] - wide[1]) <= result.error if result.error else wide[0] == wide[1]).all(), self.source

    def _input(self, shape):
        dtype = np.dtype(self._random.choice(("f8", "c16") if self._double else ALL_DTYPES))
        values = noise(shape, "c16" if dtype.kind == "c" else "f8", self._random.getrandbits(32))
        values = values > 0 if dtype.kind == "b" else values if dtype.kind in "fc" else (100 * values).astype("i8")
        self.inputs.append(np.asarray(values).astype(dtype))
        self._known.append(Known(f"x{len(self.inputs) - 1}", self.inputs[-1], 0.0))
        return self._known[-1]

    def _add(self, text, *operands, gain=1.0, is_exact=False):
        """`gain` bounds how much the step magnifies errors. A step is left out if NumPy refuses it, if it overflows, or
        if its errors could hide a wrong result."""
        text = text.format(*(operand.name for operand in operands))
        try:
            with np.errstate(all="raise"):
                array = np.asarray(eval(text, {"xp": NUMPY, **{known.name: known.array for known in operands}}))
        except (TypeError, ValueError, ArithmeticError, IndexError):
            return None
        if array.size > MOST_POINTS or array.dtype == "u8" or not np.isfinite(array).all():
            return None
        error = gain * sum(operand.error for operand in operands)
        if array.dtype.kind in "fc" and not is_exact:
            arrays = [array, *(known.array for known in operands)]
            tolerance = max(TOLERANCES[each.real.itemsize] for each in arrays if each.dtype.kind in "fc")
            error += tolerance * max(map(largest, arrays))
        if error > 0.02 * largest(array):
            return None
        self._known.append(Known(f"v{len(self._lines)}", array, error))
        self._lines.append(f"{self._known[-1].name} = {text}")
        return self._known[-1]

    def _other(self, x):
        """Something that broadcasts against `x`."""
        alike = [known for known in self._known if known.array.shape == x.array.shape]
        if self._random.random() < 0.3:
            return self._random.choice(alike)
        shape = [1 if self._random.random() < 0.3 else length for length in x.array.shape]
        shape = (
            shape[self._random.randint(0, len(shape)) :]
            if self._random.random() < 0.5
            else [2, *shape][self._random.random() < 0.9 :]
        )
        other = self._input(tuple(shape))
        if shape and self._random.random() < 0.3:
            other = (
                self._add(
                    self._random.choice(("xp.fftshift({})", "xp.roll({}, 2, -1)", "xp.flip({})")), other, is_exact=True
                )
                or other
            )
        return other

    def _unary(self, x):
        size = largest(x.array)
        gentle = ["abs({})", "-{}", "xp.conj({})", "xp.real({})", "xp.imag({})", "{} * 0.75", "2 - {}", "{} * 0.5j"]
        gentle += ["{} / 3", "(0.5 - 0.25j) + {}", "xp.sqrt(abs({}) + 1.0)", "xp.log10(2.0 + abs({} * 1.0))"]
        gentle += [
            "xp.cos(xp.real({}))",
            "xp.tanh(xp.real({}))",
            "xp.exp(1j * xp.real({}))",
            "xp.maximum(xp.real({}), 0.1)",
        ]
        gentle += ["xp.clip(xp.real({}), -0.3, 0.4)", "1 / (1.5 + abs({} * 1.0))"]
        text = self._random.choice([*gentle, "abs({} * 1) ** 2", "{} ** 3"])
        return self._add(text, x, gain=1.0 if text in gentle else 3 * max(size, 1) ** 2)

    def _binary(self, x):
        other = self._other(x)
        texts = [
            "{} + {}",
            "{} - {}",
            "{} * {}",
            "{} * xp.conj({})",
            "{} / (abs({} * 1.0) + 1)",
            "xp.hypot(abs({}), abs({}))",
        ]
        gain = max(largest(x.array), largest(other.array), 1)
        return self._add(self._random.choice(texts), x, other, gain=gain)

    def _exact(self, x):
        other = self._other(x)
        if x.error or other.error:
            dtype = self._random.choice(("f2", "f4", "f8") if x.array.dtype.kind == "f" else ("c8", "c16"))
            return self._add(f"xp.astype({{}}, '{dtype}')", x)
        if "c" in (x.array.dtype.kind, other.array.dtype.kind):
            return self._add("xp.where(xp.real({0}) > 0, {0}, {1})", x, other, is_exact=True)
        texts = ["{} < {}", "xp.equal({}, {})", "xp.minimum({}, {})", "xp.where({0} > 0, {0}, {1})", "xp.floor({0})"]
        texts += ["({} > 0) & ~({} > 0.5)", "xp.astype({0}, 'f2')", "xp.astype({0}, '?')"]
        if largest(x.array) < 127 or x.array.dtype.kind != "f":
            texts += [f"xp.astype({{0}}, '{dtype}')" for dtype in ("i1", "i2", "i8")]
        if {x.array.dtype.kind, other.array.dtype.kind} <= set("iu") and np.result_type(x.array, other.array) != "f8":
            texts += ["{} // {}", "{0} % 7", "{0} * 3 + {1}"] * 2
        return self._add(self._random.choice(texts), x, other, is_exact=True)

    def _slice(self, length):
        start, stop = sorted(self._random.choices(range(length + 1), k=2))
        stop += stop == start
        return self._random.choice(
            [":", ":", ":", f"{start}:{stop}", f"{start}:", "::2", "::-1", f"{stop}::-2", "-1", "None, :"]
        )

    def _view(self, x):
        shape, pick = x.array.shape, self._random.choice
        axis = self._random.randrange(max(len(shape), 1))
        widths = [tuple(self._random.choices(range(min(length, 3) or 1), k=2)) for length in shape]
        text = pick(
            [
                *[f"{{}}[{', '.join(map(self._slice, shape[:axis]))}{', ' * (axis > 0)}...]"] * 1,
                *[f"{{}}[..., {', '.join(map(self._slice, shape[axis:])) or None}]"] * 3,
                f"xp.transpose({{}}, {self._random.sample(range(len(shape)), len(shape))})",
                f"xp.{pick(('fftshift', 'ifftshift'))}({{}}, {pick((None, axis))})",
                f"xp.roll({{}}, {self._random.randint(-9, 9)}, {pick((None, axis, axis))})",
                f"xp.pad({{}}, {widths}, {pick(('constant', 'constant', 'reflect', 'edge', 'wrap'))!r})",
                f"{{}}.reshape({pick([(-1,), (2, -1), (-1, 3), (*shape[:axis], -1), (-1, *shape[axis:])])})",
                f"xp.broadcast_to({{}}, {(2, *shape)})",
            ]
        )
        return self._add(text, x, is_exact=True)

    def _shift(self, x):
        axes = tuple(axis for axis in range(x.array.ndim) if self._random.random() < 0.7)
        return (
            self._add(f"xp.{self._random.choice(('fftshift', 'ifftshift'))}({{}}, {axes})", x, is_exact=True)
            if axes
            else None
        )

    def _sum(self, x):
        axes = tuple(axis for axis in range(x.array.ndim) if self._random.random() < 0.5)
        name, keeps = self._random.choice(("sum", "mean")), self._random.random() < 0.5
        count = math.prod(x.array.shape[axis] for axis in axes)
        if count:
            return self._add(f"xp.{name}({{}}, {axes}, keepdims={keeps})", x, gain=count)

    def _axes(self, x):
        axes = self._random.sample(range(-x.array.ndim, 0), min(self._random.choice((1, 1, 2)), x.array.ndim))
        return axes, [self._random.choice((*[x.array.shape[axis]] * 8, *LENGTHS[1:])) for axis in axes]

    def _apply_transform(self, name, x, axes, lengths, **options):
        if not axes or min(lengths) < 2:
            return None
        options |= {"norm": self._random.choice((None, None, None, "ortho", "forward"))}
        text = f"xp.{name}n({{}}, s={lengths}, axes={axes}, {', '.join(f'{k}={v!r}' for k, v in options.items())})"
        # Errors add up like noise.
        root, is_back = math.sqrt(math.prod(lengths)), name.startswith("i")
        gain = 1 if options["norm"] == "ortho" else 1 / root if (options["norm"] == "forward") != is_back else root
        return self._add(text, x, gain=2 * gain)

    def _transform(self, x):
        name = self._random.choice(("fft", "fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "dct", "idst"))
        options = {"type": self._random.randint(1, 4)} if "fft" not in name else {}
        return self._apply_transform(name, x, *self._axes(x), **options)

    def _convolution(self, x):
        axes, lengths = self._axes(x)
        there, back = self._random.choice((("fft", "ifft"), ("rfft", "irfft"), ("rfft", "irfft"), ("ifft", "fft")))
        x = self._apply_transform(there, x, axes, lengths)
        for step in self._random.choices((self._unary, self._binary, self._binary, self._shift), k=2):
            x = x and (step(x) or x)
        return x and self._apply_transform(back, x, axes, lengths)


def largest(array):
    return float(abs(array.astype("c16")).max(initial=0))
