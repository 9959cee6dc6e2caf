"""How many kernels a fused function takes. Each is also held to NumPy's values."""

import functools

import numpy as np
import pytest
from libraries import NUMPY
from support import noise

import kestrelfft as kf


def centred(xp, transform, x):
    return xp.fftshift(transform(xp.ifftshift(x, (-2, -1))), (-2, -1))


def mri(xp, image, maps, mask):
    return xp.sum(xp.conj(maps) * centred(xp, xp.ifft2, mask * centred(xp, xp.fft2, maps * image)), axis=0)


def phase_correlation(xp, a, b):
    cross = xp.rfft2(a) * xp.conj(xp.rfft2(b))
    return xp.irfft2(cross / (abs(cross) + 1))


ROWS, REAL_ROWS, IMAGE = ((4, 64), "c16"), ((4, 64), "f8"), ((128, 256), "c16")
ROW, REAL_IMAGE = ((64,), "c16"), ((128, 256), "f8")

# A function, its passes, and the shape and dtype of each argument.
JOBS = {
    "arithmetic": (lambda xp, x, w: xp.log10(abs(xp.fft(x * w - 1)) ** 2 + 1) * xp.real(w), 1, ROWS, ROW),
    "casts": (lambda xp, x: abs(xp.rfft(xp.astype(x, "f8") / 128)) > 1, 1, ((4, 64), "i1")),
    "padding": (lambda xp, x: xp.fft(x[:, 3:50] * 2, 100)[::2, 10:70] + 1, 1, ROWS),
    "pad": (lambda xp, x: xp.fft(xp.pad(xp.cos(x), ((1, 0), (8, 8)))), 1, ROWS),
    "steps in": (lambda xp, x: xp.fft(x[::-1, ::2].T, axis=0), 1, ROWS),
    "steps out": (lambda xp, x: abs(xp.fft(x)[:, 1::3]), 1, ROWS),
    "reversed": (lambda xp, x, w: xp.fft(x)[:, ::-1] * w, 1, ROWS, ROW),
    "one bin": (lambda xp, x: xp.angle(xp.fft(x)[:, 5]), 1, ROWS),
    "reshapes": (lambda xp, x: abs(xp.fft(x.reshape(8, 2, 16)).reshape(-1)), 1, ROWS),
    "shifts": (lambda xp, x, w: xp.fftshift(xp.fft(xp.ifftshift(x) * w) * w)[:, 4:], 1, ROWS, ROW),
    "shifted ends": (lambda xp, x, w: xp.fftshift(xp.fft(xp.ifftshift(x) * w)) * w, 1, ((3, 63), "c16"), ((63,), "f8")),
    "rolls": (lambda xp, x, w: xp.roll(xp.fft(xp.roll(x, 3, 1), 70)[:, ::-1], 5, 1)[:, :64].T, 1, ROWS, ROW),
    "shifted crop": (lambda xp, x, w: xp.fftshift(xp.fft(x, 99)[:, 7:71]) * w, 1, ROWS, ROW),
    "zero filling": (lambda xp, x: centred(xp, xp.fft2, xp.pad(x, ((2, 2), (4, 4)))), 1, ((4, 8), "c16")),
    "shift between": (lambda xp, x, w: xp.ifft(xp.fftshift(xp.fft(x), -1) * w), 1, ROWS, ROW),
    "two results": (lambda xp, x: (abs(xp.fft(x)), xp.angle(xp.fft(x)), xp.fft(x)), 1, ROWS),
    "two maps": (lambda xp, x, w: (x + w, x * w), 1, ROWS, ROW),
    "broadcast": (lambda xp, w, x: xp.ifft(xp.fft(w) * x), 1, ROW, ROWS),
    "convolution": (lambda xp, x, w: abs(xp.ifft(xp.fft(x) * xp.conj(w))), 1, ROWS, ROW),
    "other way": (lambda xp, x, w: xp.fft(xp.ifft(x, norm="ortho") * w) * w, 1, ROWS, ROW),
    "low pass": (lambda xp, x: xp.irfft(xp.rfft(x)[:, :9], 64), 1, REAL_ROWS),
    "autocorrelation": (lambda xp, x: xp.irfft(abs(xp.rfft(x, 128)) ** 2)[:, :64], 1, REAL_ROWS),
    "gated": (
        lambda xp, x, k: x * xp.irfft(xp.rfft(k, 128) * xp.rfft(x * x, 128))[:, :64],
        2,
        REAL_ROWS,
        ((64,), "f8"),
    ),
    "two filters": (lambda xp, x, w: (xp.ifft(xp.fft(x) * w), xp.ifft(xp.fft(x) / (w + 3))), 2, ROWS, ROW),
    "2D": (lambda xp, x, h: xp.ifft2(xp.fft2(x * xp.exp(1j * abs(x))) * h), 3, IMAGE, IMAGE),
    "2D real": (phase_correlation, 5, REAL_IMAGE, REAL_IMAGE),
    "mean": (lambda xp, x: xp.log10(xp.mean(abs(xp.fft(x)) ** 2, 0)), 1, ROWS),
    "energy": (lambda xp, x: xp.sqrt(xp.sum(abs(xp.fft(x)) ** 2, -1)), 1, ROWS),
    "band": (lambda xp, x, w: xp.mean(abs(xp.fftshift(xp.fft(x) * w, -1)[:, 10:40]), -1), 1, ROWS, ROW),
    "inner product": (lambda xp, x, w: xp.sum(xp.ifft(xp.fft(x) * w) * xp.conj(x)), 1, ROWS, ROW),
    "profile": (lambda xp, x: xp.sum(abs(xp.rfft2(x)), 0), 2, REAL_IMAGE),
    "normalised": (lambda xp, x: xp.fft(x - xp.mean(x, -1, keepdims=True)), 2, ROWS),
    "centred MRI": (mri, 3, IMAGE, ((2, 128, 256), "c16"), REAL_IMAGE),
    "I and Q": (lambda xp, x: xp.fft(x[..., 0] + 1j * x[..., 1]), 1, ((4, 64, 2), "i1")),
}


