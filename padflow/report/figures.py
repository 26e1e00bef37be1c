"""The report's plots, as SVG. Legends and titles are left to the page, where they can wrap."""

import io
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtri

from padflow.core.records import ATTACK, BONA_FIDE
from padflow.evaluation.results import BitratePoint
from padflow.evaluation.scores import Array, Scores

P = ParamSpec("P")

INK, MUTED, RULE = "#1c2430", "#5b6675", "#e6e9ee"
CLASS_COLOURS = {BONA_FIDE: "#2563a8", ATTACK: "#d9702a"}
PALETTE = ("#2563a8", "#d9702a", "#1f9277", "#b5478f", "#6f5bc4", "#b8920f", "#4aa8d8", "#8a5a3c", "#39424e")
LOSS_STYLES: dict[str, dict[str, Any]] = {
    "train": {"color": "#a5adb9", "linestyle": "solid"},
    "dev": {"color": PALETTE[0], "linestyle": "solid"},
}
LARGE_INCHES, SMALL_INCHES = (5.0, 3.3), (3.6, 2.2)
DET_TICKS_PERCENT = (0.1, 1, 5, 20, 50, 80)
DET_RANGE = (0.0005, 0.9)

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "padflow",  # else ids are random, and equal plots differ
    "text.parse_math": False,
    "font.size": 10.5,
    "font.sans-serif": ["Helvetica Neue", "Segoe UI", "Arial", "DejaVu Sans"],
    "axes.labelcolor": MUTED,
    "axes.edgecolor": "#b9c0ca",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    **{f"{axis}tick.major.pad": 5 for axis in "xy"},
}


def line_style(number: int) -> dict[str, Any]:
    """The line style of the nth model, the same in every plot."""
    return {
        "color": PALETTE[number % len(PALETTE)],
        "linestyle": ("solid", "dashed", "dotted")[number // len(PALETTE) % 3],
    }


def _plot(inches: tuple[float, float]) -> Callable[[Callable[Concatenate[Axes, P], None]], Callable[P, bytes]]:
    def decorate(draw: Callable[Concatenate[Axes, P], None]) -> Callable[P, bytes]:
        @wraps(draw)
        def svg(*args: P.args, **kwargs: P.kwargs) -> bytes:
            width, height = inches
            with matplotlib.style.context(["default", _STYLE]):
                figure = Figure(inches)
                # Fixed margins: measuring the labels would draw everything twice.
                box = (0.68 / width, 0.5 / height, 1 - 0.9 / width, 1 - 0.62 / height)
                draw(figure.add_axes(box), *args, **kwargs)
                content = io.BytesIO()
                figure.savefig(content, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
            return content.getvalue()

        return svg

    return decorate


@_plot(LARGE_INCHES)
def roc(axes: Axes, curves: Sequence[tuple[Array, Array]]) -> None:
    axes.plot([0, 100], [0, 100], color="#b9c0ca", linewidth=1, linestyle="dotted")
    for number, (accepted, rejected) in enumerate(curves):
        axes.plot(100 * accepted, 100 * (1 - rejected), **line_style(number))
    axes.set(xlabel="Attacks accepted (%)", ylabel="Bona fide accepted (%)", xlim=(-2, 102), ylim=(-2, 102))


@_plot(LARGE_INCHES)
def det(axes: Axes, curves: Sequence[tuple[Array, Array]]) -> None:
    for number, curve in enumerate(curves):
        axes.plot(*(ndtri(rates.clip(DET_RANGE[0], 0.999)) for rates in curve), **line_style(number))
    limits = ndtri(DET_RANGE) - [0.08, 0]
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ndtri(np.array(DET_TICKS_PERCENT) / 100), [f"{tick:g}" for tick in DET_TICKS_PERCENT])
    axes.set(xlabel="Attacks accepted (%)", ylabel="Bona fide rejected (%)", xlim=limits, ylim=limits)


@_plot(SMALL_INCHES)
def score_histogram(axes: Axes, scores: Scores, threshold: float) -> None:
    """Bona fide above the line and attacks below it, so that neither hides the other."""
    known = scores.values[scores.scored]
    edges = np.linspace(known.min(initial=0), known.max(initial=1), 31)
    for label, values, sign in ((BONA_FIDE, scores.bona_fide, 1), (ATTACK, scores.attacks, -1)):
        shares = np.histogram(values, edges)[0] / max(len(values), 1)
        axes.stairs(sign * 100 * shares, edges, fill=True, color=CLASS_COLOURS[label])
    axes.axhline(0, color="#b9c0ca", linewidth=0.8)
    axes.axvline(threshold, color=INK, linewidth=1.2, linestyle="dashed")
    reach = max(map(abs, axes.get_ylim()))
    axes.yaxis.set(major_locator=MaxNLocator(4), major_formatter=lambda value, _: f"{abs(value):g}")
    axes.set(xlabel="Score", ylabel="Share of class (%)", ylim=(-reach, reach))
    axes.xaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 5]))  # a table from elsewhere may have any range


