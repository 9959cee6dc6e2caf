"""What the five handles share: each owns one object of the library."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, NoReturn

from . import _library

if TYPE_CHECKING:
    from typing_extensions import Self


class Ownership:
    """Releases an object of the library when the last reference goes. Holding it keeps nothing else alive."""

    def __init__(self, key: int) -> None:
        self.key = key

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        # By then the exit handler has done the releasing, and the globals of any module may be gone.
        if not is_finalizing():
            _library.release(self.key)


class Handle:
    """Owns one object of the library, until release(), the end of a `with` block or its last reference."""

    _noun: ClassVar[str]
    _key = 0

    def _create(self, function: str, *arguments: object) -> None:
        self._own(Ownership(_library.create(self._noun, function, *arguments)))

    def _own(self, ownership: Ownership) -> None:
        self._ownership, self._key = ownership, ownership.key

    def _call(self, verb: str, *arguments: object) -> None:
        _library.call(f"{self._noun}_{verb}", self._key, *arguments)

    @property
    def released(self) -> bool:
        return not _library.is_live(self._key)

    def release(self) -> None:
        """Gives up the handle. Accepted commands still complete, and releasing again does nothing."""
        _library.release(self._key)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")


def key_of(handle: object, noun: str, name: str) -> int:
    """The C handle of the argument `name`, which must be a `noun`."""
    if not isinstance(handle, Handle) or handle._noun != noun:
        raise TypeError(f"{name} must be a kestrelfft.{noun.title()}, not {type(handle).__name__}")
    return handle._key
