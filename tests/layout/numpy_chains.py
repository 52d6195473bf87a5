"""Writes NumPy's answers for random chains of steps: python numpy_chains.py > numpy_chains.tsv

A row holds the steps, then either `refused` or the extents, the strides and offset (`-` where there is padding or
no element), and the packed values of a source that counts from 0. Padding is -1. einops answers `rearrange`.
"""

import math
import random
from collections.abc import Callable, Iterable

import einops
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.int64]
# A step's text, and its result unless NumPy would have to copy.
Outcome = tuple[str, Array | None]

CHAINS = 600
MAX_SIZE = 120
rng = random.Random(1)


def words(*items: object) -> str:
    return " ".join(map(str, items))


def factors(number: int, count: int) -> list[int]:
    if count == 1:
        return [number]
    first = rng.choice([d for d in range(1, number + 1) if number % d == 0] or [2])
    return [first, *factors(number // first, count - 1)]


def reshaped(a: Array, shape: Iterable[int]) -> Array | None:
    try:
        return np.reshape(a, tuple(shape), copy=False)
    except ValueError:
        return None


def along(axis: int, key: slice) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, key)


def permute(a: Array, _: int) -> Outcome:
    order = rng.sample(range(a.ndim), a.ndim)
    return words("permute", *order), a.transpose(order)


def slice_(a: Array, axis: int) -> Outcome:
    start, end = sorted(rng.sample(range(a.shape[axis] + 1), 2)) if a.shape[axis] and rng.random() < 0.95 else (0, 0)
    step = rng.choice([1, 1, 2, 3, -1, -2])
    return words("slice", axis, start, end, step), a[along(axis, slice(start, end))][
        along(axis, slice(None, None, step))
    ]


def select(a: Array, axis: int) -> Outcome:
    index = rng.randrange(a.shape[axis] or 1)
    return words("select", axis, index), np.moveaxis(a, axis, 0)[index, ...] if a.shape[axis] else None


def flip(a: Array, axis: int) -> Outcome:
    return words("flip", axis), np.flip(a, axis)


def split(a: Array, axis: int) -> Outcome:
    inner = factors(a.shape[axis], 2)[0]
    parts = (a.shape[axis] // inner, inner)
    return words("split", axis, inner), reshaped(a, a.shape[:axis] + parts + a.shape[axis + 1 :])


def merge(a: Array, axis: int) -> Outcome:
    end = rng.randint(min(axis + 2, a.ndim), a.ndim)
    return words("merge", axis, end), reshaped(a, (*a.shape[:axis], math.prod(a.shape[axis:end]), *a.shape[end:]))


def reshape(a: Array, _: int) -> Outcome:
    shape = factors(a.size, rng.randint(1, 4))
    rng.shuffle(shape)
    return words("reshape", *shape), reshaped(a, shape)


def broadcast(a: Array, axis: int) -> Outcome:
    extent = rng.randint(1, 3)
    shape = (*a.shape[:axis], extent, *a.shape[axis:])
    return f"insert {axis};broadcast {axis} {extent}", np.broadcast_to(np.expand_dims(a, axis), shape)


def squeeze(a: Array, axis: int) -> Outcome:
    axis = a.shape.index(1) if 1 in a.shape else axis
    return words("squeeze", axis), a.squeeze(axis) if a.shape[axis] == 1 else None


def window(a: Array, axis: int) -> Outcome:
    size, step, dilation = rng.randint(1, 3), rng.randint(1, 3), rng.choice([1, 1, 2])
    text, width = words("window", axis, size, step, dilation), (size - 1) * dilation + 1
    if width > a.shape[axis]:
        return text, None
    return text, sliding_window_view(a, width, axis)[along(axis, slice(None, None, step))][..., ::dilation]


def diagonal(a: Array, axis: int) -> Outcome:
    other = (axis + rng.randint(1, max(a.ndim - 1, 1))) % a.ndim
    return words("diagonal", axis, other), a.diagonal(0, axis, other) if axis != other else None


def rearrange(a: Array, axis: int) -> Outcome:
    if a.size == 0:
        return flip(a, axis)
    inner = factors(a.shape[axis], 2)[0]
    names = [f"a{i}" for i in range(axis)]
    right = [*names, "p", "q", "...", "1"]
    rng.shuffle(right)
    pattern = words(*names, "(p q) ... ->", *right)
    return words("rearrange", inner, pattern), einops.rearrange(a, pattern, q=inner)


def padded(a: Array, axis: int, before: int, after: int) -> Array:
    return np.pad(a, [(before, after) if i == axis else (0, 0) for i in range(a.ndim)], constant_values=-1)


def pad(a: Array, axis: int) -> Outcome:
    before, after = rng.randint(0, 2), rng.randint(0, 2)
    return words("pad", axis, before, after), padded(a, axis, before, after)


def pad_to(a: Array, axis: int) -> Outcome:
    multiple = rng.randint(2, 4)
    return words("pad_to", axis, multiple), padded(a, axis, 0, -a.shape[axis] % multiple)


Step = Callable[[Array, int], Outcome]
STEPS: list[Step] = [permute, slice_, select, flip, split, broadcast, squeeze, window, diagonal, rearrange]


def chain(has_padding: bool) -> str:
    shape = [rng.choice([1, 2, 3, 4, 4, 6]) for _ in range(rng.randint(1, 4))]
    while math.prod(shape) > MAX_SIZE:
        shape.pop()
    source = np.arange(math.prod(shape), dtype=np.int64)
    is_fortran = rng.random() < 0.25
    a = source.reshape(shape, order="F" if is_fortran else "C")
    texts = [words("column_major" if is_fortran else "row_major", *shape)]
    # NumPy pads into a new array, whose strides say nothing about what can be merged in the old one.
    steps = STEPS + ([pad, pad, pad_to, pad_to] if has_padding else [merge, merge, reshape, reshape])
    for _ in range(rng.randint(2, 7)):
        if a.ndim == 0:
            break
        text, result = rng.choice(steps)(a, rng.randrange(a.ndim))
        if result is None and (text.startswith(("merge", "reshape")) or rng.random() < 0.1):
            return ";".join([*texts, text]) + "\trefused"
        if result is not None and result.size <= MAX_SIZE:
            a = result
            texts.append(text)
    place = "-"
    if a.size and np.shares_memory(a, source):
        place = words(
            *(stride // a.itemsize for stride in a.strides), (a.ctypes.data - source.ctypes.data) // a.itemsize
        )
    return "\t".join([";".join(texts), words(*a.shape), place, words(*a.flatten())])


if __name__ == "__main__":
    for number in range(CHAINS):
        print(chain(has_padding=number % 3 == 2))
