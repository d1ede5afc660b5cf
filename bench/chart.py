# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Draws each engine's speed against OpenSSL's, from saved results."""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

SIZES = (2048, 3072, 4096)
COLOURS = {"ifma": "#0072b2", "fma": "#009e73", "mulx": "#e69f00"}
BAR_WIDTH = 0.36


def ratios(results: dict[str, Any], engine: str) -> dict[int, float]:
    """On one thread, by size. A CPU with IFMA has no use for the other engines."""
    rows = results["runs"]["default"]
    if engine != "ifma" and any("/ifma/" in name for name in rows):
        return {}
    names = {bits: f"sign/{bits}/{engine}/1" for bits in SIZES}
    return {bits: rows[name]["ratio"] for bits, name in names.items() if name in rows}


def draw_panel(axes: Axes, title: str, results: dict[str, Any]) -> None:
    engines = {engine: found for engine in COLOURS if (found := ratios(results, engine))}
    for place, (engine, found) in enumerate(engines.items()):
        shift = (place - (len(engines) - 1) / 2) * BAR_WIDTH
        places = [SIZES.index(bits) + shift for bits in found]
        bars = axes.bar(
            places, list(found.values()), BAR_WIDTH, color=COLOURS[engine], label=engine.upper()
        )
        axes.bar_label(bars, fmt="%.2f")
    axes.set_xticks(range(len(SIZES)), [f"RSA-{bits}" for bits in SIZES])
    finish_panel(axes, title, len(SIZES))


def finish_panel(axes: Axes, title: str, groups: int) -> None:
    axes.axhline(1, color="black", linewidth=1, linestyle="--", zorder=0)
    axes.set_xlim(-0.5, groups - 0.5)
    axes.set_title(title)
    axes.margins(y=0.2)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncols=len(COLOURS), loc="upper center")


def draw_curves(axes: Axes, title: str, results: dict[str, Any]) -> None:
    """Without IFMA, every engine's name gives the curves' MULX engine."""
    engine = "ifma" if results["engine"] == "ifma" else "mulx"
    found = {curve: rows["reused"]["ratio"] for curve, rows in results["curves"].items()}
    bars = axes.bar(
        list(found), list(found.values()), BAR_WIDTH, color=COLOURS[engine], label=engine.upper()
    )
    axes.bar_label(bars, fmt="%.2f")
    finish_panel(axes, title, len(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    parser.add_argument(
        "results", type=Path, nargs="+", help="files named CPU-openssl-VERSION.json"
    )
    args = parser.parse_args()

    # The same results then give the same file, and its labels stay text.
    matplotlib.rcParams.update({"svg.hashsalt": "regrsa", "svg.fonttype": "none"})
    figure = Figure(figsize=(1 + 3.6 * len(args.results), 3.6), layout="constrained")
    panels = figure.subplots(1, len(args.results), squeeze=False)[0]
    for axes, path in zip(panels, args.results, strict=True):
        results = json.loads(path.read_text())
        openssl = " ".join(results["openssl"].split()[:2])
        cpu = path.name.split("-openssl-")[0].replace("-", " ").title()
        note = f"\n({results['note']})" if "note" in results else ""
        if "curves" in results:
            draw_curves(axes, f"{cpu}, {openssl}\n(on a scale of its own)", results)
        else:
            axes.sharey(panels[0])
            draw_panel(axes, f"{cpu}, {openssl}{note}", results)
    panels[0].set_ylabel("Signatures per second on one thread,\nas a multiple of OpenSSL's")
    figure.savefig(args.chart, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
