"""The examples of docs/python.md run, and compute what they say."""

import re

import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from support import REPOSITORY, assert_close, precise


def test_the_examples():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/python.md").read_text(), re.DOTALL):
        exec(example, names)
    assert_close(names["spectra"], scipy.fft.rfft2(precise(names["images"])))
    assert (names["thumbnails"].shape, names["blurred"].shape) == ((8, 8, 16), (36, 68))
    frames = sliding_window_view(precise(names["signal"]), 256)[::128] * names["window"]
    assert_close(names["power"], abs(scipy.fft.rfft(frames)) ** 2)
