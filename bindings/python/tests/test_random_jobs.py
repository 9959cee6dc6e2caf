"""Seeded random jobs against NumPy and SciPy, step by step and fused.

FUZZ_SEED chooses others, and FUZZ_SCALE more.
"""

import functools
import os

import numpy as np
import pytest
from expressions import Job
from libraries import NUMPY

import kestrelfft as kf

FIRST, SCALE = 10**6 * int(os.environ.get("FUZZ_SEED", 0)), int(os.environ.get("FUZZ_SCALE", 1))


def seeds(count):
    return range(FIRST, FIRST + count * SCALE)


def job_for(library, seed):
    # Tensors have other rules for dtypes, but not in double precision.
    return Job(seed, double=library.name == "torch")


@pytest.mark.parametrize("seed", seeds(150))
def test_fused(library, seed):
    job = job_for(library, 2 * seed + (library.name == "device"))
    results = kf.fuse(functools.partial(job.run, kf))(*map(library.put, job.inputs))
    assert all(type(result) is library.type for result in results)
    job.check(list(map(library.get, results)))


@pytest.mark.parametrize("seed", seeds(40))
def test_step_by_step(library, seed):
    job = job_for(library, seed)
    if library.name == "torch" and any(word in job.source for word in ("::-", "[0]")):
        return test_fused(library, seed)
    job.check([library.get(result) for result in job.run(kf, *map(library.put, job.inputs))])


@pytest.mark.parametrize("seed", seeds(80))
def test_gradients_against_differences_of_numpy(tensors, seed):
    """The derivative of a random loss, along a random direction."""
    job, generator, torch = Job(seed, double=True), np.random.default_rng(seed), tensors.torch

    def like(array):
        values = generator.normal(size=(2, *array.shape))
        return values[0] + 1j * values[1] if array.dtype.kind == "c" else values[0]

    weights, directions = [like(result.array) for result in job.results], list(map(like, job.inputs))

    def loss(step):
        results = job.run(NUMPY, *(x + step * direction for x, direction in zip(job.inputs, directions, strict=True)))
        return sum(np.vdot(weight, result).real for weight, result in zip(weights, results, strict=True))

    inputs = [tensors.put(x).requires_grad_() for x in job.inputs]
    results = kf.fuse(functools.partial(job.run, kf))(*inputs)
    # A result may be a constant, as the imaginary part of a real array is.
    losses = [(result * tensors.put(weight).conj()).real.sum() for result, weight in zip(results, weights, strict=True)]
    found = torch.autograd.grad(sum(losses) + 0 * inputs[0].real.sum(), inputs, allow_unused=True)
    pairs = ((tensors.get(g), d) for g, d in zip(found, directions, strict=True) if g is not None)
    derivative, step = sum(np.vdot(gradient, direction).real for gradient, direction in pairs), 1e-7
    noise = 1e-7 * sum(abs(result.array).sum() for result in job.results)
    assert derivative == pytest.approx((loss(step) - loss(-step)) / (2 * step), rel=1e-5, abs=noise + 1e-7), job.source
