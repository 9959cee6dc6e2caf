"""A *job* is a traced graph, with all that has been derived from it."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from .._graph.gradients import dependents, gradients
from .._graph.node import Node, argument, make, walk

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")

# Of each cache in the package.
CACHE_ENTRIES = 128


def remember(cache: dict[_Key, _Value], key: _Key, value: _Value) -> _Value:
    """The oldest entry makes room. Threads need no lock: at worst one of them does some work again."""
    cache[key] = value
    with contextlib.suppress(RuntimeError, StopIteration):
        while len(cache) > CACHE_ENTRIES:
            cache.pop(next(iter(cache)), None)
    return value


class Gradient(NamedTuple):
    """Its job takes the arguments `saved` and then the gradients of the results, and gives those of `found`."""

    job: Job
    saved: tuple[int, ...]
    found: tuple[int, ...]
    # The results from which no gradient reaches the wanted arguments.
    detached: tuple[int, ...]


class Job:
    def __init__(self, arguments: tuple[Node, ...], results: tuple[Node, ...]) -> None:
        self.arguments, self.results = arguments, results
        # By the layouts and the device of the arguments.
        self.runners: dict[Hashable, Any] = {}
        self._gradients: dict[Hashable, Gradient] = {}

    def gradient(self, wanted: tuple[bool, ...], given: tuple[bool, ...]) -> Gradient:
        """For the `wanted` arguments, from the gradients of the `given` results."""
        return self._gradients.get((wanted, given)) or remember(
            self._gradients, (wanted, given), self._derive(wanted, given)
        )

    def _derive(self, wanted: Sequence[bool], given: Sequence[bool]) -> Gradient:
        results = [result for result, is_given in zip(self.results, given, strict=True) if is_given]
        seeds = [argument(len(self.arguments) + number, y.shape, y.dtype) for number, y in enumerate(results)]
        sought = [x for x, is_wanted in zip(self.arguments, wanted, strict=True) if is_wanted]
        derived = gradients(list(zip(results, seeds, strict=True)), sought)
        found = {x.parameter: gradient for x, gradient in zip(sought, derived, strict=True) if gradient}

        nodes = walk(*found.values())
        saved = list(filter(set(nodes).__contains__, self.arguments))
        new = {x: argument(number, x.shape, x.dtype) for number, x in enumerate((*saved, *seeds))}
        arguments = tuple(new.values())
        for node in nodes:
            if node.op != "argument":
                new[node] = make(node.op, tuple(new[x] for x in node.operands), node.parameter, node.shape, node.dtype)
        job = Job(arguments, tuple(new[gradient] for gradient in found.values()))
        active = dependents(self.results, sought)
        detached = tuple(number for number, result in enumerate(self.results) if result not in active)
        return Gradient(job, tuple(x.parameter for x in saved), tuple(found), detached)


_jobs: dict[Hashable, Job] = {}


def job_of(arguments: tuple[Node, ...], results: tuple[Node, ...]) -> Job:
    """Calls that are traced to the same graph share their programs."""
    return _jobs.get((arguments, results)) or remember(_jobs, (arguments, results), Job(arguments, results))
