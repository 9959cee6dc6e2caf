"""A queue takes a DeviceArray in place of a buffer, and checks its dtype and size."""

import numpy as np
import pytest
import scipy.fft
from support import assert_close, noise, precise

import kestrelfft as kf

DTYPES = ["float32", "float64", "complex64", "complex128"]


@pytest.fixture
def roomy(pool):
    """Makes zeros in a buffer with room to spare, so that the library itself would refuse no size."""
    return lambda size, dtype: kf.DeviceArray(kf.Buffer(pool, 4096), (size,), dtype)


def assert_holds(queue, array, values):
    """Compares the whole buffer: after the array's elements it must still have zeros."""
    actual = bytearray(array.buffer.nbytes)
    queue.read(array.buffer, actual)
    assert actual == np.array(values, array.dtype).tobytes().ljust(len(actual), b"\0")


@pytest.mark.parametrize("dtype", DTYPES)
def test_transfers_of_the_whole_array_in_any_shape(queue, roomy, dtype):
    x, array, out = noise((3, 2), dtype).T, roomy(6, dtype), np.empty((2, 3), dtype)
    queue.write(array, x)
    assert_holds(queue, array, x)
    queue.read(array, out)
    np.testing.assert_array_equal(out, x)


def test_an_offset_transfers_a_part(queue, roomy):
    array, out = roomy(5, "f4"), np.empty(2, "f4")
    queue.write(array, np.float32([1, 2]), offset=0)
    queue.write(array, memoryview(np.float32([4, 5])), offset=12)
    assert_holds(queue, array, [1, 2, 0, 4, 5])
    queue.read(array, out, offset=8)
    assert out.tolist() == [0, 4]


def test_fills_and_copies_end_with_the_array_and_not_its_buffer(pool, queue, roomy):
    source, destination, raw = roomy(4, "c8"), roomy(4, "c8"), kf.Buffer(pool, 32)
    queue.fill(source, np.complex64([1, 2j]))
    queue.fill(source, np.complex64(3), offset=24)
    queue.fill(source, np.complex64(4), nbytes=8)
    assert_holds(queue, source, [4, 2j, 1, 3])
    queue.fill(source.buffer, b"x", offset=32)
    queue.copy(source, destination)
    assert_holds(queue, destination, [4, 2j, 1, 3])
    queue.copy(source, raw)
    queue.copy(raw, second := roomy(4, "c8"))
    assert_holds(queue, second, [4, 2j, 1, 3])


def test_an_empty_array(device, queue):
    array = kf.to_device(np.empty((0, 4), "c8"))
    queue.copy(array, array)
    queue.fill(array, np.complex64(1))
    queue.fft(kf.Plan(device, (0, 4), axes=(1,), prepare=()), array, array)
    assert array.to_numpy().shape == (0, 4)


@pytest.mark.parametrize(
    ("misuse", "exception", "words"),
    [
        (lambda q, a: q.write(a, np.ones(2)), TypeError, "data is float64, but the DeviceArray is float32"),
        (lambda q, a: q.write(a, np.ones(4, "i4")), TypeError, "data is int32"),
        (lambda q, a: q.write(a, np.ones(4, np.dtype("f4").newbyteorder())), TypeError, "data is [<>]f4"),
        (lambda q, a: q.write(a, bytes(16)), TypeError, "data is uint8"),
        (lambda q, a: q.write(a, np.ones(1), offset=0), TypeError, "data is float64"),
        (lambda q, a: q.write(a, np.ones(3, "f4")), ValueError, "data has 3 elements, but the DeviceArray has 4"),
        (lambda q, a: q.write(a, np.ones(5, "f4")), ValueError, "data has 5 elements"),
        (lambda q, a: q.write(a, np.ones(2, "f4"), offset=12), ValueError, "8 bytes at offset 12 do not fit the 16"),
        (lambda q, a: q.write(a, np.ones(2, "f4"), offset=1), ValueError, "offset is 1, but an element .* 4 bytes"),
        (lambda q, a: q.read(a, np.empty(2, "c8")), TypeError, "out is complex64, but the DeviceArray is float32"),
        (lambda q, a: q.read(a, bytearray(16)), TypeError, "out is uint8"),
        (lambda q, a: q.read(a, np.empty(3, "f4")), ValueError, "out has 3 elements"),
        (lambda q, a: q.read(a, np.empty(5, "f4")), ValueError, "out has 5 elements"),
        (lambda q, a: q.read(a, np.empty(4, "f4"), offset=4), ValueError, "do not fit"),
        (lambda q, a: q.fill(a, np.float64(1)), TypeError, "pattern is float64, but the DeviceArray is float32"),
        (lambda q, a: q.fill(a, np.float32(1), nbytes=20), ValueError, "do not fit"),
        (lambda q, a: q.fill(a, np.float32(1), offset=20), ValueError, "do not fit"),
        (lambda q, a: q.fill(a, np.float32(1), offset=2, nbytes=4), ValueError, "offset is 2"),
        (lambda q, a: q.fill(a, np.float32(1), nbytes=6), ValueError, "nbytes is 6"),
        (lambda q, a: q.copy(kf.to_device(np.ones(2)), a), TypeError, "source is float64, but destination is float32"),
        (lambda q, a: q.copy(kf.to_device(np.ones(3, "f4")), a), ValueError, "3 elements, but destination has 4"),
        (lambda q, a: q.copy(kf.to_device(np.ones(5, "f4")), a), ValueError, "source has 5 elements"),
        (lambda q, a: q.copy(a.buffer.view(4, 20), a), ValueError, "source has 20 bytes, but destination has 16"),
        (lambda q, a: q.copy(a.buffer.view(4, 12), a), ValueError, "source has 12 bytes"),
        (lambda q, a: q.copy(a, a.buffer.view(4, 12)), kf.ArgumentError, "16"),
        (lambda q, a: q.copy(np.ones(4, "f4"), a), TypeError, "source must be .* or DeviceArray, not ndarray"),
    ],
)
def test_a_mismatch_is_refused_and_changes_nothing(queue, roomy, misuse, exception, words):
    array = roomy(4, "f4")
    queue.write(array.buffer, np.float32([5, 6, 7, 8]))
    with pytest.raises(exception, match=words):
        misuse(queue, array)
    assert_holds(queue, array, [5, 6, 7, 8])


