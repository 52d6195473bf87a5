"""Checks and times peers as the Rust benchmarks do: device time from CUPTI, a cold L2 cache, the median of 9."""

import ctypes
import gc
import statistics
import time
from typing import Any

import cupy
import jax
import torch

from gpu_peers.workloads import Call, Workload

DRIVER = ctypes.CDLL("libcuda.so.1")
REPEATS = 9
EVICTION_BYTES = 160 << 20
EVICT = cupy.RawKernel(
    """extern "C" __global__ void evict(uint4* zeros, int len) {
        for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < len; i += gridDim.x * blockDim.x)
            if (zeros[i].x) zeros[i].y = 0;
    }""",
    "evict",
)


def finish(result: Any) -> Any:
    """Waits for a peer, whichever stream it used."""
    jax.block_until_ready(result)
    torch.cuda.synchronize()
    return result


def release_memory() -> None:
    """Frees what earlier cases left in the compilers' and allocators' caches."""
    torch.compiler.reset()
    jax.clear_caches()
    gc.collect()
    torch.cuda.empty_cache()


def check(workload: Workload) -> None:
    """Runs each peer, which compiles it, and demands the first one's result."""
    expected = None
    for name, call in workload.peers.items():
        result = finish(call())
        if isinstance(result, torch.Tensor) and workload.direction == "pack":
            # Peers share their destination, so what the last one wrote must not pass for this one's work.
            finish(result.zero_())
            result = finish(call())
        result = torch.from_dlpack(result)
        expected = result.clone() if expected is None else expected
        if not (torch.equal(result, expected) if workload.is_exact else torch.allclose(result, expected, 2e-3, 1e-3)):
            raise ValueError(f"{name} gives another result for {workload.name} {workload.direction}")


def device_microseconds(calls: list[Call]) -> list[float]:
    zeros = cupy.zeros(EVICTION_BYTES, dtype=cupy.uint8)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA], acc_events=True) as profile:
        for call in calls * REPEATS:
            # torch.compile marks its loads "evict last", and such lines would otherwise outlive the eviction.
            DRIVER.cuCtxResetPersistingL2Cache()
            finish(EVICT((4096,), (256,), (zeros, cupy.int32(EVICTION_BYTES // 16))))
            finish(call())
    events = [event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    totals: list[float] = []
    for event in sorted(events, key=lambda event: event.time_range.start):
        if event.name == "evict":
            totals.append(0.0)
        elif totals:
            totals[-1] += event.time_range.elapsed_us()
    if len(totals) != len(calls) * REPEATS:
        raise RuntimeError(f"the profiler saw {len(totals)} of {len(calls) * REPEATS} runs")
    return [statistics.median(totals[peer :: len(calls)]) for peer in range(len(calls))]


def microseconds_per_call(call: Call) -> float:
    """Back to back, until the device is done."""
    rounds, calls = [], 100
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(calls - 1):
            call()
        finish(call())
        rounds.append((time.perf_counter() - start) / calls * 1e6)
    return statistics.median(rounds)