@pytest.mark.parametrize("name", JOBS)
def test_passes(name, library):
    function, passes, *arguments = JOBS[name]
    if library.name == "torch" and any(dtype == "i1" for _, dtype in arguments):
        arguments = [(shape, "f8") for shape, _ in arguments]
    scales = [100 if dtype == "i1" else 1 for _, dtype in arguments]
    inputs = [
        (scale * noise(shape, dtype.replace("i1", "f8"), seed)).astype(dtype)
        for seed, (scale, (shape, dtype)) in enumerate(zip(scales, arguments, strict=True))
    ]
    fused, arrays = kf.fuse(functools.partial(function, kf)), list(map(library.put, inputs))
    results, expected = fused(*arrays), function(NUMPY, *inputs)
    for actual, wanted in zip(results, expected, strict=True) if type(results) is tuple else [(results, expected)]:
        np.testing.assert_allclose(library.get(actual) * 1, wanted * 1, 1e-10, 1e-10)
    description = fused.describe(*arrays)
    # The planner may share a sum among workgroups, and finish it in a short pass.
    assert fused.passes(*arrays) == passes + description.count("shares=") == description.count("["), description


def test_a_log_power_spectrogram_is_one_pass(library):
    fused = kf.fuse(lambda x, w: 10 * kf.log10(abs(kf.stft(x / 32768, 256, 64, 200, w)[:, 1:]) ** 2 + 1e-10))
    assert fused.passes(library.put(np.zeros((2, 5000), "i2")), library.put(np.ones(200, "f4"))) == 1


@pytest.mark.parametrize(
    ("shape", "axes", "summed"),
    [((256, 1024), (1,), None), ((4, 256, 256), (1, 2), (1, 2)), ((2**18,), (0,), None), ((2**16, 16), (0, 1), 0)],
)
def test_a_large_sum_takes_at_most_one_more_pass(shape, axes, summed):
    power = kf.fuse(lambda x: abs(kf.fftn(x, axes=axes)) ** 2)
    total = kf.fuse(lambda x: kf.sum(power(x), summed))
    x = noise(shape, "c8")
    assert total.passes(x) <= power.passes(x) + 1
    np.testing.assert_allclose(total(x), np.sum(abs(np.fft.fftn(x.astype("c16"), axes=axes)) ** 2, summed), 1e-5)
