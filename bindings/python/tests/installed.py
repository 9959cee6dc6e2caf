"""Tries an installed package on any system. It needs only NumPy, and ends with "All correct."."""

import ctypes
import signal
import threading
from pathlib import Path

import numpy as np

import kestrelfft as kf
from kestrelfft import _library


def assert_close(actual: object, expected: np.ndarray) -> None:
    error = np.linalg.norm(np.asarray(actual) - expected) / np.linalg.norm(expected)
    assert error < 5e-7, error


def assert_ctrl_c_ends_a_wait() -> None:
    """A semaphore that has no signal stands in for work that takes for ever."""
    semaphore, one = ctypes.c_void_p(), ctypes.c_uint64(1)
    assert library.kfft_semaphore_create(ctypes.c_void_p(device._key), 0, ctypes.byref(semaphore)) == 0
    assert library.kfft_queue_wait_semaphore(ctypes.c_void_p(device.queue._key), semaphore, one, 0) == 0
    spectrum = kf.rfft(on_device)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, signal.raise_signal, (signal.SIGINT,)).start()
    try:
        device.queue.finish()
    except KeyboardInterrupt:
        assert library.kfft_semaphore_signal(semaphore, one) == 0
    else:
        raise AssertionError("the wait ended by itself")
    assert_close(spectrum, np.fft.rfft(exact))


library, device = _library._load(), kf.current_device()
assert Path(library._name).parent == Path(kf.__file__).with_name("lib"), library._name

x = np.random.default_rng(0).uniform(-1, 1, (6, 360)).astype(np.float32)
exact, on_device = x.astype(np.float64), kf.to_device(x)
assert_close(kf.fft2(x), np.fft.fft2(exact))
assert_close(kf.rfft(on_device[::-1]), np.fft.rfft(exact[::-1]))
assert_close(kf.fuse(lambda x, gain: gain * abs(kf.rfft(x)))(x, 3), 3 * abs(np.fft.rfft(exact)))

# C's long has 32 bits on Windows, and NumPy has two names for some integers.
for code in "ilq":
    integers = np.arange(-5, 5).astype(code) << (8 * np.dtype(code).itemsize - 5)
    np.testing.assert_array_equal(kf.flip(integers), integers[::-1], strict=True)

# A size beyond 32 bits reaches the library whole.
with np.testing.assert_raises_regex(kf.Error, str((1 << 32) + 256)):
    kf.Buffer(kf.Pool(device, max_bytes=1 << 20), (1 << 32) + 256)

assert_ctrl_c_ends_a_wait()
print("All correct.")
