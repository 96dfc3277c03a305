"""Draws ratios.png beside this script: a row for each suite, and a dot for each size.

Each argument is what `gemmtune compare --json` printed, in a file named for the suite.
"""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

TICKS = [0.75, 1, 1.25, 1.5, 2, 3, 4, 6]


def draw(files: list[Path]) -> Figure:
    figure = Figure(figsize=(9, 1 + 0.36 * len(files)), layout="constrained")
    axes = figure.subplots()
    labels = []
    for place, file in enumerate(files):
        suite = json.loads(file.read_text())
        ratios = [row["peer_us"] / row["us"] for row in suite["rows"]]
        heights = [place + 0.1 * (index % 5 - 2) for index in range(len(ratios))]
        colours = ["#0072b2" if ratio >= 1 else "#d55e00" for ratio in ratios]
        axes.scatter(ratios, heights, s=12, c=colours, alpha=0.7, linewidths=0)
        axes.vlines(suite["ratio"], place - 0.38, place + 0.38, color="black")
        note = "\n(different arithmetic)" if suite["different_arithmetic"] else ""
        labels.append(file.stem + note)
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    ticks = [tick for tick in TICKS if low <= tick <= high]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(range(len(files)), labels, fontsize=9)
    axes.invert_yaxis()
    axes.axvline(1, color="grey", linewidth=0.8, zorder=0)
    axes.set_xlabel("The vendor library's time over ours. A bar is a suite's geometric mean")
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    draw(parser.parse_args().files).savefig(Path(__file__).with_suffix(".png"), dpi=130)
