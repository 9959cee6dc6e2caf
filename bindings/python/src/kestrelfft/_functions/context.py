"""What the functions need to know of the call that is being traced."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from .._errors import Status, UnsupportedError
from .._fusion.launches import PlanSpec
from .._fusion.program import Estimate
from .rules import Rules
from .scalars import Tape


class Context:
    rules: Rules
    tape: Tape

    def estimate(self, spec: PlanSpec) -> Estimate:
        raise NotImplementedError


CURRENT: ContextVar[Any] = ContextVar("kestrelfft_trace", default=None)


def current() -> Context:
    context: Context = CURRENT.get()
    return context


def unsupported(what: str) -> UnsupportedError:
    return UnsupportedError(Status.UNSUPPORTED, f"kestrelfft has no {what}")
