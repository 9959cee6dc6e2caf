"""Signatures and errors, against SciPy."""

import builtins
import inspect
import os
import pickle

import numpy as np
import pytest
import scipy.fft
from support import FUNCTIONS, input_for, noise

import kestrelfft as kf

ANY_FUNCTION = [{"norm": "none"}, {"norm": 0}, {"workers": 0}, {"workers": -os.cpu_count() - 1}, {"unknown": 1}]
ONE_AXIS = [{"n": -3}, {"n": 4.0}, {"n": "4"}, {"axis": 2}, {"axis": -3}, {"axis": 2, "n": 4}, {"axis": 0.0}]
SEVERAL_AXES = [
    {"axes": (0, 0)},
    {"axes": (1, -1)},
    {"axes": (0, 2)},
    {"axes": (-3,)},
    {"axes": (0.0, 1.0)},
    {"axes": 1.5},
    {"s": (4, 0)},
    {"s": (-2, 4)},
    {"s": (4.0, 4)},
    {"s": (None, 4)},
    {"s": (4, 4, 4)},
    {"s": (4,), "axes": (0, 1)},
]


def assert_fails_like_scipy(name, x, **options):
    with pytest.raises((ValueError, TypeError, IndexError, RuntimeError)) as expected:
        getattr(scipy.fft, name)(x, **options)
    with pytest.raises(expected.type):
        getattr(kf, name)(x, **options)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_signature(name):
    function = getattr(kf, name)
    ours, theirs = (inspect.signature(f).parameters.values() for f in (function, getattr(scipy.fft, name)))
    added = [("out", None), ("max_device_bytes", None), ("progress", None)]
    assert [(p.name, p.default) for p in ours] == [(p.name, p.default) for p in theirs] + added
    kinds = [their.kind for their in theirs] + [inspect.Parameter.KEYWORD_ONLY] * len(added)
    assert all(our.kind == kind for our, kind in zip(ours, kinds, strict=True) if our.name != "orthogonalize")
    assert f"scipy.fft.{name}." in function.__doc__
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("name", FUNCTIONS)
def test_bad_options(name):
    cases = ANY_FUNCTION + (SEVERAL_AXES if name[-1] in "2n" else ONE_AXIS)
    cases += [{"plan": object()}] if "fft" in name else [{"type": 0}, {"type": 5}, {"type": "2"}]
    for options in cases:
        assert_fails_like_scipy(name, input_for(name, (4, 6)), **options)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_bad_arrays(name):
    for x in (np.empty((4, 0)), [[1, 2], [3]], [["a", "b"], ["c", "d"]]):
        assert_fails_like_scipy(name, x)


@pytest.mark.parametrize(
    ("name", "x", "options"),
    [
        ("fft", 1.0, {}),
        ("fft", [1.0], {"n": 0}),
        ("fft2", [1.0, 2.0], {}),
        ("rfft", [1j, 2], {}),
        ("ihfftn", [1j, 2], {}),
        ("irfft", [1j], {}),
        ("rfftn", [1.0, 2.0], {"axes": ()}),
        ("irfftn", 1j, {}),
        ("dct", [1.0], {"type": 1}),
        ("idctn", [[1.0, 2.0]], {"type": 1}),
    ],
)
def test_other_refusals(name, x, options):
    assert_fails_like_scipy(name, x, **options)


def test_irfft_refuses_no_points_where_scipy_gives_one():
    with pytest.raises(ValueError, match=r"invalid number of data points \(0\)"):
        kf.irfft([1, 2], n=0)


@pytest.mark.parametrize("dtype", [np.longdouble, np.clongdouble])
def test_long_double_is_not_narrowed(dtype):
    for function in (kf.fft, kf.to_device):
        with pytest.raises(kf.UnsupportedError, match=np.dtype(dtype).name):
            function(np.ones(4, dtype))


def test_an_axis_beyond_the_limit():
    with pytest.raises(kf.UnsupportedError, match=str(2**30)):
        kf.fft([1.0], n=2**64 + 4)


def test_a_device_without_f64_says_what_to_do(device_without_f64):
    with kf.use_device(device_without_f64), pytest.raises(kf.UnsupportedError, match=r"int64 .* single precision"):
        kf.fft(noise(6).astype("i8"))


def test_the_public_names_are_those_of_all():
    assert {name for name in vars(kf) if not name.startswith("_")} == {*kf.__all__, "abs", "sum"}
    assert not set(kf.__all__) & set(vars(builtins))
    assert set(kf.__all__) & set(scipy.fft.__all__) == {*FUNCTIONS, "fftshift", "ifftshift"}
