"""Times PyTorch, torch.compile, JAX and CuPy on the cases that the GPU benchmarks saved, and compares.

    TSV=ours.tsv cargo bench --bench cuda
    python benches/peers.py ours.tsv --output peers.tsv

`CASES=file.tsv` names the file of cases, as it does for the benchmark. The timings of `cuda_calls` and `cuda_conversions`
can be listed too.
"""

import argparse
import csv
import multiprocessing
import os
import statistics
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

Row = dict[str, str]
COLUMNS = ["case", "large", "direction", "variant", "us", "baseline_us"]

# Where the cost of a call, and not the device's time, is the point.
TIMED_PER_CALL = ("tiny_chw_f32", "halo26_64", "halo26_128")


def read_table(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def time_case(name: str | None, row: Row | None, compiled: Any, gpu: Any) -> list[tuple[str, str, str, float]]:
    """Compiles alongside the other workers of its round, and then times with the GPU to itself."""
    try:
        # Only the workers load these, since each process that does takes a share of the GPU.
        from gpu_peers import timing, workloads

        timing.release_memory()
        chosen = [] if name is None else workloads.find(name, row)
        for workload in chosen:
            timing.check(workload)
    finally:
        compiled.wait()

    results = []
    with gpu:
        for workload in (workload for workload in chosen if workload.name in TIMED_PER_CALL):
            times = (f"{peer} {timing.microseconds_per_call(call):.1f} µs" for peer, call in workload.peers.items())
            print(f"{workload.name} {workload.direction}, per call: {' | '.join(times)}", flush=True)
        for workload in chosen:
            microseconds = timing.device_microseconds(list(workload.peers.values()))
            results += [(workload.name, workload.direction, *each) for each in zip(workload.peers, microseconds)]
    return results


def time_cases(names: list[str], cases: dict[str, Row], jobs: int) -> list[tuple[str, str, str, float]]:
    """One case for each worker at a time, which bounds the GPU memory in use."""
    os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", TORCHINDUCTOR_COMPILE_THREADS="1")
    # A process launches more slowly once it has used the profiler.
    waiting = iter(sorted(names, key=lambda name: name not in TIMED_PER_CALL))
    spawn, results = multiprocessing.get_context("spawn"), []
    with spawn.Manager() as manager, ProcessPoolExecutor(jobs, spawn) as pool:
        compiled, gpu = manager.Barrier(jobs), manager.Lock()
        while any(names_now := [next(waiting, None) for _ in range(jobs)]):
            timings = [pool.submit(time_case, name, cases.get(name or ""), compiled, gpu) for name in names_now]
            results += [result for timing in timings for result in timing.result()]
    return results


def summarise(ours: list[Row], peers: list[Row]) -> None:
    ratios = defaultdict(list)
    for row in ours + peers:
        if row["large"] == "true":
            ratios[row["direction"], row["variant"]].append(float(row["us"]) / float(row["baseline_us"]))
    for (direction, variant), values in sorted(ratios.items()):
        mean = statistics.geometric_mean(values)
        print(
            f"{direction:<6} {variant:<14} {len(values)} large cases: {mean:.3f}x the baseline, worst {max(values):.2f}x"
        )

    print("\nMore than 3% and 0.2 µs behind the fastest peer:")
    for row in (row for row in ours if row["variant"] != "run-time"):
        rivals = [peer for peer in peers if (peer["case"], peer["direction"]) == (row["case"], row["direction"])]
        if best := min(rivals, key=lambda peer: float(peer["us"]), default=None):
            mine, theirs = float(row["us"]), float(best["us"])
            if mine > max(1.03 * theirs, theirs + 0.2):
                print(f"{row['case']} {row['direction']}: {mine:.2f} µs against {best['variant']}'s {theirs:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("timings", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, help="where to save the peers' timings, for chart.py")
    parser.add_argument("--jobs", type=int, default=min(10, os.cpu_count() or 1), help="processes that compile at once")
    arguments = parser.parse_args()
    try:
        ours = [row for path in arguments.timings for row in read_table(path)]
        baselines = {(row["case"], row["direction"]): row for row in ours}
        table = read_table(Path(os.environ.get("CASES") or Path(__file__).parent.parent / "testkit/cases.tsv"))
        cases = {row["name"]: row for row in table}
    except KeyError as column:
        parser.error(f"a file has no column {column}")
    except OSError as error:
        parser.error(str(error))

    results = time_cases(list(dict.fromkeys(case for case, _ in baselines)), cases, arguments.jobs)
    peers = [
        {**baselines[case, direction], "variant": peer, "us": f"{us:.4f}"}
        for case, direction, peer, us in results
        if (case, direction) in baselines
    ]
    if arguments.output:
        with arguments.output.open("w", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS, delimiter="\t")
            writer.writeheader()
            writer.writerows(peers)
    summarise(ours, peers)


if __name__ == "__main__":
    main()
