"""A DeviceArray's operators and views, and what release 1.0 promised of it."""

import operator

import numpy as np
import pytest
from libraries import NUMPY, to_device
from support import noise, plans_of

import kestrelfft as kf


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[1],
        lambda x: x[::-1, None, 1:5:2],
        lambda x: x.T[2:],
        lambda x: x.mT,
        lambda x: x[1:].reshape(-1, 2, 3),
        lambda x: x[2, 3],
        lambda x: x[:0],
        lambda x: kf.broadcast_to(x[0], (2, 6)) if isinstance(x, kf.DeviceArray) else np.broadcast_to(x[0], (2, 6)),
    ],
)
@pytest.mark.parametrize("dtype", ["i1", "c8"])
def test_a_view_shares_memory_and_runs_nothing(view, dtype, device, monkeypatch):
    values, array, views = (100 * noise((4, 6))).astype(dtype), to_device(np.zeros((4, 6), dtype)), []
    assert plans_of(monkeypatch, lambda: views.append(view(array))) == []
    device.queue.write(array, values)
    array.release()
    np.testing.assert_array_equal(views[0].to_numpy(), view(values), strict=True)


def test_complex_numbers_and_their_parts_view_each_other():
    x = noise((3, 8), "f4")
    np.testing.assert_array_equal(to_device(x)[:, 2:].view("c8").to_numpy(), x[:, 2:].view("c8"), strict=True)
    np.testing.assert_array_equal(to_device(x)[:, 1:7].view("c8").view("f4").to_numpy(), x[:, 1:7], strict=True)


@pytest.mark.parametrize(
    "copy", [lambda x: x.copy(), lambda x: +x, lambda x: x.astype("f8"), kf.conj, kf.DeviceArray.flatten]
)
def test_a_copy_has_memory_of_its_own(copy, device):
    array = kf.to_device([1.0, 2.0])
    copied = copy(array)
    device.queue.fill(array, np.float64(0))
    assert copied.to_numpy().tolist() == [1, 2]


def test_a_queue_takes_only_contiguous_views(device):
    array, out = kf.to_device(np.arange(12.0).reshape(3, 4)), np.empty(4)
    device.queue.read(array[1], out)
    assert out.tolist() == [4, 5, 6, 7]
    assert (array.T.strides, array.T.is_contiguous, array.T.copy().is_contiguous) == ((8, 32), False, True)
    with pytest.raises(ValueError, match="not C-contiguous"):
        device.queue.read(array.T, np.empty(12))


@pytest.mark.parametrize(
    "transform", [kf.fft, kf.rfft2, kf.dct, lambda x: kf.dct(x * 1j), lambda x: kf.ihfft(x, axis=0)]
)
def test_the_transform_of_a_view_is_contiguous_at_the_start_of_its_buffer(transform, device):
    x = noise((6, 5))
    result = transform(kf.to_device(x).T[::-1, 1:])
    raw = np.empty(result.shape, result.dtype)
    device.queue.read(result.buffer, raw)
    np.testing.assert_allclose(raw, transform(x.T[::-1, 1:].copy()), atol=1e-13)


def test_to_device_widens_unless_told_otherwise():
    samples = np.arange(6, dtype="i2")
    assert (kf.to_device(samples).dtype, kf.to_device(samples.astype("f2")).dtype) == ("f8", "f4")
    narrow = kf.to_device(samples, dtype=samples.dtype)
    assert (narrow.dtype, narrow.buffer.nbytes, (narrow * 2).dtype, kf.fft(narrow).dtype) == ("i2", 12, "i2", "c16")


def test_arithmetic_stays_on_the_device(monkeypatch):
    a, b, results = kf.to_device([1.0, -2.0]), kf.to_device([3.0, 4.0]), []
    plans_of(monkeypatch, lambda: results.append(kf.where((a < b) & ~(a > 0), abs(-a) ** 2, 1 - 2 / b).mean()))
    assert float(results[0]) == results[0].item() == pytest.approx((4 + 1 / 3) / 2)


