"""NumPy's arrays travel in pieces, within a budget of the device's memory."""

import re
import tracemalloc

import numpy as np
import pytest
import scipy.fft
from support import FUNCTIONS, assert_close, input_for, noise, precise, run_python

import kestrelfft as kf


@pytest.fixture
def fresh():
    with kf.Device() as device, kf.use_device(device):
        yield device


def least_budget(function, x):
    with pytest.raises(kf.OutOfMemoryError) as refusal:
        function(x, max_device_bytes=1)
    return int(re.search(r"needs (\d+)", str(refusal.value))[1])


def extra_bytes(function):
    """The most that NumPy allocates during the second call."""
    function()
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_keeps_a_budget_and_fills_out(name, fresh):
    x = input_for(name, (70, 9, 66), double=False)
    expected, before = getattr(scipy.fft, name)(precise(x)), x.copy()
    out = np.empty(expected.shape, "c8" if np.iscomplexobj(expected) else "f4")
    assert getattr(kf, name)(x, out=out, max_device_bytes=100_000) is out
    assert_close(out, expected)
    np.testing.assert_array_equal(x, before)
    assert 0 < fresh.pool.stats().peak_used_bytes <= 100_000 < x.nbytes


def test_mapped_files_and_views_are_not_copied(tmp_path):
    x = noise((300, 400), "c8")
    x.tofile(tmp_path / "signal")
    signal = np.memmap(tmp_path / "signal", "c8", "r", shape=x.shape)
    spectrum = np.memmap(tmp_path / "spectrum", "c8", "w+", shape=(300, 200))
    assert extra_bytes(lambda: kf.fft2(signal[::-1, ::2], out=spectrum, max_device_bytes=2**17)) < x.nbytes / 10
    spectrum.flush()
    assert_close(np.fromfile(tmp_path / "spectrum", "c8").reshape(300, 200), scipy.fft.fft2(precise(x[::-1, ::2])))


def test_two_mappings_of_one_file(tmp_path):
    x = noise(2**16, "c8")
    np.concatenate([x, x]).tofile(tmp_path / "signal")
    signal, spectrum = (np.memmap(tmp_path / "signal", "c8", mode) for mode in ("r", "r+"))
    assert extra_bytes(lambda: kf.fft(signal[: x.size], out=spectrum[x.size :], max_device_bytes=2**17)) < x.nbytes / 4
    kf.fft(signal[: x.size], out=spectrum[: x.size], max_device_bytes=2**17)
    for half in np.split(np.array(spectrum), 2):
        assert_close(half, scipy.fft.fft(precise(x)))


def test_the_least_budget_of_several_plans_is_enough_for_all():
    x = noise((4096,) + (2,) * 8, "c8")
    assert_close(kf.fftn(x, max_device_bytes=least_budget(kf.fftn, x)), scipy.fft.fftn(precise(x)))


@pytest.mark.parametrize(("name", "shape"), [("fft2", (90, 80)), ("ifft", (30_000,)), ("dctn", (90, 80))])
def test_in_place(name, shape):
    x = input_for(name, shape)
    expected = getattr(scipy.fft, name)(precise(x))
    assert getattr(kf, name)(x, out=x, max_device_bytes=least_budget(getattr(kf, name), x) + 1000) is x
    assert_close(x, expected)


def test_out_may_overlap_x_or_have_gaps_or_another_precision():
    memory = noise((41, 30), "c8")
    x, expected = memory[:40], scipy.fft.fft2(precise(memory[:40]))
    for out in (np.empty((30, 80), "c8").T[::2], np.empty(x.shape, "c16"), np.empty(x.shape, ">c8"), memory[1:]):
        assert kf.fft2(x, out=out, max_device_bytes=8000) is out
        assert_close(out.astype("c8"), expected)


def test_out_for_transforms_of_nothing():
    x, out = noise((3, 4), "c16"), np.zeros((3, 4), "c16")
    np.testing.assert_array_equal(kf.fftn(x, axes=(), out=out), x)
    fractions, empty = [], np.empty((0, 4), "c16")
    assert kf.fft(x[:0], out=empty, progress=fractions.append) is empty
    assert fractions == [0, 1]


