"""The values and dtypes of every function, against SciPy."""

import numpy as np
import pytest
import scipy.fft
from support import FOURIER, FUNCTIONS, assert_close, assert_like_scipy, input_for, noise, plans_of, precise

import kestrelfft as kf

NORMS = [None, "backward", "ortho", "forward"]
FAMILIES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "dct", "idct", "dst", "idst"]


@pytest.mark.parametrize("double", [False, True])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_defaults(name, double, on_device):
    assert_like_scipy(name, input_for(name, (3, 4, 6), double), on_device=on_device)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("name", [name for name in FOURIER if not name.endswith("2")])
def test_norms(name, norm):
    assert_like_scipy(name, input_for(name, (3, 4, 6)), norm=norm)


@pytest.mark.parametrize("n", [1, 4, 5, 15])
@pytest.mark.parametrize("name", FAMILIES)
def test_n_pads_and_crops(name, n, on_device):
    assert_like_scipy(name, input_for(name, (6, 3)), n=n, axis=0, on_device=on_device)


@pytest.mark.parametrize(
    "options",
    [{"s": (7, 3)}, {"s": (-1, 2), "axes": (-1, 0)}, {"axes": (1, 0)}, {"s": 5, "axes": 1}],
    ids=str,
)
@pytest.mark.parametrize("name", FAMILIES)
def test_s_and_axes(name, options, on_device):
    assert_like_scipy(f"{name}n", input_for(name, (3, 4, 6)), on_device=on_device, **options)


@pytest.mark.parametrize("orthogonalize", [None, False, True])
@pytest.mark.parametrize("norm", NORMS[1:])
@pytest.mark.parametrize("type", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["dctn", "idctn", "dstn", "idstn"])
def test_types_norms_and_orthogonalize(name, type, norm, orthogonalize):
    assert_like_scipy(name, noise((4, 3)), type, norm=norm, orthogonalize=orthogonalize)


@pytest.mark.parametrize("name", ["dct", "idst"])
def test_complex_input_to_a_trigonometric_transform(name, on_device):
    assert_like_scipy(name, noise((4, 6), "c8"), n=8, on_device=on_device)


def test_orthogonalize_holds_for_complex_input_too():
    x = noise(6, "c16")
    real, imaginary = (scipy.fft.dct(precise(part), norm="ortho", orthogonalize=False) for part in (x.real, x.imag))
    assert_close(kf.dct(x, norm="ortho", orthogonalize=False), real + 1j * imaginary)


@pytest.mark.parametrize("name", ["fft", "ifftn", "irfft", "hfft"])
def test_real_input_to_a_complex_transform(name, on_device):
    assert_like_scipy(name, noise((3, 4, 6)), on_device=on_device)


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [("fft", "f4", {}), ("hfft", "c8", {}), ("ihfft", "f4", {}), ("dct", "f4", {"orthogonalize": True})],
)
def test_widening_conjugating_and_scaling_take_no_plan_of_their_own(name, dtype, options, monkeypatch):
    x = kf.to_device(noise((3, 6), dtype))
    assert len(plans_of(monkeypatch, lambda: getattr(kf, name)(x, **options))) == 1


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [("hfftn", "c8", {}), ("hfftn", "f4", {}), ("ifftn", "f4", {}), ("idctn", "f4", {"orthogonalize": True})],
)
def test_a_series_of_plans_widens_conjugates_and_scales_once(name, dtype, options):
    assert_like_scipy(name, noise((2, 3, 2, 2, 2, 3, 2, 2, 2, 3), dtype), axes=(1, 3, 5, 7, 9), **options)


@pytest.mark.parametrize(("name", "shape"), [("fft", (1009,)), ("rfft", (2, 2**16)), ("irfft2", (120, 51))])
def test_long_and_prime_axes(name, shape):
    assert_like_scipy(name, input_for(name, shape, double=False))


def test_irfftn_makes_one_point_of_one_bin():
    assert_like_scipy("irfftn", noise((4, 1), "c16"))


@pytest.mark.parametrize("name", ["fft", "irfft", "dct"])
def test_positional_arguments_and_those_without_effect(name):
    leading = (2,) if name == "dct" else ()
    assert_like_scipy(name, input_for(name, (6, 3)), *leading, np.int64(4), np.int8(0), "forward", True, -1)


@pytest.mark.parametrize("name", ["fft", "hfft", "ihfft"])
def test_a_nan_stays_in_its_own_row(name):
    x = noise((3, 6))
    x[1, 2] = np.nan
    actual = getattr(kf, name)(x)
    assert np.isnan(actual[1]).all()
    assert_close(actual[::2], getattr(scipy.fft, name)(precise(x[::2])))


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_long_untidy_lengths_on_the_host_take_general_kernels(name, monkeypatch):
    x = input_for(name, (2, 4500), double=False)
    plans = plans_of(monkeypatch, lambda: assert_like_scipy(name, x, n=5001, norm="ortho"), transfers=True)
    assert [plan.flags & kf._abi.PLAN_GENERAL for plan in plans] == [kf._abi.PLAN_GENERAL]


@pytest.mark.parametrize("call", [(kf.fft, 4095), (kf.fft, 8192), (kf.fft2, (3, 4100))], ids=str)
def test_other_calls_take_kernels_of_their_own(call, monkeypatch):
    function, shape = call
    plans = plans_of(monkeypatch, lambda: function(noise(shape, "c8")), transfers=True)
    assert [plan.flags & kf._abi.PLAN_GENERAL for plan in plans] == [0]
