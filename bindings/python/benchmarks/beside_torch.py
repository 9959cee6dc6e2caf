"""Times fused functions on PyTorch's tensors beside PyTorch itself, by the host's clock, and checks their results.

Usage: python benchmarks/beside_torch.py [--no-compile] [main] [other] [backward] [small]
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
from jobs import SUITES, Job, Tensor, cplx, gated_convolution, real

import kestrelfft as kf

# Of a result's difference from PyTorch's, as a part of its norm.
TOLERANCE = 1e-5
ROUNDS = 9


def microseconds(functions: Sequence[Callable[[], object]], calls: int) -> list[float]:
    """The median time of a call, from before the first of several until the GPU is done. The functions take turns."""
    times: list[list[float]] = [[] for _ in functions]
    for _ in range(ROUNDS + 2):
        for function, own in zip(functions, times, strict=True):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(calls):
                function()
            torch.cuda.synchronize()
            own.append((time.perf_counter() - start) / calls * 1e6)
    return [statistics.median(own[2:]) for own in times]


def check(name: str, ours: Tensor, theirs: Tensor) -> None:
    error = float((ours - theirs).norm() / theirs.norm())
    if ours.shape != theirs.shape or not error <= TOLERANCE:
        sys.exit(f"{name} is wrong: its shape is {ours.shape}, and its error {error:.2g}")


def compiled(job: Job, arguments: Sequence[Any]) -> Callable[[], object] | None:
    torch.compiler.reset()
    function = torch.compile(job.eager)
    try:
        function(*arguments)
    except Exception as error:
        print(f"torch.compile fails on {job.name}: {type(error).__name__}", file=sys.stderr)
        return None
    return lambda: function(*arguments)


def time_job(job: Job, compiles: bool) -> float:
    arguments = job.arguments()
    check(job.name, job.fused(*arguments), job.eager(*arguments))
    functions = [lambda: job.fused(*arguments), lambda: job.eager(*arguments), compiles and compiled(job, arguments)]
    ours, eager, *others = microseconds([function for function in functions if function], 5)
    beside = f"{others[0]:.0f} | {others[0] / ours:.2f}" if others else " | "
    name = f"{job.name} | {job.size} | {job.fused.passes(*arguments)}"
    print(f"| {name} | {ours:.0f} | {eager:.0f} | {eager / ours:.2f} | {beside} |")
    return eager / ours


def time_suite(jobs: Sequence[Job], compiles: bool) -> None:
    print("| Job | Size | Passes | Fused µs | Eager µs | Speedup | Compiled µs | Speedup |\n" + "|---" * 8 + "|")
    speedups = [time_job(job, compiles) for job in jobs]
    print(f"\nGeometric mean {statistics.geometric_mean(speedups):.2f}, least {min(speedups):.2f}\n")


def time_backward(job: Job) -> None:
    arguments = [x.requires_grad_() for x in job.arguments()]
    seed = torch.randn_like(arguments[0])

    def both_ways(function: Callable[..., Tensor]) -> Callable[[], Any]:
        return lambda: torch.autograd.grad(function(*arguments), arguments, seed)

    for pair in zip(both_ways(job.fused)(), both_ways(job.eager)(), strict=True):
        check(f"A gradient of {job.name}", *pair)
    ours, eager = microseconds([both_ways(job.fused), both_ways(job.eager)], 5)
    print(f"{job.name}, {job.size}, forward and backward: {ours:.0f} µs, eager {eager:.0f}, speedup {eager / ours:.2f}")


def time_small_calls() -> None:
    x, y, pulse = cplx(4, 256), real(4, 256), cplx(256)
    power = kf.fuse(lambda x: abs(kf.fft(x)) ** 2)
    compress = kf.fuse(lambda x, pulse: abs(kf.ifft(kf.fft(x) * kf.conj(pulse))))
    calls: dict[str, Callable[[], object]] = {
        "torch.fft.fft(x)": lambda: torch.fft.fft(x),
        "kf.fft(x)": lambda: kf.fft(x),
        'kf.rfft(y, n=512, norm="ortho")': lambda: kf.rfft(y, n=512, norm="ortho"),
        "A fused power spectrum": lambda: power(x),
        "A fused pulse compression": lambda: compress(x, pulse),
    }
    times = microseconds(list(calls.values()), 2000)
    for name, own in zip(calls, times, strict=True):
        print(f"{name}: {own:.1f} µs, {own / times[0]:.2f} times torch.fft.fft")


def main() -> None:
    parts = [*SUITES, "backward", "small"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile, which takes minutes")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    torch.manual_seed(0)
    for part in options.parts or parts:
        if part == "backward":
            for job in (gated_convolution(32, 1024, 2048), gated_convolution(8, 768, 8192)):
                time_backward(job)
        elif part == "small":
            time_small_calls()
        else:
            time_suite(SUITES[part], not options.no_compile)


if __name__ == "__main__":
    main()