def test_a_misaligned_array():
    x = noise(24, "c16")
    misaligned = np.frombuffer(b"." + x.tobytes(), "c16", offset=1)
    assert_close(kf.fft(x), scipy.fft.fft(precise(x)))
    np.testing.assert_array_equal(kf.fft(misaligned), kf.fft(x))


def test_a_small_budget_is_refused_with_the_least_before_anything_is_written():
    x, out = noise((90, 80), "c8"), np.zeros((90, 80), "c8")
    least = least_budget(kf.fft2, x)
    with pytest.raises(MemoryError, match=str(least)):
        kf.fft2(x, out=out, max_device_bytes=least - 1)
    assert not out.any()
    assert_close(kf.fft2(x, max_device_bytes=least), scipy.fft.fft2(precise(x)))


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"out": np.empty(5, "c16")}, ValueError, "shape"),
        ({"out": np.empty(4, "f8")}, TypeError, "cannot hold"),
        ({"out": [0] * 4}, TypeError, "NumPy array"),
        ({"out": np.broadcast_to(0j, 4)}, ValueError, "read-only"),
        ({"max_device_bytes": 0}, ValueError, "max_device_bytes"),
        ({"max_device_bytes": 1e6}, TypeError, "max_device_bytes"),
        ({"progress": True}, TypeError, "progress"),
    ],
)
def test_wrong_keywords(keywords, error, words):
    with pytest.raises(error, match=words):
        kf.fft(np.ones(4), **keywords)


def test_the_keywords_with_arrays_on_a_device():
    x = noise((3, 8), "c8")
    on_device, out = kf.to_device(x), kf.to_device(np.zeros_like(x))
    assert kf.fft(on_device, out=out) is out
    assert_close(out.to_numpy(), scipy.fft.fft(precise(x)))
    with pytest.raises(TypeError, match="must be a DeviceArray"):
        kf.fft(on_device, out=x)
    with pytest.raises(ValueError, match="NumPy"):
        kf.fft(on_device, max_device_bytes=2**20)
    with pytest.raises(kf.UnsupportedError, match="fused"):
        kf.fuse(lambda y: kf.fft(y, out=out))(on_device)


def test_progress_rises_and_an_exception_cancels():
    x, fractions = noise((200, 300), "c8"), []
    before = x.copy()
    kf.fft2(x, max_device_bytes=60_000, progress=fractions.append)
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1], len(fractions) > 3) == (0, 1, True)
    for stop in (0, 0.3, 1):
        fractions.clear()
        with pytest.raises(ZeroDivisionError) as raised:
            kf.fft2(x, max_device_bytes=60_000, progress=lambda f, stop=stop: fractions.append(f) or 1 / (f < stop))
        assert raised.value.__context__ is None
        assert sum(fraction >= stop for fraction in fractions) == 1
    np.testing.assert_array_equal(x, before)


def test_progress_spans_the_plans_of_an_array_with_many_axes():
    x, fractions = noise((2,) * 11, "c16"), []
    assert_close(kf.fftn(x, progress=fractions.append), scipy.fft.fftn(precise(x)))
    assert (fractions[0], fractions[-1], fractions.count(1), fractions == sorted(fractions)) == (0, 1, 1, True)


@pytest.mark.parametrize("progress", ["None", "lambda fraction: None"])
def test_ctrl_c_ends_a_transform_of_very_many_pieces(progress):
    script = f"""
        import os, signal, threading
        import numpy as np
        import kestrelfft as kf

        x = np.broadcast_to(np.arange(8, dtype="c8"), (2**25, 8))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        kf.fft(x[0])
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            kf.fft(x, max_device_bytes=2**16, progress={progress})
        except KeyboardInterrupt as exception:
            print(exception.__context__, kf.rfft([1, 2]).real.tolist())
    """
    assert run_python(script) == ["None [3.0, -1.0]"]


def test_arrays_larger_than_the_pool_need_no_budget(fresh, monkeypatch):
    monkeypatch.setattr(type(fresh), "pool", kf.Pool(fresh, max_bytes=2**18))
    x = noise((300, 200), "c8")
    assert_close(kf.fft2(x), scipy.fft.fft2(precise(x)))
    several = kf.fuse(lambda x: kf.fft(abs(kf.fft(x, axis=0)) * 1j, axis=1))
    assert_close(several(x), scipy.fft.fft(abs(scipy.fft.fft(precise(x), axis=0)) * 1j, axis=1))
