"""Each argument of Plan reaches the library with its meaning."""

import numpy as np
import pytest
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from support import assert_close, noise, precise

import kestrelfft as kf


@pytest.fixture(params=[False, True], ids=["buffers", "arrays"])
def execute(request, pool, queue):
    def allocate(array):
        buffer = kf.Buffer(pool, array.nbytes)
        return kf.DeviceArray(buffer, array.shape, array.dtype) if request.param and array.dtype != "f2" else buffer

    def upload(array):
        buffer = allocate(array)
        queue.write(buffer, array)
        return buffer

    def execute(method, plan, *arrays, like, dtype, window=None, **options):
        result = np.empty(like.shape, dtype)
        output = allocate(result)
        method(plan, *map(upload, arrays), output, window=None if window is None else upload(window), **options)
        queue.read(output, result)
        # A convolution is two transforms, and is promised twice the error.
        assert_close(result, like, slack=len(arrays))

    return execute


def test_in_place_without_scaling(device, queue):
    x = noise((3, 6), "c8")
    array = kf.to_device(x)
    with kf.Plan(device, x.shape, axes=(-1,), norm="none", prepare=("inverse", "in_place")) as plan:
        queue.ifft(plan, array, array, overwrite_input=True)
    assert_close(array.to_numpy(), scipy.fft.ifft(precise(x), norm="forward"))


def test_a_spectrogram(device, queue, execute):
    x, window = noise(40, "f4"), noise(16, "f4", seed=1)
    expected = abs(scipy.fft.rfft(precise(sliding_window_view(x, 16)[::8]) * window)) ** 2
    plan = kf.Plan(device, (4, 16), kind="real", axes=(1,), signal=kf.Layout(strides=(8, 1)), power=True, prepare=())
    execute(queue.fft, plan, x, window=window, like=expected, dtype="f4")


def test_padding_shifts_and_a_complex_window(device, queue, execute):
    x, window = noise((2, 4), "c16"), noise((2, 1), "c16", seed=1)
    expected = scipy.fft.fftshift(scipy.fft.fft(np.pad(precise(x) * window, ((0, 0), (2, 3)))), axes=1)
    plan = kf.Plan(
        device,
        (2, 9),
        precision="f64",
        axes=(1,),
        signal=kf.Layout(extent=(0, 4), origin=(0, 2)),
        spectrum=kf.Layout(shift=(None, "fftshift")),
        window_strides=(1, 0),
        complex_window=True,
        prepare=("forward", "window"),
    )
    execute(queue.fft, plan, x, window=window, like=expected, dtype="c16")


def test_correlation_with_a_filter_for_each_channel(device, pool, queue, execute):
    x, spectra = noise((2, 8), "c8"), noise((2, 8), "c8", seed=1)
    expected = scipy.fft.ifft(scipy.fft.fft(precise(x)) * spectra.conj())[:, 3:]
    output = kf.Layout(origin=(0, 3))
    plan = kf.Plan(device, (2, 8), axes=(1,), correlate=True, filter_strides=(8, 1), output=output, prepare=())
    execute(queue.convolve, plan, spectra, x, scratch_pool=pool, like=expected, dtype="c8")


def test_a_type_for_each_axis_in_f16(device, queue, execute):
    x = noise((4, 2, 6), "f2")
    expected = scipy.fft.dst(scipy.fft.dct(precise(x), 4, axis=0), 1, axis=2)
    plan = kf.Plan(device, x.shape, kind="r2r", precision="f16", axes=(0, 2), r2r=("dct4", None, "dst1"), prepare=())
    execute(queue.fft, plan, x, like=expected, dtype="f2")


def test_info_and_description(device):
    plan = kf.Plan(device, (3, 10), kind="real", axes=(1,), prepare=())
    assert (plan.info().input_bytes, plan.info().output_bytes) == (3 * 10 * 4, 3 * 6 * 8)
    assert plan.info("inverse").input_bytes == 3 * 6 * 8
    assert plan.info("convolve").filter_bytes == 6 * 8
    assert plan.describe() not in ("", kf.Plan(device, (64,), prepare=()).describe())


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((), {}, "length of shape is 0"),
        ((2,) * 9, {}, "length of shape is 9"),
        ((-4,), {}, "shape is -4"),
        ((0,), {}, "INVALID_ARGUMENT"),
        ((4,), {"axes": ()}, "at least one axis"),
        ((4,), {"axes": (0, -1)}, "none twice"),
        ((4,), {"axes": (1,)}, "axes is 1"),
        ((4,), {"precision": "f128"}, "'f16', 'f32', 'f64'"),
        ((4,), {"kind": "r2r"}, "r2r"),
        ((4,), {"prepare": "forward"}, "prepare"),
        ((4, 4), {"signal": kf.Layout(strides=(1,))}, "signal_strides has 1 entries"),
        ((4, 4), {"signal": kf.Layout(strides=(0, 0))}, "all 0"),
        ((4,), {"spectrum": kf.Layout(strides=(2**64 + 1,))}, "spectrum_strides"),
        ((4,), {"output": kf.Layout(shift=("fftshift",))}, "shifted like the signal"),
    ],
)
def test_a_bad_description(device, shape, options, words):
    with pytest.raises(ValueError, match=words):
        kf.Plan(device, shape, **options)


def test_a_precision_that_the_device_lacks(device_without_f64):
    with pytest.raises(kf.UnsupportedError, match="f64"):
        kf.Plan(device_without_f64, (4,), precision="f64")
