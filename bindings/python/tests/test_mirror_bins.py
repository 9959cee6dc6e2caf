"""For real input, each bin that is its own mirror image has the imaginary part +0.0."""

import numpy as np
import pytest
import scipy.fft
from support import assert_close, noise, plans_of, precise

import kestrelfft as kf


def mirror_bins(spectrum, lengths):
    """Marks the bins k with k = -k (mod n) on each axis of `lengths`."""
    indices = np.indices(spectrum.shape, sparse=True)
    marked = np.ones(spectrum.shape, bool)
    for axis, n in lengths.items():
        marked &= indices[axis] == -indices[axis] % n
    return marked


def assert_real_at_mirror_bins(spectrum, lengths):
    imaginary = spectrum.imag[mirror_bins(spectrum, lengths)]
    assert imaginary.size
    assert not imaginary.any()
    assert not np.signbit(imaginary).any()


def check(name, x, lengths, on_device, **options):
    spectrum = np.asarray(getattr(kf, name)(kf.to_device(x) if on_device else x, **options))
    assert_close(spectrum, getattr(scipy.fft, name)(precise(x), **options))
    assert_real_at_mirror_bins(spectrum, lengths)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("n", [1, 2, 6, 30, 59, 118, 2039])
@pytest.mark.parametrize("name", ["fft", "ifft", "ihfft"])
def test_one_axis(name, n, dtype, on_device):
    check(name, noise((5, n), dtype), {1: n}, on_device)


@pytest.mark.parametrize("n", [59, 118])
def test_rfft_is_exact_by_its_plan(n):
    check("rfft", noise((5, n)), {1: n}, on_device=False)


@pytest.mark.parametrize("dtype", ["f2", "i2", "?"])
def test_converted_dtypes_and_a_single_bin(dtype):
    check("fft", np.maximum(100 * noise(59), 0).astype(dtype), {0: 59}, on_device=False)


@pytest.mark.parametrize("norm", ["ortho", "forward"])
@pytest.mark.parametrize(("held", "n"), [(59, 118), (118, 59)])
def test_the_bins_are_those_of_the_padded_or_cropped_length(held, n, norm, on_device):
    check("ifft", noise((held, 3)), {0: n}, on_device, n=n, axis=0, norm=norm)


@pytest.mark.parametrize(
    ("name", "shape", "options", "lengths"),
    [
        ("fft2", (3, 118, 6), {}, {1: 118, 2: 6}),
        ("ifft2", (30, 3, 59), {"axes": (2, 0)}, {0: 30, 2: 59}),
        ("fftn", (6, 59, 30), {}, {0: 6, 1: 59, 2: 30}),
        ("ifftn", (7, 1, 2, 50), {"s": (118, 6), "axes": (-1, 0)}, {0: 6, 3: 118}),
        ("ihfft2", (118, 3, 6), {"axes": (2, 0)}, {0: 118, 2: 6}),
        ("ihfftn", (6, 59), {}, {0: 6, 1: 59}),
    ],
)
def test_several_axes(name, shape, options, lengths, on_device):
    check(name, noise(shape, "f4"), lengths, on_device, **options)


def test_a_strided_host_array():
    check("fft", noise((118, 4)).T[::-1], {1: 118}, on_device=False)


@pytest.mark.parametrize("name", ["fftn", "rfftn", "ihfftn"])
def test_more_axes_than_one_plan_takes(name):
    shape = (2, 2, 2, 3, 2, 2, 2, 118, 2, 2)
    lengths = {axis: shape[axis] for axis in (1, 3, 5, 7, 9)}
    check(name, noise(shape, "f4"), lengths, on_device=True, axes=tuple(lengths))


def test_more_runs_of_bins_than_one_plan_takes():
    shape = (4,) * 9
    check("ihfftn", noise(shape, "f4"), dict(enumerate(shape)), on_device=True)


@pytest.mark.parametrize("name", ["fft", "ifft"])
def test_through_the_scipy_backend(name):
    with scipy.fft.set_backend(kf.scipy_backend, only=True):
        assert_real_at_mirror_bins(getattr(scipy.fft, name)(noise((5, 118))), {1: 118})


def test_an_infinite_sum_is_real_too():
    assert kf.fft(np.full(6, np.inf))[0] == np.inf


def test_a_series_of_plans_is_mended_without_a_pass_of_its_own(monkeypatch):
    signal = kf.to_device(noise((2, 2, 2, 3, 2, 2, 2, 118, 2, 2), "f4"))
    plans = plans_of(monkeypatch, lambda: kf.fftn(signal, axes=(1, 3, 5, 7, 9)))
    assert sum(np.prod(plan.shape[: plan.rank]) for plan in plans) == 2 * signal.size


@pytest.mark.parametrize(("there", "back"), [("fft", "ifft"), ("ifft", "fft")])
def test_between_two_fused_transforms(there, back):
    def job(xp, x):
        return getattr(xp, back)(xp.angle(getattr(xp, there)(x)))

    x = np.array([-1.0, -2, -3, -1])
    assert_close(kf.fuse(job)(kf, x), job(kf, x), slack=2)
