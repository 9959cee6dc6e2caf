"""The functions of scipy.fft. Each of their signatures is written once, and bound to several families."""

import inspect
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, SupportsIndex, TypeVar, cast, overload

from numpy.typing import ArrayLike, NDArray

from ._arguments import Integers, Norm, check_workers, lengths_1d, lengths_nd, read_norm, read_type
from ._array import DeviceArray
from ._errors import Status, UnsupportedError
from ._evaluate import Array, Fourier, Trigonometric, as_array, fourier, trigonometric

_P = ParamSpec("_P")
_Family = TypeVar("_Family")

_DOC = """{summary}

The arguments, dtypes and values are those of scipy.fft.{name}. A DeviceArray gives a DeviceArray;
anything else is transformed on current_device(), and gives a NumPy array. `x` is never overwritten,
and `workers` has no effect.
"""

BY_NAME: dict[str, Callable[..., Array]] = {}


class Transform(Protocol[_P]):
    """A function that gives a DeviceArray for a DeviceArray, and a NumPy array for any other array-like."""

    __name__: str

    @overload
    def __call__(self, x: DeviceArray, *args: _P.args, **kwargs: _P.kwargs) -> DeviceArray: ...

    @overload
    def __call__(self, x: ArrayLike, *args: _P.args, **kwargs: _P.kwargs) -> NDArray[Any]: ...


def _bind(
    name: str, template: Callable[Concatenate[_Family, Any, _P], Array], family: _Family, summary: str
) -> Transform[_P]:
    def function(x: ArrayLike | DeviceArray, *args: _P.args, **kwargs: _P.kwargs) -> Array:
        return template(family, as_array(x), *args, **kwargs)

    parameters = list(inspect.signature(template).parameters.values())[1:]
    vars(function)["__signature__"] = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    function.__name__ = function.__qualname__ = name
    function.__module__ = "kestrelfft"
    function.__doc__ = _DOC.format(summary=summary, name=name)
    BY_NAME[name] = function
    return cast("Transform[_P]", function)


def _check_unused(workers: int | None, plan: object) -> None:
    if plan is not None:
        raise UnsupportedError(Status.UNSUPPORTED, "plan must be None: the device caches plans, and a Queue runs yours")
    check_workers(workers)


def _fourier_1d(
    family: Fourier,
    x: Array,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    _check_unused(workers, plan)
    return fourier(family, x, lengths_1d(x.shape, n, axis, halved=family.takes_half_spectrum), read_norm(norm))


def _fourier_nd(
    family: Fourier,
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    _check_unused(workers, plan)
    return fourier(family, x, lengths_nd(x.shape, s, axes, halved=family.takes_half_spectrum), read_norm(norm))


def _fourier_2d(
    family: Fourier,
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    return _fourier_nd(family, x, s, axes, norm, overwrite_x, workers, plan=plan)


def _trigonometric_1d(
    family: Trigonometric,
    x: Array,
    type: int = 2,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    check_workers(workers)
    lengths = lengths_1d(x.shape, n, axis, halved=False)
    return trigonometric(family, x, read_type(type), lengths, read_norm(norm), orthogonalize)


def _trigonometric_nd(
    family: Trigonometric,
    x: Array,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    check_workers(workers)
    lengths = lengths_nd(x.shape, s, axes, halved=False)
    return trigonometric(family, x, read_type(type), lengths, read_norm(norm), orthogonalize)


_FFT, _IFFT = Fourier("complex", inverse=False), Fourier("complex", inverse=True)
_RFFT, _IRFFT = Fourier("real", inverse=False), Fourier("real", inverse=True)
_HFFT, _IHFFT = _IRFFT._replace(conjugated=True), _RFFT._replace(conjugated=True)
_DCT, _IDCT = Trigonometric("dct", inverse=False), Trigonometric("dct", inverse=True)
_DST, _IDST = Trigonometric("dst", inverse=False), Trigonometric("dst", inverse=True)

fft = _bind("fft", _fourier_1d, _FFT, "The Fourier transform along one axis.")
fft2 = _bind("fft2", _fourier_2d, _FFT, "The Fourier transform along two axes.")
fftn = _bind("fftn", _fourier_nd, _FFT, "The Fourier transform along several axes.")
ifft = _bind("ifft", _fourier_1d, _IFFT, "The inverse of fft.")
ifft2 = _bind("ifft2", _fourier_2d, _IFFT, "The inverse of fft2.")
ifftn = _bind("ifftn", _fourier_nd, _IFFT, "The inverse of fftn.")

rfft = _bind("rfft", _fourier_1d, _RFFT, "Half the spectrum of a real signal, along one axis.")
rfft2 = _bind("rfft2", _fourier_2d, _RFFT, "Half the spectrum of a real signal, along two axes.")
rfftn = _bind("rfftn", _fourier_nd, _RFFT, "Half the spectrum of a real signal, along several axes.")
irfft = _bind("irfft", _fourier_1d, _IRFFT, "The inverse of rfft.")
irfft2 = _bind("irfft2", _fourier_2d, _IRFFT, "The inverse of rfft2.")
irfftn = _bind("irfftn", _fourier_nd, _IRFFT, "The inverse of rfftn.")

hfft = _bind("hfft", _fourier_1d, _HFFT, "The real spectrum of half a Hermitian signal, along one axis.")
hfft2 = _bind("hfft2", _fourier_2d, _HFFT, "The real spectrum of half a Hermitian signal, along two axes.")
hfftn = _bind("hfftn", _fourier_nd, _HFFT, "The real spectrum of half a Hermitian signal, along several axes.")
ihfft = _bind("ihfft", _fourier_1d, _IHFFT, "The inverse of hfft.")
ihfft2 = _bind("ihfft2", _fourier_2d, _IHFFT, "The inverse of hfft2.")
ihfftn = _bind("ihfftn", _fourier_nd, _IHFFT, "The inverse of hfftn.")

dct = _bind("dct", _trigonometric_1d, _DCT, "The cosine transform along one axis.")
dctn = _bind("dctn", _trigonometric_nd, _DCT, "The cosine transform along several axes.")
idct = _bind("idct", _trigonometric_1d, _IDCT, "The inverse of dct.")
idctn = _bind("idctn", _trigonometric_nd, _IDCT, "The inverse of dctn.")

dst = _bind("dst", _trigonometric_1d, _DST, "The sine transform along one axis.")
dstn = _bind("dstn", _trigonometric_nd, _DST, "The sine transform along several axes.")
idst = _bind("idst", _trigonometric_1d, _IDST, "The inverse of dst.")
idstn = _bind("idstn", _trigonometric_nd, _IDST, "The inverse of dstn.")
