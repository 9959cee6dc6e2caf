"""What the package needs of each kind of array."""

from __future__ import annotations

import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from .._functions.rules import NUMPY_RULES
from .._fusion.program import Program, compile_program
from .._graph.layout import Layout
from .job import Job, remember
from .plans import estimate


class Runner(Protocol):
    program: Program

    def run(self, arrays: list[Any], scalars: Sequence[float]) -> list[Any]: ...


class Kind(ABC):
    rules = NUMPY_RULES
    # Whether its arrays may stand beside NumPy's, and whether a result may be a view of an argument.
    uses_vulkan = False
    has_views = False
    # Whether a trace learns of it if its function takes elements out of such an array.
    notes_downloads = False

    @abstractmethod
    def take(self, value: Any) -> tuple[Any, Hashable]:
        """The array to work on, and its *signature*: its kind, and all else that a program depends on."""

    @abstractmethod
    def layout(self, array: Any) -> Layout: ...

    @abstractmethod
    def location(self, array: Any) -> str:
        """Equal for arrays that can work together. It follows "one is" in a sentence."""

    @abstractmethod
    def device(self, arrays: Sequence[Any]) -> int:
        """The library's handle of the device that runs a job on these arrays."""

    def signature(self, value: Any) -> Hashable:
        """As take(), for an array that may never be used."""
        return self.take(value)[1]

    def version(self, array: Any) -> object:
        """It equals a later one only if the array's elements are still the same."""
        return object()

    def tracing(self, note_download: Callable[[], None]) -> contextlib.AbstractContextManager[object]:
        """What a function is traced in."""
        return contextlib.nullcontext()

    def passes_gradients(self) -> bool:
        """Whether an operation does that is traced now."""
        return True

    def adopt(self, array: NDArray[Any], beside: Any) -> Any:
        """A host array, in a form that this kind's runner takes."""
        return array

    @abstractmethod
    def new_runner(self, job: Job, program: Program, arrays: Sequence[Any]) -> Runner: ...

    def runner(self, job: Job, arrays: Sequence[Any], signatures: Hashable, layouts: Sequence[Layout]) -> Runner:
        runner: Runner | None = job.runners.get((self, signatures))
        if runner is None:
            estimator = functools.partial(estimate, self.device(arrays))
            program = compile_program(job.results, layouts, estimator, shares_arguments=self.has_views)
            runner = remember(job.runners, (self, signatures), self.new_runner(job, program, arrays))
        return runner
