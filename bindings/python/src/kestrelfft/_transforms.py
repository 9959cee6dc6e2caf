"""The functions of scipy.fft. Each of their signatures is written once, and bound to several families.

The keywords that `Keywords` handles stand in those signatures only for type checkers and help().
"""

import inspect
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, SupportsIndex, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._array import DeviceArray, working_dtype
from ._errors import Status, UnsupportedError
from ._functions.arguments import Integers, Norm, check_workers, lengths_1d, lengths_nd, read_norm, read_type
from ._functions.context import CURRENT
from ._functions.transforms import Fourier, Request, Trigonometric, fourier, transform, trigonometric
from ._graph.layout import Shape
from ._graph.node import Node
from ._keywords import Keywords, take_keywords
from ._memory import DTYPES
from ._public import as_array, name_publicly
from ._runners.host import HOST
from ._runners.kinds import KINDS
from ._tracing.calls import builtin

_P = ParamSpec("_P")
_Family = TypeVar("_Family")

_DOC = """{summary}

The arguments, dtypes and values are those of scipy.fft.{name}. A DeviceArray, a CUDA tensor
or a CuPy array gives one of its own kind; anything else is transformed on current_device(), and
gives a NumPy array. `x` is never overwritten unless it is `out`, and `workers` has no effect.

`out` receives the result, and is returned. A NumPy array may be larger than the device's memory,
of which the call takes at most `max_device_bytes`, by default what is free. `progress` gets the
fraction that is done, and cancels the call by raising an exception.
"""

BY_NAME: dict[str, Callable[..., Any]] = {}


class _OnCuda(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class Transform(Protocol[_P]):
    """A function that gives an array on a GPU for one that is there, and a NumPy array for any other array-like."""

    __name__: str

    @overload
    def __call__(self, x: DeviceArray, *args: _P.args, **kwargs: _P.kwargs) -> DeviceArray: ...

    @overload
    def __call__(self, x: _OnCuda, *args: _P.args, **kwargs: _P.kwargs) -> Any: ...

    @overload
    def __call__(self, x: ArrayLike, *args: _P.args, **kwargs: _P.kwargs) -> NDArray[Any]: ...


def _bind(
    name: str, template: Callable[Concatenate[_Family, Shape, _P], Request], family: _Family, summary: str
) -> Transform[_P]:
    def of_node(x: Node, *args: _P.args, **kwargs: _P.kwargs) -> Node:
        return transform(x, template(family, x.shape, *args, **kwargs))

    call = builtin(of_node).call

    def function(x: Any, *args: _P.args, **kwargs: _P.kwargs) -> Any:
        given = take_keywords(kwargs) if kwargs else None
        if KINDS.get(type(x), HOST) is HOST and isinstance(x := as_array(x), np.ndarray):
            return _of_host_array(np.asarray(x), template(family, x.shape, *args, **kwargs), given)
        if given:
            return given.call(builtin(transform), x, template(family, tuple(x.shape), *args, **kwargs))
        return call((x, *args), kwargs)

    _, shape, *others = inspect.signature(template).parameters.values()
    name_publicly(function, name, [shape.replace(name="x"), *others], _DOC.format(summary=summary, name=name))
    BY_NAME[name] = function
    return cast("Transform[_P]", function)


def _of_host_array(x: NDArray[Any], request: Request, keywords: Keywords | None) -> Any:
    """Sends only the points that the transform reads, and converts what not every device can read."""
    if not (request.how.axes or keywords):
        return x
    if x.dtype.newbyteorder("=") not in DTYPES or x.dtype.char == "e":
        x = x.astype(working_dtype(x.dtype))
    # A fused function must see the array that it captured.
    if not CURRENT.get():
        x = x[tuple(map(slice, request.how.input_shape(x.shape)))]
    return keywords.call(builtin(transform), x, request) if keywords else builtin(transform).call((x, request), {})


def _check_unused(workers: int | None, plan: object) -> None:
    if plan is not None:
        raise UnsupportedError(Status.UNSUPPORTED, "plan must be None: the device caches plans, and a Queue runs yours")
    check_workers(workers)


def _fourier_1d(
    family: Fourier,
    shape: Shape,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Any = None,
    max_device_bytes: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Request:
    _check_unused(workers, plan)
    return fourier(family, lengths_1d(shape, n, axis, halved=family.takes_half_spectrum), read_norm(norm))


def _fourier_nd(
    family: Fourier,
    shape: Shape,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Any = None,
    max_device_bytes: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Request:
    _check_unused(workers, plan)
    return fourier(family, lengths_nd(shape, s, axes, halved=family.takes_half_spectrum), read_norm(norm))


def _fourier_2d(
    family: Fourier,
    shape: Shape,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Any = None,
    max_device_bytes: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Request:
    return _fourier_nd(family, shape, s, axes, norm, overwrite_x, workers, plan=plan)


def _trigonometric_1d(
    family: Trigonometric,
    shape: Shape,
    type: int = 2,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Any = None,
    max_device_bytes: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Request:
    check_workers(workers)
    lengths = lengths_1d(shape, n, axis, halved=False)
    return trigonometric(family, read_type(type), lengths, read_norm(norm), orthogonalize)


def _trigonometric_nd(
    family: Trigonometric,
    shape: Shape,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Any = None,
    max_device_bytes: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Request:
    check_workers(workers)
    lengths = lengths_nd(shape, s, axes, halved=False)
    return trigonometric(family, read_type(type), lengths, read_norm(norm), orthogonalize)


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
