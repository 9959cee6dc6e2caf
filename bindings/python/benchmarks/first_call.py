"""Times rfft of NumPy arrays whose lengths are all new, beside PyTorch with its transfers and beside SciPy.

Usage: python benchmarks/first_call.py [--clips N] [--seed N]
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft
import torch
from numpy.typing import NDArray

import kestrelfft as kf

# One to thirty seconds of audio at 16 kHz.
LENGTHS = (16_000, 480_000)
TOLERANCE = 5e-7

CONTESTANTS: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {
    "KestrelFFT": kf.rfft,
    "PyTorch": lambda x: torch.fft.rfft(torch.from_numpy(x).cuda()).cpu().numpy(),
    "SciPy": scipy.fft.rfft,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    # This only opens the devices.
    for transform in CONTESTANTS.values():
        transform(np.ones(64, np.float32))

    times: dict[str, list[float]] = {name: [] for name in CONTESTANTS}
    for length in random.choice(np.arange(*LENGTHS), options.clips, replace=False):
        clip = random.uniform(-1, 1, length).astype(np.float32)
        expected = np.fft.rfft(clip.astype(np.float64))
        for name, transform in CONTESTANTS.items():
            start = time.perf_counter()
            spectrum = transform(clip)
            times[name].append((time.perf_counter() - start) * 1e3)
            error = np.linalg.norm(spectrum - expected) / np.linalg.norm(expected)
            if not error <= TOLERANCE * (1 if transform is kf.rfft else 10):
                sys.exit(f"{name} is wrong at {length} points: its error is {error:.2g}")

    print(f"{'':12}{'median ms':>10}{'mean':>10}{'most':>10}")
    for name, own in times.items():
        print(f"{name:12}{statistics.median(own):10.2f}{statistics.mean(own):10.2f}{max(own):10.2f}")
    print(f"speedup {statistics.median(times['PyTorch']) / statistics.median(times['KestrelFFT']):.2f}")


if __name__ == "__main__":
    main()
