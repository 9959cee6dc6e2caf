"""Ctrl-C ends every kind of long wait. A semaphore that has no signal stands in for work that takes for ever."""

import pytest
from support import run_python

SCRIPT = """
    import ctypes, os, signal, threading
    import numpy as np
    import kestrelfft as kf
    from kestrelfft import _library

    library, device = _library._load(), kf.current_device()
    queue, other = device.queue, kf.Queue(device, max_commands=1)
    x = np.arange(3 << 20, dtype="f4").reshape(-1, 8) % 7
    array, pinned = kf.to_device(x), kf.Buffer(kf.Pool(device, memory="host"), 8)
    kf.fft(x[0])

    semaphore, one = ctypes.c_void_p(), ctypes.c_uint64(1)
    assert library.kfft_semaphore_create(ctypes.c_void_p(device._key), 0, ctypes.byref(semaphore)) == 0
    assert library.kfft_queue_wait_semaphore(ctypes.c_void_p(queue._key), semaphore, one, 0) == 0
    spectrum = kf.rfft(array)
    queue.fill(pinned, b"x")
    mark = queue.mark()

    signal.signal(signal.SIGINT, {handler})
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        {wait}
    except BaseException as exception:
        print(type(exception).__name__, exception.__context__)

    threading.Timer(0.2, library.kfft_semaphore_signal, (semaphore, one)).start()
    print(np.allclose(spectrum.to_numpy(), np.fft.rfft(x), atol=1e-4), kf.rfft([1, 2]).real.tolist())
"""

WAITS = [
    "queue.finish()",
    "queue.wait(queue.submit(), 1000)",
    "queue.elapsed(mark, mark)",
    "spectrum.to_numpy()",
    "pinned.map()",
    "other.read(pinned, bytearray(8))",
    "other.fill(pinned, b'y'); other.fill(pinned, b'z')",
]


@pytest.mark.parametrize("wait", WAITS)
def test_ctrl_c_ends_a_wait_and_the_device_goes_on(wait):
    lines = run_python(SCRIPT.format(wait=wait, handler="signal.default_int_handler"))
    assert lines == ["KeyboardInterrupt None", "True [3.0, -1.0]"]


def test_a_handler_that_raises_nothing_runs_during_the_wait():
    handler = "lambda *_: print('handled') or library.kfft_semaphore_signal(semaphore, one)"
    assert run_python(SCRIPT.format(wait="queue.finish()", handler=handler)) == ["handled", "True [3.0, -1.0]"]


def test_a_handler_may_itself_wait_for_the_device():
    later = "threading.Timer(0.2, library.kfft_semaphore_signal, (semaphore, one)).start()"
    handler = f"lambda *_: {later} or print(spectrum.to_numpy()[0, 0].real) or 1 / 0"
    lines = run_python(SCRIPT.format(wait="queue.finish()", handler=handler))
    assert lines == ["21.0", "ZeroDivisionError None", "True [3.0, -1.0]"]
