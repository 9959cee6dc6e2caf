"""Threads, and the end of the interpreter."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from support import assert_like_scipy, input_for, run, run_python

import kestrelfft as kf


def test_threads_share_a_new_device():
    names = ["fft", "rfft", "irfft", "dct"]
    start = threading.Barrier(len(names))

    def work(name):
        with kf.use_device(device):
            start.wait()
            for round in range(20):
                assert_like_scipy(name, input_for(name, (3, 6)) * (round + 1), on_device=round % 2 == 1)

    with kf.Device() as device, ThreadPoolExecutor(len(names)) as threads:
        list(threads.map(work, names))
        assert device.pool.stats().used_bytes == 0


def test_use_device_nests_and_holds_for_one_thread(device, device_without_f64):
    with kf.use_device(device_without_f64):
        with kf.use_device(device):
            assert kf.current_device() is device
        assert kf.current_device() is device_without_f64
        with ThreadPoolExecutor(1) as threads:
            assert threads.submit(kf.current_device).result() is device
    assert kf.current_device() is device


def test_other_threads_run_during_a_call(queue):
    ran, may_run = [], threading.Lock()
    may_run.acquire()
    other = threading.Thread(target=lambda: ran.append(may_run.acquire()))
    other.start()
    interval = sys.getswitchinterval()
    # No thread can take the GIL by force now, so the other one runs only if a call gives it up.
    sys.setswitchinterval(1000)
    try:
        may_run.release()
        for _ in range(1_000_000):
            queue.finish()
            if ran:
                break
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_exit_with_work_in_flight_and_busy_daemon_threads():
    lines = run_python("""
        import atexit, itertools, threading
        import numpy as np

        # Registered first, so it runs after the package's own handler.
        @atexit.register
        def afterwards():
            assert unread.buffer.released
            for thread in threads:
                thread.join()
            print(mapped.tolist(), kf.rfft([1, 2]).real.tolist())

        import kestrelfft as kf

        def compile_for_ever():
            for n in itertools.count(100):
                kf.fft(np.ones(n, "c8"))
                busy.set()

        busy = threading.Event()
        threads = [threading.Thread(target=compile_for_ever, daemon=True) for _ in range(2)]
        for thread in threads:
            thread.start()
        mapped = kf.Buffer(kf.Pool(kf.current_device(), memory="host", retain_bytes=0), 2).map()
        mapped[:] = 5
        busy.wait()
        unread = kf.fft(kf.to_device(np.ones((4096, 64), "c8")))
    """)
    assert lines == ["[5, 5] [3.0, -1.0]"]


def test_without_a_driver_the_import_works_and_a_transform_says_why(tmp_path):
    script = """
        import kestrelfft as kf

        try:
            kf.fft([1, 2])
        except kf.Error as error:
            print(error.status.name, "driver" in error.message)
    """
    assert run_python(script, env={**os.environ, "VK_DRIVER_FILES": str(tmp_path / "none.json")}) == ["NO_DEVICE True"]


def test_a_library_that_is_too_old_is_an_error_that_names_what_it_lacks(tmp_path):
    run(os.environ.get("CC", "cc"), "-shared", "-xc", "-", "-o", tmp_path / "libkestrelfft.so.1", input="int old;")
    script = """
        import kestrelfft as kf

        try:
            kf.fft([1, 2])
        except kf.Error as error:
            print(error.status.name, "kfft_process_status" in error.message)
    """
    assert run_python(script, env={**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}) == ["NO_DEVICE True"]
