"""The examples of the manual run, and compute what they say."""

import re

import numpy as np
import pytest
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from support import REPOSITORY, assert_close, precise


def run_examples(page):
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL):
        exec(example, names)
    return names


@pytest.fixture(scope="module")
def names():
    return run_examples("docs/python.md")


def test_the_examples(names):
    assert_close(names["spectra"], scipy.fft.rfft2(precise(names["images"])))
    assert (names["thumbnails"].shape, names["blurred"].shape) == ((8, 8, 16), (36, 68))
    frames = sliding_window_view(precise(names["signal"]), 256)[::128] * names["window"]
    assert_close(names["power"], abs(scipy.fft.rfft(frames)) ** 2)


def test_the_audio_recipe(names):
    before, after = (np.linalg.norm(np.asarray(names[name]) - names["voice"]) for name in ("recording", "cleaned"))
    assert after < 0.5 * before
    assert (names["levels"].passes(names["recording"]), names["denoise"].passes(names["recording"], 1.0)) == (1, 2)


def test_the_mri_recipe(names):
    assert np.linalg.norm(names["recovered"] - names["phantom"]) < 0.02 * np.linalg.norm(names["phantom"])
    assert names["normal"].passes(names["aliased"]) <= 4


def test_the_pde_recipe(names):
    """Stripes have the wavenumber 1, and an amplitude near the square root of 4 r / 3."""
    field = names["snapshots"][-1]
    assert np.average(names["squared"], weights=abs(scipy.fft.rfft2(field)) ** 2) == pytest.approx(1, abs=0.05)
    assert field.std() * 2**0.5 == pytest.approx(0.4**0.5, rel=0.1)


def test_the_example_of_fusing():
    np.testing.assert_allclose(run_examples("docs/fuse.md")["profiles"], 1, rtol=1e-6)
