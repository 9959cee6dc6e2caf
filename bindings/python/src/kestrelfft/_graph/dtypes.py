"""The kinds of number that a device can hold, under the names that NumPy and PyTorch share."""

from __future__ import annotations

from typing import NamedTuple


class DType(NamedTuple):
    """`kind` is NumPy's letter: b, i, u, f or c."""

    name: str
    kind: str
    itemsize: int

    def __repr__(self) -> str:
        return self.name

    @property
    def is_complex(self) -> bool:
        return self.kind == "c"

    @property
    def is_inexact(self) -> bool:
        return self.kind in "fc"

    @property
    def is_integer(self) -> bool:
        return self.kind in "iu"

    @property
    def is_double(self) -> bool:
        return self.real == FLOAT64

    @property
    def is_half(self) -> bool:
        return self.is_inexact and self.real.itemsize == 2

    @property
    def real(self) -> DType:
        return BY_NAME[f"float{4 * self.itemsize}"] if self.is_complex else self

    @property
    def complex(self) -> DType:
        """Of an inexact dtype. There is no complex bfloat16."""
        return COMPLEX64 if self == BFLOAT16 else BY_NAME[f"complex{16 * self.real.itemsize}"]

    @property
    def working(self) -> DType:
        """What an inexact dtype is computed in."""
        return self if not self.is_half else COMPLEX64 if self.is_complex else FLOAT32

    @property
    def range(self) -> range:
        """The values of an integer or a truth value."""
        count = 2 if self.kind == "b" else 1 << 8 * self.itemsize
        return range(-count // 2, count // 2) if self.kind == "i" else range(count)

    def like(self, other: DType) -> DType:
        """This precision, but complex only if `other` is."""
        return self if other.is_complex else self.real


BY_NAME = {
    dtype.name: dtype
    for dtype in (
        DType("bool", "b", 1),
        *(DType(f"int{8 * size}", "i", size) for size in (1, 2, 4, 8)),
        *(DType(f"uint{8 * size}", "u", size) for size in (1, 2, 4, 8)),
        DType("bfloat16", "f", 2),
        *(DType(f"float{8 * size}", "f", size) for size in (2, 4, 8)),
        *(DType(f"complex{8 * size}", "c", size) for size in (4, 8, 16)),
    )
}
BOOL, INT64, UINT64, BFLOAT16 = (BY_NAME[name] for name in ("bool", "int64", "uint64", "bfloat16"))
FLOAT32, FLOAT64, COMPLEX64 = (BY_NAME[name] for name in ("float32", "float64", "complex64"))
