"""Lets Python handle signals while the library waits, so that Ctrl-C ends a long wait.

Python runs its signal handlers only between its own instructions. The library therefore calls back now and then, and
what a handler raises there is kept until the call has returned.
"""

import ctypes
import functools
import inspect
import itertools
import operator
import threading
import types
from collections.abc import Callable, Generator
from typing import Any

from ._abi import HostExecDesc


def _answers(raised: list[BaseException], report: Callable[[Any], object] = id) -> Generator[bool, Any, None]:
    """Whether to stop, each time the library asks. `report` gets what is sent.

    A function would meet the exception on entry, outside its `try`, and ctypes would swallow it. A generator resumes
    inside.
    """
    while True:
        try:
            while True:
                sent = yield bool(raised)
                if not raised:
                    report(sent)
        except GeneratorExit:
            raise
        except BaseException as exception:
            raised.append(exception)


class _Thread(threading.local):
    def __init__(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        self.raised: list[BaseException] = []
        self.answers = _answers(self.raised)
        next(self.answers)


_thread = _Thread()

# Takes the calling thread's next answer without running any other Python code. next() ignores the argument.
_next_answer = functools.partial(next, map(next, map(operator.attrgetter("answers"), itertools.repeat(_thread))))
_callback = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)(_next_answer)
CALLBACK_ADDRESS = ctypes.cast(_callback, ctypes.c_void_p).value


def run(function: Callable[..., int], arguments: tuple[object, ...]) -> int:
    """Calls a function of the library, and raises what a signal handler raised during it."""
    raised, answers = _thread.raised, _thread.answers
    if inspect.getgeneratorstate(answers) == inspect.GEN_RUNNING:
        # This call is a signal handler's, which runs inside another call's generator.
        try:
            _thread.start_afresh()
            return run(function, arguments)
        finally:
            _thread.raised, _thread.answers = raised, answers
    try:
        return function(*arguments)
    finally:
        # Also when a second Ctrl-C comes just now, or the first would end the next wait too.
        if raised:
            raise raised.pop()


# Its first argument is a generator of answers, which gets the second.
_progress_callback = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.py_object, ctypes.c_double)(types.GeneratorType.send)


def run_with_progress(work: Callable[[], None], desc: HostExecDesc, progress: Callable[[float], object] | None) -> None:
    """Lets `progress` follow the call that `work` makes with `desc`. What it raises cancels that, and comes out."""
    raised: list[BaseException] = []
    if progress is not None:
        answers = _answers(raised, progress)
        next(answers)
        desc.progress, desc.progress_user = ctypes.cast(_progress_callback, ctypes.c_void_p), id(answers)
    try:
        work()
    except Exception:
        if not raised:
            raise
    if raised:
        raise raised.pop()
