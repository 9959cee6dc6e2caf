"""Times transforms of NumPy arrays by the host's clock, with their transfers, and checks them against PyTorch.

Usage: python benchmarks/host_arrays.py
It needs 40 GiB of the host's memory, and for the checks a GPU with 50.
"""

from __future__ import annotations

import functools
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

import kestrelfft as kf

Array: TypeAlias = NDArray[Any]

# Of a result's difference from PyTorch's, as a part of its norm.
TOLERANCE = 1e-6
ROUNDS = 5
GIB = 2**30

BATCHES = [("fft", (65536, 1024)), ("fft", (262144, 1024)), ("rfft", (131072, 4000)), ("fft2", (64, 1080, 1920))]
# Each with its budget.
BEYOND_THE_BUDGET = [
    ("fftn", (2048, 1024, 1024), 2 * GIB),
    ("rfftn", (1500, 1200, 1000), 2 * GIB),
    ("fft2", (32768, 32768), GIB),
    ("fft", (2**30,), GIB),
]


def seconds(function: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS + 1):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def noise(name: str, shape: tuple[int, ...]) -> Array:
    array = np.empty(shape, np.float32 if name.startswith("r") else np.complex64)
    values = torch.from_numpy(array)
    values.copy_(torch.randn(shape, dtype=values.dtype, device="cuda"))
    return array


def check(name: str, x: Array, result: Array) -> float:
    expected = getattr(torch.fft, name)(torch.from_numpy(x).cuda()).flatten()
    pieces = zip(expected.split(2**26), torch.from_numpy(result).flatten().split(2**26), strict=True)
    squares = np.sum([[float(part.norm()) ** 2 for part in (ours.cuda() - right, right)] for right, ours in pieces], 0)
    error = float(np.sqrt(squares[0] / squares[1]))
    if not error <= TOLERANCE:
        sys.exit(f"{name} of {x.shape} is wrong: its error is {error:.2g}")
    del expected, pieces
    torch.cuda.empty_cache()
    return error


def pageable_rates() -> tuple[float, float]:
    """Up and down in bytes a second, as `kestrelfft bench --memory` finds them."""
    device, array = kf.current_device(), np.ones(GIB // 2, np.uint8)
    with kf.Buffer(device.pool, array.nbytes) as buffer:

        def upload() -> None:
            device.queue.write(buffer, array)
            device.queue.finish()

        return array.nbytes / seconds(upload), array.nbytes / seconds(lambda: device.queue.read(buffer, array))


def time_batch(name: str, shape: tuple[int, ...]) -> None:
    x, ours = noise(name, shape), getattr(kf, name)
    out = ours(x)
    check(name, x, out)

    def theirs() -> Any:
        return getattr(torch.fft, name)(torch.from_numpy(x).cuda())

    calls = (
        lambda: ours(x),
        lambda: theirs().cpu().numpy(),
        lambda: ours(x, out=out),
        lambda: torch.from_numpy(out).copy_(theirs()),
    )
    new, their_new, reused, their_reused = (1e3 * seconds(call) for call in calls)
    row = f"{new:.0f} | {their_new:.0f} | {their_new / new:.1f} | {reused:.0f} | {their_reused:.0f}"
    print(f"| {name} {'x'.join(map(str, shape))} | {row} | {their_reused / reused:.1f} |")


def time_beyond(name: str, shape: tuple[int, ...], budget: int, rates: tuple[float, float]) -> None:
    x = noise(name, shape)
    call = functools.partial(getattr(kf, name), x, max_device_bytes=budget)
    out = call()
    own, error = seconds(lambda: call(out=out)), check(name, x, out)
    transfers = (x.nbytes + out.nbytes) / rates[0] + 2 * out.nbytes / rates[1]
    row = f"{x.nbytes / GIB:.1f} | {budget / GIB:.0f} | {own:.2f} | {transfers:.2f} | {own / transfers:.2f}"
    print(f"| {name} {'x'.join(map(str, shape))} | {row} | {error:.1e} |")


def main() -> None:
    rates = pageable_rates()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"Pageable upload {rates[0] / 1e9:.1f} GB/s, download {rates[1] / 1e9:.1f} GB/s\n")
    print("| Batch | New array ms | PyTorch ms | Speedup | `out=` ms | PyTorch ms | Speedup |\n" + "|---" * 7 + "|")
    for name, shape in BATCHES:
        time_batch(name, shape)
    print("\n| Transform | GiB | Budget GiB | Seconds | Transfers s | Ratio | Error |\n" + "|---" * 7 + "|")
    for name, shape, budget in BEYOND_THE_BUDGET:
        time_beyond(name, shape, budget, rates)


if __name__ == "__main__":
    main()
