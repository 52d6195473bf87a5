"""Draws a benchmark's saved timings (`TSV=file`): each large case's time over the baseline, ours and the best peer's.

python benches/chart.py timings.tsv docs/performance/cpu.svg --title "One CPU thread"
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt

BEST_PEER = "fastest peer"
MARKS = [("#1f6fb2", "o"), ("#e08a1e", "+"), ("#2e9b5f", "x")]

# Direction, then series, then case.
Ratios = dict[str, dict[str, dict[str, float]]]


def read_ratios(paths: list[Path], ours: list[str]) -> Ratios:
    """Times over the baseline, with every variant that is not ours reduced to the fastest."""
    ratios: Ratios = defaultdict(lambda: defaultdict(dict))
    for path in paths:
        with path.open(newline="", encoding="utf-8-sig") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if row["large"] == "true":
                    series = ratios[row["direction"]][row["variant"] if row["variant"] in ours else BEST_PEER]
                    ratio = float(row["us"]) / float(row["baseline_us"])
                    series[row["case"]] = min(ratio, series.get(row["case"], ratio))
    return ratios


def draw(ratios: Ratios, ours: list[str], title: str, output: Path) -> None:
    cases = list(dict.fromkeys(case for series in ratios.values() for each in series.values() for case in each))
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "seqpack", "font.size": 8})
    size = (2 + 3.5 * len(ratios), 1.2 + 0.17 * len(cases))
    figure, panels = plt.subplots(1, len(ratios), sharex=True, sharey=True, squeeze=False, figsize=size)
    styles = [*zip(ours, MARKS), (BEST_PEER, ("#777777", "s"))]
    for panel, (direction, series) in zip(panels[0], ratios.items()):
        panel.axvline(1, color="black", linewidth=0.8)
        for name, (colour, marker) in styles:
            if points := series.get(name):
                rows = [cases.index(case) for case in points]
                label = name if name == BEST_PEER else f"seqpack, {name}"
                panel.scatter(list(points.values()), rows, s=16, color=colour, marker=marker, label=label)
        panel.set_xscale("log", base=2)
        panel.xaxis.set_major_formatter("{x:g}×")
        panel.set(title=direction, xlabel="time over a plain copy's (lower is faster)", ylim=(len(cases), -1))
        panel.set_yticks(range(len(cases)), cases)
        panel.grid(color="#e6e6e6", linewidth=0.5)
        panel.set_axisbelow(True)
    panels[0][0].legend(loc="upper right")
    figure.suptitle(title)
    figure.tight_layout()
    figure.savefig(output, metadata={"Date": None} if output.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timings", type=Path, nargs="+")
    parser.add_argument("output", type=Path)
    parser.add_argument("--title", default="")
    parser.add_argument("--ours", default="static,run-time", help="the variants that are seqpack, up to three")
    arguments = parser.parse_args()
    ours = arguments.ours.split(",")
    try:
        ratios = read_ratios(arguments.timings, ours)
    except KeyError as column:
        parser.error(f"the timings have no column {column}")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if not ratios:
        parser.error("the timings have no large case")
    draw(ratios, ours, arguments.title, arguments.output)


if __name__ == "__main__":
    main()