# A method, the options of a plan for 3 rows of 8 points, and the size and dtype of each array that it then takes.
# A "+" allows a larger array.
PLANS = [
    ("fft", {}, {"input": "24 c8", "output": "24 c8", "window": "8 f4"}),
    ("ifft", {"precision": "f64", "complex_window": True}, {"input": "24 c16", "output": "24 c16", "window": "8 c16"}),
    ("fft", {"kind": "real"}, {"input": "24 f4", "output": "15 c8"}),
    ("ifft", {"kind": "real", "precision": "f64"}, {"input": "15 c16", "output": "24 f8", "window": "5 f8"}),
    ("fft", {"power": True}, {"input": "24 c8", "output": "24 f4"}),
    ("ifft", {"kind": "r2r", "r2r": "dct2"}, {"input": "24 f4", "output": "24 f4"}),
    ("convolve", {"kind": "real"}, {"filter": "5 c8", "input": "24 f4", "output": "24 f4", "window": "8 f4"}),
    ("fft", {"signal": kf.Layout(extent=(0, 6))}, {"input": "18 c8", "output": "24 c8", "window": "6 f4"}),
    ("fft", {"signal": kf.Layout(strides=(4, 1))}, {"input": "16+ c8", "output": "24 c8"}),
    ("ifft", {"spectrum": kf.Layout(strides=(10, -1))}, {"input": "28+ c8", "output": "24 c8"}),
    ("fft", {"window_strides": (2, 0)}, {"input": "24 c8", "output": "24 c8", "window": "5+ f4"}),
    ("convolve", {"signal": kf.Layout(strides=(10, 1))}, {"filter": "8 c8", "input": "28+ c8", "output": "28+ c8"}),
    (
        "convolve",
        {"signal": kf.Layout(strides=(10, 1)), "output": kf.Layout(origin=(0, 3)), "filter_strides": (9, 1)},
        {"filter": "26+ c8", "input": "28+ c8", "output": "15 c8"},
    ),
]


@pytest.mark.parametrize(("method", "options", "wanted"), PLANS)
def test_each_array_is_checked_against_the_plan(device, queue, roomy, method, options, wanted):
    plan, run = kf.Plan(device, (3, 8), axes=(1,), prepare=(), **options), getattr(queue, method)
    right = {name: roomy(int(text.split()[0].rstrip("+")), text.split()[1]) for name, text in wanted.items()}
    run(plan, **right)
    for name, array in right.items():
        for dtype in set(DTYPES) - {array.dtype.name}:
            with pytest.raises(TypeError, match=f"{name} is {dtype}, but the plan's {name} is {array.dtype}"):
                run(plan, **right | {name: roomy(array.size, dtype)})
        with pytest.raises(ValueError, match=f"{name} has {array.size - 1} elements, but the plan's .* {array.size}"):
            run(plan, **right | {name: roomy(array.size - 1, array.dtype)})
        larger = roomy(array.size + 1, array.dtype)
        if "+" in wanted[name]:
            run(plan, **right | {name: larger})
        else:
            with pytest.raises(ValueError, match=f"{name} has {larger.size} elements"):
                run(plan, **right | {name: larger})
        run(plan, **right | {name: larger.buffer})


@pytest.mark.parametrize(("kind", "bins"), [("complex", 8), ("real", 5)])
def test_an_f16_plan_takes_arrays_only_as_filter_and_window(device, pool, queue, roomy, kind, bins):
    plan, raw = kf.Plan(device, (8,), kind=kind, precision="f16", prepare=()), kf.Buffer(pool, 32)
    queue.convolve(plan, roomy(bins, "c8"), raw, raw, window=roomy(8, "f4"))
    with pytest.raises(TypeError, match=r"input is float32, but the plan's input is .*(float16|f2)"):
        queue.fft(plan, roomy(8, "f4"), raw)


def test_a_real_transform_in_place_takes_two_arrays_over_one_buffer(device, queue):
    padded = noise((3, 10), "f4")
    signal = kf.to_device(padded)
    spectrum = kf.DeviceArray(signal.buffer, (3, 5), "c8")
    plan = kf.Plan(device, (3, 8), kind="real", axes=(1,), signal=kf.Layout(strides=(10, 1)), prepare=())
    queue.fft(plan, signal, spectrum)
    assert_close(spectrum.to_numpy(), scipy.fft.rfft(precise(padded[:, :8])))
