"""What a buffer holds, and the checks that it is what a command takes it for."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np


class Contents(NamedTuple):
    """`size` elements of `dtype`, and the name by which an error refers to them."""

    name: str
    dtype: np.dtype[Any]
    size: int
    # Strides can leave elements unused after the last one, as in a padded row, so more than `size` is no mistake.
    strided: bool = False

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def check_dtype(self, wanted: Contents) -> None:
        if self.dtype != wanted.dtype:
            raise TypeError(f"{self.name} is {self.dtype}, but {wanted.name} is {wanted.dtype}")

    def check_matches(self, wanted: Contents) -> None:
        self.check_dtype(wanted)
        if self.size < wanted.size or (self.size > wanted.size and not wanted.strided):
            verb = "spans" if wanted.strided else "has"
            raise ValueError(f"{self.name} has {self.size} elements, but {wanted.name} {verb} {wanted.size}")

    def check_range(self, offset: int, nbytes: int) -> None:
        """Refuses a range of bytes that splits an element or passes the end, even if the buffer goes on."""
        for name, value in (("offset", offset), ("nbytes", nbytes)):
            if value % self.dtype.itemsize:
                raise ValueError(f"{name} is {value}, but an element of {self.name} takes {self.dtype.itemsize} bytes")
        if offset + nbytes > self.nbytes:
            raise ValueError(f"{nbytes} bytes at offset {offset} do not fit the {self.nbytes} bytes of {self.name}")
