"""Prints the checksums in testkit/src/conversions/workloads.rs, computed with NumPy."""

import itertools
import math
import zlib
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]


def source(*shape: int) -> Array:
    hashes = np.arange(math.prod(shape), dtype=np.uint32) * np.uint32(0x9E3779B1)
    return (hashes / 2.0**24).reshape(shape)


def frames_u8_f16() -> Array:
    scale = np.array([0.017124753, 0.017507004, 0.017429193], np.float32)
    bias = np.array([-2.117904, -2.0357144, -1.8044444], np.float32)
    frames = source(32, 1080, 1920, 3).astype(np.uint8)
    # These products and sums are exact in f64, so each is rounded once, as in a fused f32 operation.
    fused = [(frame.astype(np.float64) * scale + bias).astype(np.float32).astype(np.float16) for frame in frames]
    return np.stack(fused).transpose(0, 3, 1, 2)


def nchw32c_f32_bf16() -> Array:
    padded = np.pad(source(128, 250, 56, 56).astype(np.float32), [(0, 0), (0, 6), (0, 0), (0, 0)])
    # NumPy has no bf16: round to 8 significant bits, then keep the upper half.
    fraction, exponent = np.frexp(padded)
    rounded = np.ldexp(np.rint(fraction * 256), exponent - 8)
    bits: Array = (rounded.view(np.uint32) >> 16).astype(np.uint16)
    return bits.reshape(128, 8, 32, 56, 56).transpose(0, 1, 3, 4, 2)


def panels_f16() -> Array:
    matrix = source(8191, 8190).astype(np.float32).astype(np.float16)
    return np.pad(matrix, [(0, 1), (0, 2)]).reshape(512, 16, 1024, 8).transpose(0, 2, 1, 3)


def im2col_f16() -> Array:
    images = source(32, 64, 56, 56).astype(np.float32).astype(np.float16)
    padded = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)])
    return sliding_window_view(padded, (56, 56), axis=(2, 3))


def halo26_f64_f32() -> Array:
    fields = source(5, 132, 132, 132)
    low, middle, high = slice(2, 4), slice(2, -2), slice(-4, -2)
    regions = [region for region in itertools.product([low, middle, high], repeat=3) if region != (middle,) * 3]
    return np.concatenate([fields[:, z, y, x].ravel() for z, y, x in regions]).astype(np.float32)


if __name__ == "__main__":
    for workload in (frames_u8_f16, nchw32c_f32_bf16, panels_f16, im2col_f16, halo26_f64_f32):
        print(f"{workload.__name__} {zlib.crc32(workload().tobytes()):#011_x}")
