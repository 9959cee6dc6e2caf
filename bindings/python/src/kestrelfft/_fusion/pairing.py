"""Makes one convolution of two Fourier transforms along the same axes, and the arithmetic between them.

A plan convolves by going forward and then back. The other orders follow from ifft(x) = conj(fft(conj(x))) / n.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

from .._graph.linear import Transform
from .._graph.node import Node, constant
from . import forms
from .indices import Index, along
from .placement import place
from .sources import Source, Transformed, Value


def pair(
    order: Sequence[Source], readers: Mapping[Source, Sequence[Source]], is_one_pass: Callable[[Transformed], bool]
) -> None:
    """Changes the second transform of each pair. The first is then needed only if it has other readers."""
    for second in order:
        if not isinstance(second, Transformed):
            continue
        firsts = [first for first in forms.sources(second.value.form) if isinstance(first, Transformed)]
        ranked = []
        for first in firsts:
            if placed := _may_pair(first, second) and place(first, second.value):
                ranked.append(((placed.placement.repeats, len(readers[first]) > 1), first))
        for (repeats, is_shared), first in sorted(ranked, key=lambda entry: entry[0]):
            # Computing a transform again is cheaper than reading it only if that takes no more passes.
            if (not (repeats or is_shared) or is_one_pass(first)) and _join(first, second):
                break


def _may_pair(first: Transformed, second: Transformed) -> bool:
    a, b = first.how, second.how
    if first.middle or a.kind != b.kind or a.kind == "r2r" or first.dtype.real != second.dtype.real:
        return False
    if a.kind == "real" and (a.inverse or not b.inverse):
        return False
    indices, shape = forms.reads_of(first, second.value.form)[0].parameter[1], second.value.shape
    ours = [(indices[axis], length) for axis, length in zip(a.axes, a.lengths, strict=True)]
    theirs = [(along(axis, shape), length) for axis, length in zip(b.axes, b.lengths, strict=True)]
    is_halved_alike = a.kind != "real" or ours[-1] == theirs[-1]
    return set(ours) == set(theirs) and len(set(ours)) == len(ours) == len(theirs) and is_halved_alike and _moves(ours)


def _moves(axes: Sequence[tuple[Index, int]]) -> bool:
    """An axis with a single point cannot be told from another."""
    return all(index.terms for index, _ in axes)


def _scale(how: Transform) -> float:
    points = math.prod(how.lengths)
    return (
        1 / math.sqrt(points) if how.norm == "ortho" else 1 / points if (how.norm == "backward") == how.inverse else 1
    )


def _scaled(form: Node, factor: float) -> Node:
    return form if factor == 1 else forms.apply("multiply", [form, constant(factor, form.dtype.real)], form.dtype)


def _join(first: Transformed, second: Transformed) -> bool:
    [read] = forms.reads_of(first, second.value.form)
    how = second.how._replace(inverse=False)
    shape = how.signal_shape(second.shape)
    at = [along(i.axes[0], shape) if axis in first.how.axes else i for axis, i in enumerate(read.parameter[1])]
    load, spectrum = forms.moved(first.value.form, at, shape), forms.leaf("result", None, first.dtype)
    if first.how.inverse:
        # Unlike the conjugate, this leaves the imaginary part of a real bin at +0.0.
        real, imaginary = (forms.apply(part, [spectrum], first.dtype.real) for part in ("real", "imag"))
        load, spectrum = forms.conjugated(load), forms.apply("complex", [real, forms.opposite(imaginary)], first.dtype)
    is_usual = not first.how.inverse and second.how.inverse and first.how.norm == second.how.norm
    middle = forms.replace(second.value.form, {read: spectrum if is_usual else _scaled(spectrum, _scale(first.how))})
    if not is_usual:
        middle, how = _scaled(middle, _scale(second.how)), how._replace(norm="none")
    if not second.how.inverse:
        middle = forms.conjugated(middle)
    if not (forms.fit([load], [middle]) and forms.is_readable(load, how.axes)):
        return False
    second.is_conjugated = not second.how.inverse
    second.value, second.middle, second.how = Value(load, shape), middle, how
    return True