@_plot(LARGE_INCHES)
def against_bitrate(axes: Axes, studies: Sequence[Sequence[BitratePoint]], metric: str) -> None:
    """Draw how far each rate's copies lie from their own sources, since the rates need not have the same videos."""
    scale, rates = 100 if metric == "hter" else 1, []
    for number, points in enumerate(studies):
        rows = [(p.achieved_kbps, getattr(p, metric).mean, getattr(p, f"source_{metric}").mean) for p in points]
        achieved, copies, sources = np.array(rows, float).reshape(-1, 3).T
        axes.plot(achieved, scale * (copies - sources), marker="o", **line_style(number))
        rates += [point.achieved_kbps for point in points if point.achieved_kbps]
    low, high = min(rates, default=100) / 1.25, max(rates, default=1000) * 1.25
    steps = (1, 1.5, 2, 3, 5, 7) if high / low < 10 else (1, 2, 5) if high / low < 100 else (1,)
    ticks = [tick for power in range(7) for step in steps if low <= (tick := step * 10**power) <= high]
    axes.set(xscale="log", xlim=(low, high), xlabel="Achieved bitrate (kbit/s)")
    axes.minorticks_off()
    axes.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
    bottom, top = axes.get_ylim()
    limits = (min(bottom, -2), max(top, 10)) if metric == "hter" else (min(bottom, -0.1), max(top, 0.02))
    axes.axhline(0, color=INK, linewidth=0.8)
    axes.set(ylabel="Change in HTER (points)" if metric == "hter" else "Change in AUC", ylim=limits)


@_plot(LARGE_INCHES)
def error_bars(axes: Axes, rates: pd.Series, videos: pd.Series, xlabel: str) -> None:
    """`rates` and `videos` are indexed by group and label. Above each bar is its number of videos."""
    groups = list(rates.index.get_level_values(0).unique())
    for (group, label), rate in rates.dropna().items():
        place = groups.index(group) + (-0.18 if label == BONA_FIDE else 0.18)
        axes.bar(place, 100 * rate, 0.34, color=CLASS_COLOURS[label])
        count = f"n={videos[group, label]:,}\n"
        axes.text(place, 100 * rate, count, ha="center", va="center", size=8.5, color=CLASS_COLOURS[label])
    axes.set_xticks(range(len(groups)), [group.replace(" px", "") for group in groups])
    axes.xaxis.grid(False)
    margin = 0.5 + max(0, 3 - len(groups)) / 2
    top = max(10, 112 * rates.fillna(0).max())
    axes.set(xlabel=xlabel, ylabel="Error (%)", ylim=(0, top), xlim=(-margin, len(groups) - 1 + margin))


@_plot(SMALL_INCHES)
def training_curves(axes: Axes, history: pd.DataFrame) -> None:
    for _, run in history.groupby(["fold", "seed"]):
        for split, style in LOSS_STYLES.items():
            known = run.dropna(subset=f"{split}_loss")
            axes.plot(known["step"], known[f"{split}_loss"], linewidth=1.3, marker="o" * (len(known) < 3), **style)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(4))
    axes.set(xlabel="Step", ylabel="Loss", ylim=(0, None))


@_plot(LARGE_INCHES)
def eye_distances(axes: Axes, by_label: Mapping[str, Array]) -> None:
    edges = np.histogram_bin_edges(np.concatenate(list(by_label.values())), 18)
    axes.hist(list(by_label.values()), edges.tolist(), color=[CLASS_COLOURS[label] for label in by_label], rwidth=0.85)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set(xlabel="Distance between the eyes (px)", ylabel="Videos")
