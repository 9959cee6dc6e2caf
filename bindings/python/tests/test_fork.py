"""A forked child cannot use the device: the package refuses it, and the SciPy backend has SciPy serve it."""

import textwrap

import pytest
from support import FUNCTIONS, run_python

# The ways in which a parent can have used the library.
USES = {
    "package": "kf.fft([1j, 2j])",
    "c_library": """
        import ctypes
        assert ctypes.CDLL("libkestrelfft.so.1").kfft_device_list(None, 0, ctypes.byref(ctypes.c_uint32())) == 0
    """,
    "second_import": """
        import importlib, sys
        ours = {name: sys.modules.pop(name) for name in list(sys.modules) if name.startswith("kestrelfft")}
        importlib.import_module("kestrelfft").list_devices()
        sys.modules.update(ours)
    """,
}
SETTINGS = [
    "set_global_backend(backend)",
    "set_global_backend(backend, only=True)",
    "set_global_backend(backend, coerce=True)",
    "set_global_backend(backend, try_last=True)",
    "register_backend(backend)",
    "set_backend(backend)",
    "set_backend(backend, only=True)",
    "set_backend(backend, coerce=True)",
]


def run_after(use, script):
    return run_python("\n".join(map(textwrap.dedent, ("import kestrelfft as kf", USES[use], script))))


def test_a_forked_child_gets_errors_and_leaves_its_parents_objects_alone():
    lines = run_python("""
        import gc, os, sys
        import kestrelfft as kf
        from kestrelfft import _current

        array, spare = kf.fft(kf.to_device([1j, 2j])), kf.Queue(kf.current_device())
        _current._default_lock.acquire()  # As another thread might.
        if os.fork() == 0:
            transforms = lambda: kf.fft([1, 2]), lambda: kf.fft(array)
            for use in (*transforms, array.to_numpy, spare.finish, kf.Device, kf.current_device, kf.list_devices):
                try:
                    use()
                except kf.ForkError as error:
                    print("spawn" in error.message)
            array.release()
            print(array.buffer.released)
            del spare
            gc.collect()
            sys.exit()
        _current._default_lock.release()
        print(os.wait()[1], array.to_numpy().imag.tolist(), kf.rfft([1, 2]).real.tolist())
    """)
    assert lines == ["True"] * 8 + ["0 [3.0, -1.0] [3.0, -1.0]"]


def test_a_fork_before_the_first_use_is_harmless():
    lines = run_python("""
        import os
        import kestrelfft as kf

        if os.fork():
            print(os.wait()[1])
        print(kf.rfft([1, 2]).real.tolist(), flush=True)
    """)
    assert lines == ["[3.0, -1.0]", "0", "[3.0, -1.0]"]


def test_a_fork_while_another_thread_is_about_to_open_the_device_is_harmless():
    lines = run_python("""
        import os, signal, threading
        import kestrelfft as kf
        from kestrelfft import _interrupt

        def stall(*call):
            stalled.set()
            threading.Event().wait()

        stalled, run, _interrupt.run = threading.Event(), _interrupt.run, stall
        threading.Thread(target=kf.current_device, daemon=True).start()
        stalled.wait()
        if os.fork():
            print(os.wait()[1], flush=True)
            os._exit(0)
        signal.alarm(200)  # Turns a hang into a failure.
        _interrupt.run = run
        print(kf.rfft([1, 2]).real.tolist())
    """)
    assert lines == ["[3.0, -1.0]", "0"]


@pytest.mark.parametrize("use", USES)
def test_direct_calls_raise_fork_error_whatever_the_parent_used(use):
    script = """
        import os

        if os.fork() == 0:
            for call in (lambda: kf.fft([1, 2]), lambda: kf.to_device([1]), kf.Device, kf.list_devices):
                try:
                    call()
                except kf.Error as error:
                    print(type(error).__name__, error.status.name)
        else:
            print(os.wait()[1], kf.rfft([1, 2]).real.tolist())
    """
    assert run_after(use, script) == ["ForkError NO_DEVICE"] * 4 + ["0 [3.0, -1.0]"]


@pytest.mark.parametrize("use", USES)
def test_scipy_serves_a_pool_of_workers_however_the_backend_was_set(use):
    script = f"""
        import contextlib, multiprocessing
        import numpy as np, scipy.fft, scipy.signal

        def results():
            x = np.random.default_rng(0).random((4, 6))
            return [
                *(getattr(scipy.fft, name)(x=x, norm="ortho") for name in {FUNCTIONS}),
                scipy.signal.fftconvolve(x, x),
                # The parent's backend declines these two.
                scipy.fft.fft(x.astype(np.longdouble), 5, 0),
                scipy.fft.fht(x, 0.1, 0.5),
            ]

        backend, expected = kf.scipy_backend, results()
        for setting in {SETTINGS}:
            with eval("scipy.fft." + setting) or contextlib.nullcontext():
                with multiprocessing.get_context("fork").Pool(1) as workers:
                    actual = workers.apply(results)
            print(setting, all(a.dtype == b.dtype and (a == b).all() for a, b in zip(actual, expected, strict=True)))
            scipy._lib.uarray.clear_backends(backend.__ua_domain__)
            scipy.fft.set_global_backend("scipy", try_last=True)
    """
    assert run_after(use, script) == [f"{setting} True" for setting in SETTINGS]


def test_what_scipy_cannot_serve_in_a_child_is_an_error():
    script = """
        import os, scipy.fft

        def skipping_scipy():
            with scipy.fft.skip_backend("scipy"):
                scipy.fft.fft([1, 2])

        scipy.fft.set_global_backend(kf.scipy_backend)
        array = kf.to_device([1, 2])
        if os.fork() == 0:
            for call in (lambda: scipy.fft.fft(array), lambda: scipy.fft.fft([1], norm="sideways"), skipping_scipy):
                try:
                    call()
                except Exception as error:
                    print(type(error).__name__)
        else:
            print(os.wait()[1], type(scipy.fft.fft(array)).__name__)
    """
    assert run_after("package", script) == ["ForkError", "ValueError", "BackendNotImplementedError", "0 DeviceArray"]


def test_a_declined_call_is_no_use_so_a_child_still_gets_the_device():
    lines = run_python("""
        import os, scipy.fft
        import kestrelfft as kf

        with scipy.fft.set_backend(kf.scipy_backend):
            scipy.fft.fft(scipy.fft.fftfreq(4).astype("g"))
            if os.fork() == 0:
                scipy.fft.fft([1j, 2j])
                print(kf.current_device().pool.stats().peak_used_bytes > 0)
            else:
                print(os.wait()[1])
    """)
    assert lines == ["True", "0"]
