"""A backend for scipy.fft: `with scipy.fft.set_backend(kestrelfft.scipy_backend): ...`

It declines functions that kestrelfft lacks, and calls that would raise UnsupportedError, so that SciPy does those.
"""

from collections.abc import Callable as _Callable
from typing import Any as _Any

from . import _errors, _transforms

__all__ = ["__ua_domain__", "__ua_function__"]

__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(method: _Callable[..., _Any], args: tuple[_Any, ...], kwargs: dict[str, _Any]) -> _Any:
    function = _transforms.BY_NAME.get(method.__name__)
    if function is None:
        return NotImplemented
    try:
        return function(*args, **kwargs)
    except _errors.UnsupportedError:
        return NotImplemented