def test_it_keeps_its_identity():
    a, b = kf.to_device([0.0, 0.0]), kf.to_device([0.0, 0.0])
    assert (a == a, a == b, a != b, bool(a), bool(a[:0]), len({a, b, a})) == (True, False, True, True, True, 2)
    with pytest.raises(TypeError, match=r"kf\.equal"):
        operator.contains(a, 0)
    assert kf.equal(a, b).to_numpy().tolist() == [True, True]


@pytest.mark.parametrize(
    "call",
    [
        *(np.sum, np.mean, np.real, np.imag, np.conj, np.abs, np.transpose, np.squeeze, np.ravel, np.copy, np.max),
        *(np.shape, np.iscomplexobj, np.fft.fft, np.linalg.norm, np.zeros_like),
        *(np.flip, np.vstack, np.array2string),
        lambda x: np.reshape(x, -1),
        lambda x: np.clip(x, 0, 0.5),
        lambda x: np.swapaxes(x, 0, 1),
        lambda x: np.concatenate([x, x]),
        lambda x: np.array([x, x]),
        lambda x: np.allclose(x, b=x),
        lambda x: x * np.ones(4),
        lambda x: np.ones(4) - x,
        lambda x: x / np.float64(3),
        lambda x: np.float32(3) * x,
        lambda x: x == np.zeros(4),
        lambda x: operator.iadd(np.ones((3, 4)), x),
    ],
)
def test_numpy_still_gives_its_own_result(call):
    x = noise((3, 4))
    actual, expected = call(kf.to_device(x)), call(x)
    assert type(actual) is type(expected)
    assert not isinstance(actual, np.ndarray) or actual.flags.writeable
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_numpy_cannot_write_to_a_copy_of_it_unnoticed():
    with pytest.raises(ValueError, match="read-only"):
        np.copyto(kf.to_device([1.0]), 2.0)


@pytest.mark.parametrize("combine", [operator.add, kf.maximum, kf.fftconvolve, kf.fuse(lambda a, b: a + b)])
def test_arrays_on_two_devices_are_both_named(combine, device_without_f64):
    a, b = kf.to_device(np.ones(4, "f4")), kf.to_device(np.ones(4, "f4"), device_without_f64.pool)
    combine(a, a)
    with pytest.raises(ValueError, match=f"different devices.*{id(a.device):#x}.*{id(b.device):#x}"):
        combine(a, b)


def test_a_function_sends_a_numpy_operand_to_the_device_and_its_pool(pool):
    result = kf.maximum(np.array([0.0, 5.0]), kf.to_device([1.0, 2.0], pool))
    assert (result.buffer.pool, result.to_numpy().tolist()) == (pool, [1, 5])


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.fftn(x, np.array(x.shape) * 2, axes=np.arange(2)),
        lambda xp, x: xp.fft(x, n=np.array(4)),
        lambda xp, x: x.reshape(np.array([2, 6]))[np.array(1)],
        lambda xp, x: xp.roll(x, np.array([1, 2]), (0, 1)),
        lambda xp, x: xp.pad(x, np.array([[1, 0], [0, 2]]), constant_values=2),
        lambda xp, x: xp.transpose(x, axes=np.argsort([5, 3])),
    ],
)
def test_numpy_arrays_serve_as_lengths_and_axes(call):
    x = noise((3, 4))
    for run in (call, call, kf.fuse(call)):
        np.testing.assert_allclose(run(kf, kf.to_device(x)).to_numpy(), call(NUMPY, x), atol=1e-14, strict=True)


def test_a_comparison_has_numpys_truth():
    a = kf.to_device(np.arange(3.0))
    assert (bool(a.sum() > 2), bool(a.sum() > 3), bool(a[:1] < 1)) == (True, False, True)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(a > 1)
