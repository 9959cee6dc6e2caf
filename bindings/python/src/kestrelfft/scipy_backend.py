"""A backend for scipy.fft: `with scipy.fft.set_backend(kestrelfft.scipy_backend): ...`

It declines functions that kestrelfft lacks, and calls that would raise UnsupportedError, so that SciPy does those.
In a forked child, which cannot use the device, it passes every call to SciPy's own implementation.
"""

import sys as _sys
from collections.abc import Callable as _Callable
from typing import Any as _Any

from . import _errors, _library, _transforms

__all__ = ["__ua_domain__", "__ua_function__"]

__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(method: _Callable[..., _Any], args: tuple[_Any, ...], kwargs: dict[str, _Any]) -> _Any:
    if _library.is_forked_child():
        return _call_scipy(method, args, kwargs)
    function = _transforms.BY_NAME.get(method.__name__)
    if function is None:
        return NotImplemented
    try:
        return function(*args, **kwargs)
    except _errors.UnsupportedError:
        return NotImplemented


def _call_scipy(method: _Callable[..., _Any], args: tuple[_Any, ...], kwargs: dict[str, _Any]) -> _Any:
    """Declining would not do: a global backend replaces SciPy's, and `only` or `coerce` ends the search for another."""
    # SciPy is no dependency of the package, but it is the caller.
    import scipy.fft

    # If the program skips SciPy's backend, the call must not come back here.
    with scipy.fft.skip_backend(_sys.modules[__name__]), scipy.fft.set_backend("scipy", only=True):
        return method(*args, **kwargs)
