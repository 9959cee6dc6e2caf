"""The short-time Fourier transform, its inverse, and convolution."""

import functools
import inspect
from typing import Any

import numpy as np

from ._functions import convolution
from ._functions import stft as short_time
from ._public import as_array, public
from ._runners.kinds import kind_of

stft = public(
    "stft",
    short_time.stft,
    """The spectra of a signal's overlapping frames, with frequency on the second last axis and time on the last.

The arguments, defaults and values are those of torch.stft, but the result is always complex, and `x` may
have any number of batch axes and any dtype. It takes one pass, and in a fused function that includes the
arithmetic around it.
""",
)

_istft = public(
    "istft",
    short_time.istft,
    """The inverse of stft, with the arguments, defaults and values of torch.istft.

Where the windows add up to zero, the signal cannot be recovered. That raises an error, unless `window` is
on a GPU: looking at it there would mean waiting, so those samples are NaN.
""",
)


@functools.wraps(_istft)
def istft(*args: Any, **kwargs: Any) -> Any:
    signal = _istft(*args, **kwargs)
    window = args[4] if len(args) > 4 else kwargs.get("window")
    kind = None if window is None else kind_of(window := as_array(window))
    if kind and isinstance(window := kind.take(window)[0], np.ndarray):
        given = inspect.signature(_istft).bind(*args, **kwargs)
        given.apply_defaults()
        options = (given.arguments[name] for name in ("n_fft", "hop_length", "center", "length"))
        short_time.check_envelope(window, as_array(given.arguments["x"]).shape[-1], *options)
    return signal


del istft.__wrapped__

fftconvolve = public(
    "fftconvolve",
    convolution.fftconvolve,
    """The convolution of two arrays, with the modes and values of scipy.signal.fftconvolve.

It pads the axes, or cuts them into overlapping blocks, as the device's cost model finds faster.
""",
)
