"""Times the npy example, as a whole process, beside NumPy in a Python that is already running and a copy of the file.

Usage: cargo build --release --example npy && python benches/npy.py [--device cuda:0]
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parent.parent / "target/release/examples/npy"
CASES = [
    ("f2", (8, 3, 32, 32), (0, 2, 3, 1)),
    ("f4", (64, 3, 512, 512), (0, 2, 3, 1)),
    ("u1", (32, 1080, 1920, 3), (0, 3, 1, 2)),
    ("f8", (5000, 4001), (1, 0)),
    ("c16", (40, 50, 60, 70), (0, 2, 1, 3)),
    ("f4", (370, 1210, 1130), (0, 2, 1)),
]
ROUNDS = 7


def run_benchmark(variants: dict[str, Callable[[Path], object]], directory: Path, seconds: float) -> dict[str, float]:
    """Each variant's fastest time to write the file of its name. No round starts after `seconds`."""
    fastest = dict.fromkeys(variants, float("inf"))
    deadline = time.perf_counter() + seconds
    for _ in range(ROUNDS):
        for name, write in variants.items():
            output = directory / f"{name}.npy"
            output.unlink(missing_ok=True)
            start = time.perf_counter()
            write(output)
            fastest[name] = min(fastest[name], time.perf_counter() - start)
        if time.perf_counter() > deadline:
            break
    return fastest


def report(
    options: argparse.Namespace, directory: Path, dtype: str, shape: tuple[int, ...], axes: tuple[int, ...]
) -> None:
    source, size = directory / "in.npy", int(np.prod(shape)) * np.dtype(dtype).itemsize
    np.save(source, np.random.PCG64(0).random_raw(size // 8).view(dtype).reshape(shape))

    def example(device: str, output: Path) -> None:
        subprocess.run([options.example, source, output, "--axes", str(axes), "--device", device], check=True)

    devices = {"cpu", options.device}
    variants: dict[str, Callable[[Path], object]] = {device: partial(example, device) for device in sorted(devices)}
    variants["NumPy"] = lambda output: np.save(output, np.load(source).transpose(axes).copy())
    variants["file copy"] = partial(shutil.copyfile, source)
    fastest = run_benchmark(variants, directory, options.seconds)
    expected = np.load(directory / "NumPy.npy", mmap_mode="r")
    for device in devices:
        result = np.load(directory / f"{device}.npy", mmap_mode="r")
        assert result.shape == expected.shape
        assert np.array_equal(result.reshape(-1).view("u8"), expected.reshape(-1).view("u8"))
    times = ", ".join(f"{name} {seconds * 1e3:.1f}" for name, seconds in fastest.items())
    print(f"{dtype} {shape} by {axes}, ms: {times}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", help="a device to time beside the CPU")
    parser.add_argument("--example", default=EXAMPLE, help="the example's executable")
    parser.add_argument("--seconds", default=20, type=float, help="when to stop repeating a case")
    options = parser.parse_args()
    for case in CASES:
        with tempfile.TemporaryDirectory() as name:
            report(options, Path(name), *case)


if __name__ == "__main__":
    main()
