"""Inputs, and the comparison with SciPy."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import scipy.fft

import kestrelfft as kf

REPOSITORY = Path(__file__).resolve().parents[3]
TARGET = Path(os.environ.get("KFFT_TEST_TARGET", REPOSITORY / "target"))

FOURIER = [f"{family}{rank}" for family in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft") for rank in ("", "2", "n")]
TRIGONOMETRIC = [f"{family}{rank}" for family in ("dct", "idct", "dst", "idst") for rank in ("", "n")]
FUNCTIONS = FOURIER + TRIGONOMETRIC

# The relative L2 errors that docs/transforms.md promises.
BOUNDS = {np.dtype("f2"): 1e-3, np.dtype("f4"): 5e-7, np.dtype("f8"): 1.5e-15}


def noise(shape, dtype="f8", seed=0):
    generator = np.random.default_rng(seed)
    values = generator.uniform(-1, 1, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * generator.uniform(-1, 1, shape)
    return values.astype(dtype)


def input_for(name, shape, double=True):
    """Noise that is complex wherever the function takes that."""
    complex_input = name in FOURIER and not name.startswith(("rfft", "ihfft"))
    return noise(shape, ("c16" if double else "c8") if complex_input else ("f8" if double else "f4"))


def precise(x):
    """The reference is computed in long double, so that its own error takes no part of the bound."""
    return np.asarray(x, np.clongdouble if np.iscomplexobj(x) else np.longdouble)


def assert_close(actual, expected, slack=1):
    assert actual.shape == expected.shape
    error, size = (np.linalg.norm(precise(array).ravel()) for array in (actual - expected, expected))
    assert error <= slack * BOUNDS[actual.real.dtype] * size, f"the relative error is {error / size:.3g}"


def assert_like_scipy(name, x, *args, on_device=False, **options):
    reference, before = getattr(scipy.fft, name), np.array(x)
    actual = getattr(kf, name)(kf.to_device(x) if on_device else x, *args, **options)
    assert type(actual) is (kf.DeviceArray if on_device else np.ndarray)
    actual = np.asarray(actual)
    np.testing.assert_array_equal(x, before)
    assert actual.flags.c_contiguous
    assert actual.dtype == reference(before.copy(), *args, **options).dtype
    assert_close(actual, reference(precise(before), *args, **options))


def plans_of(monkeypatch, function, transfers=False):
    """The descriptors of the plans that `function` makes. Only if allowed may it transfer anything."""
    plans, call = [], kf._library.call

    def spy(name, *arguments):
        assert transfers or name not in ("queue_read", "queue_write", "host_execute")
        if name == "plan_create":
            plans.append(arguments[1])
        call(name, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(kf._library, "call", spy)
        function()
    return plans


def run(*command, **options):
    """The output of a command that must succeed. The timeout only turns a hang into a failure."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)
    assert done.returncode == 0, f"{done.returncode}\n{done.stdout}{done.stderr}"
    return done


def run_python(script, **options):
    """The lines that a script prints. It may not report anything else, such as an exception in a finaliser."""
    done = run(sys.executable, "-W", "ignore::DeprecationWarning", "-c", textwrap.dedent(script), **options)
    assert not re.search("Traceback|Exception", done.stderr), done.stderr
    return done.stdout.splitlines()
