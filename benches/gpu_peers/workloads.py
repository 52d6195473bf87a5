"""Each workload as PyTorch, torch.compile, JAX and CuPy users would write it."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cupy
import jax
import jax.numpy as jnp
import torch

jax.config.update("jax_enable_x64", True)

# XLA takes minutes to compile a transpose of higher rank.
MAX_XLA_RANK = 10
DTYPES = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64, 16: torch.complex128}

# Runs a peer once, and returns the array that holds its result.
Call = Callable[[], Any]


@dataclass
class Workload:
    name: str
    direction: str
    # The first peer's result is the one that the others must match.
    peers: dict[str, Call] = field(default_factory=dict)
    is_exact: bool = True


@dataclass
class Slicing:
    """A view as `buffer.reshape(shape)[slices]`, with the `flips` axes reversed, then transposed by `order`."""

    shape: list[int]
    slices: tuple[slice | int, ...]
    flips: list[int]
    order: list[int]


def find_slicing(extents: list[int], strides: list[int], offset: int) -> Slicing | None:
    """None if the view is not a slice of any row-major array."""
    axes = [(extent, stride) for extent, stride in zip(extents, strides) if extent > 1]
    if not axes or 0 in extents or any(stride == 0 for _, stride in axes):
        return None
    by_stride = sorted(range(len(axes)), key=lambda axis: -abs(axes[axis][1]))
    rest = offset + sum((extent - 1) * stride for extent, stride in axes if stride < 0)
    shape, outer = [], 0
    slices: list[slice | int] = []
    for extent, stride in [(axes[axis][0], abs(axes[axis][1])) for axis in by_stride]:
        start, rest = divmod(rest, stride)
        if outer % stride or 0 < outer < (start + extent) * stride:
            return None
        shape.append(outer // stride or start + extent)
        slices.append(slice(start, start + extent))
        outer = stride
    if outer > 1:
        shape.append(outer)
        slices.append(rest)
    flips = [place for place, axis in enumerate(by_stride) if axes[axis][1] < 0]
    return Slicing(shape, tuple(slices), flips, [by_stride.index(axis) for axis in range(len(axes))])


def random_tensor(shape: list[int], dtype: Any) -> Any:
    if dtype.is_floating_point or dtype.is_complex:
        return torch.randn(shape, dtype=dtype, device="cuda")
    return torch.randint(0, 256, shape, dtype=dtype, device="cuda")


def compiled(function: Callable[..., Any], *arguments: Any) -> Call:
    """Gives the function a code object of its own, since torch.compile limits the variants of each."""
    function.__code__ = function.__code__.replace()
    fast = torch.compile(function, dynamic=False)
    return lambda: fast(*arguments)


def jitted(function: Callable[..., Any], tensor: Any) -> Call:
    fast, array = jax.jit(function), jnp.from_dlpack(tensor)
    return lambda: fast(array)


def jitted_update(function: Callable[..., Any], target: Any, source: Any) -> Call:
    """The target is donated, so XLA can write it in place."""
    fast = jax.jit(function, donate_argnums=0)
    arrays = [jnp.array(jnp.from_dlpack(target), copy=True), jnp.from_dlpack(source)]

    def call() -> Any:
        arrays[0] = fast(*arrays)
        return arrays[0]

    return call


def cupy_copy(destination: Any, source: Any, result: Any) -> Call:
    def call() -> Any:
        cupy.copyto(destination, source)
        return result

    return call


def strided(name: str, element_bytes: int, extents: list[int], strides: list[int], offset: int) -> list[Workload]:
    if element_bytes not in DTYPES:
        word = math.gcd(element_bytes, 8)
        words = element_bytes // word
        return strided(name, word, [*extents, words], [*(stride * words for stride in strides), 1], offset * words)
    view = find_slicing(extents, strides, offset)
    if view is None:
        return []
    slices, flips, order = view.slices, view.flips, view.order
    back = [order.index(axis) for axis in range(len(order))]
    source = random_tensor(view.shape, DTYPES[element_bytes])
    packed = torch.empty(source[slices].permute(order).shape, dtype=source.dtype, device="cuda")
    values, target = random_tensor(list(packed.shape), source.dtype), source.clone()

    def pack(source: Any, packed: Any) -> Any:
        part = source[slices]
        return packed.copy_((part.flip(flips) if flips else part).permute(order))

    def unpack(values: Any, target: Any) -> Any:
        part = values.permute(back)
        target[slices].copy_(part.flip(flips) if flips else part)
        return target

    def cupy_view(tensor: Any) -> Any:
        return cupy.flip(cupy.from_dlpack(tensor)[slices], tuple(flips)).transpose(order)

    def eager(destination: Any, origin: Any, result: Any) -> Call:
        return lambda: (destination.copy_(origin), result)[1]

    # PyTorch has no negative strides. Without them it too can make its views beforehand.
    eager_pack = (lambda: pack(source, packed)) if flips else eager(packed, source[slices].permute(order), packed)
    eager_unpack = (lambda: unpack(values, target)) if flips else eager(target[slices].permute(order), values, target)
    packs = {"torch": eager_pack, "torch.compile": compiled(pack, source, packed)}
    packs["cupy"] = cupy_copy(cupy.from_dlpack(packed), cupy_view(source), packed)
    unpacks = {"torch": eager_unpack, "torch.compile": compiled(unpack, values, target)}
    unpacks["cupy"] = cupy_copy(cupy_view(target), cupy.from_dlpack(values), target)
    if len(order) <= MAX_XLA_RANK:
        packs["jax"] = jitted(lambda x: jnp.flip(x[slices], flips).transpose(order), source)
        unpacks["jax"] = jitted_update(
            lambda x, v: x.at[slices].set(jnp.flip(v.transpose(back), flips)), target, values
        )
    return [Workload(name, "pack", packs), Workload(name, "unpack", unpacks)]


def graphed(call: Call) -> Call:
    call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = call()

    def replay() -> Any:
        graph.replay()
        return result

    return replay


def halo_regions(n: int, depth: int) -> list[tuple[slice, ...]]:
    """The 26 regions, 2 cells thick, that lie `depth` cells in from the boundary of five fields of n³ cells."""
    parts = [slice(depth, depth + 2), slice(2, n + 2), slice(n + 2 - depth, n + 4 - depth)]
    return [(slice(None), *box) for box in itertools.product(parts, repeat=3) if box != (parts[1],) * 3]


def halo(n: int) -> list[Workload]:
    name, sends, receives = f"halo26_{n}", halo_regions(n, 2), halo_regions(n, 0)
    grid = random_tensor([5, n + 4, n + 4, n + 4], torch.float64)
    shapes = [grid[region].shape for region in sends]
    starts = [0, *itertools.accumulate(math.prod(shape) for shape in shapes)]
    message, values = (random_tensor([starts[-1]], grid.dtype) for _ in range(2))
    target = grid.clone()

    def parts(flat: Any) -> list[Any]:
        return [flat[start:end].reshape(tuple(shape)) for start, end, shape in zip(starts, starts[1:], shapes)]

    def pack() -> Any:
        for region, part in zip(sends, parts(message)):
            part.copy_(grid[region])
        return message

    def unpack() -> Any:
        for region, part in zip(receives, parts(values)):
            target[region].copy_(part)
        return target

    def jax_unpack(array: Any, flat: Any) -> Any:
        for region, part in zip(receives, parts(flat)):
            array = array.at[region].set(part)
        return array

    packs = {
        "torch graph": graphed(pack),
        "torch.compile": compiled(lambda x: torch.cat([x[r].flatten() for r in sends]), grid),
    }
    packs["jax"] = jitted(lambda x: jnp.concatenate([x[region].ravel() for region in sends]), grid)
    unpacks = {"torch graph": graphed(unpack), "jax": jitted_update(jax_unpack, target, values)}
    return [Workload(name, "pack", packs), Workload(name, "unpack", unpacks)]


def edit(name: str) -> list[Workload]:
    """One of the workloads that pad or convert."""
    pad = torch.nn.functional.pad
    scale, bias = (random_tensor([1, 3, 1, 1], torch.float32) for _ in range(2))
    regions = halo_regions(128, 2)
    recipes: dict[str, tuple[list[int], Any, Callable[[Any], Any]]] = {
        "frames": (
            [32, 1080, 1920, 3],
            torch.uint8,
            lambda x: torch.addcmul(bias, x.permute(0, 3, 1, 2).float(), scale).half().contiguous(),
        ),
        "nchw32c": (
            [128, 250, 56, 56],
            torch.float32,
            lambda x: (
                pad(x, (0, 0, 0, 0, 0, 6)).view(128, 8, 32, 56, 56).permute(0, 1, 3, 4, 2).bfloat16().contiguous()
            ),
        ),
        "panels": (
            [8191, 8190],
            torch.float16,
            lambda x: pad(x, (0, 2, 0, 1)).view(512, 16, 1024, 8).permute(0, 2, 1, 3).contiguous(),
        ),
        "im2col": (
            [32, 64, 56, 56],
            torch.float16,
            lambda x: pad(x, (1, 1, 1, 1)).unfold(2, 3, 1).unfold(3, 3, 1).permute(0, 1, 4, 5, 2, 3).contiguous(),
        ),
        "halo": (
            [5, 132, 132, 132],
            torch.float64,
            lambda x: torch.cat([x[region].float().flatten() for region in regions]),
        ),
    }
    recipe = next((recipe for key, recipe in recipes.items() if key in name), None)
    if recipe is None:
        raise ValueError(f"no row of the cases is named {name}: set CASES to the file that the benchmark ran")
    shape, dtype, function = recipe
    source = random_tensor(shape, dtype)
    peers = {"torch": lambda: function(source), "torch.compile": compiled(function, source)}
    # PyTorch may or may not fuse the multiply and the add.
    return [Workload(name, "pack", peers, is_exact=dtype != torch.uint8)]


def find(name: str, row: dict[str, str] | None) -> list[Workload]:
    """The workloads of a row of cases, or else of the halo or the edit with that name."""
    if row:
        extents, strides = ([int(number) for number in row[key].split(",")] for key in ("extents", "strides"))
        return strided(name, int(row["element_bytes"]), extents, strides, int(row.get("offset") or 0))
    cells = name.removeprefix("halo26_")
    return halo(int(cells)) if cells.isdigit() else edit(name)
