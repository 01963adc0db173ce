"""Brooke & Scott's Figures 1 to 5, drawn from an assessment. Call these inside `figures.style`."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from eigenlips.coding.assessment import paper
from eigenlips.coding.assessment.tables import CURVE, Assessment

_PAPER = "Brooke & Scott"
_THEIRS: dict[str, Any] = {"linestyle": "none", "marker": "D", "ms": 4.5, "mfc": "white"}


def _chart(x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.6, 3.4))
    axes = figure.add_axes((0.125, 0.17, 0.85, 0.77), xlabel=x, ylabel=y)
    return figure, axes


def _quote(figure: Figure, finding: str) -> None:
    figure.text(0.01, 0.012, f"{_PAPER}: {finding}.", size=7, color="0.35")


def variance(assessment: Assessment) -> Figure:
    """Figure 1: variance against channels at each resolution, with the knee."""
    figure, axes = _chart("Channels", "Variance accounted for (%)")
    table = assessment.variance[assessment.variance["channels"] <= CURVE]
    for resolution, rows in table.groupby("resolution", sort=False):
        knee = rows[rows["knee"]]
        name = f"{resolution.replace('x', '×')}, knee at {knee['channels'].iloc[0]}"
        [line] = axes.plot(rows["channels"], 100 * rows["variance"], label=name)
        axes.plot(knee["channels"], 100 * knee["variance"], "o", ms=5, color=line.get_color())
        axes.plot(rows["channels"], 100 * rows["paper"], color=line.get_color(), **_THEIRS)
    axes.plot([], [], color="0.2", label=_PAPER, **_THEIRS)
    axes.set(xlim=(0, None), ylim=(None, 100))
    axes.legend(loc="lower right")
    _quote(figure, f"a knee near {paper.KNEE} channels at 32×24")
    return figure


def training_size(assessment: Assessment) -> Figure:
    """Figure 2: variance against the size of the training set."""
    figure, axes = _chart("Training images", "Variance accounted for (%)")
    table = assessment.training_size
    wanted = {5, 10, 15} | {channels for _, channels in paper.GROWTH}
    counts = sorted(wanted.intersection(table["channels"]))
    for count in counts or [table["channels"].max()]:
        rows = table[table["channels"] == count]
        [line] = axes.plot(rows["images"], 100 * rows["variance"], ".-", label=f"{count} channels")
        axes.plot(rows["images"], 100 * rows["paper"], color=line.get_color(), **_THEIRS)
    if table["paper"].notna().any():
        axes.plot([], [], color="0.2", label=_PAPER, **_THEIRS)
    *smaller, largest = sorted(set(table["images"]))
    ticks = [n for n in smaller if 1.6 * n < largest]  # a nearer one's label would overlap
    ticks.append(largest)
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{n:,}" for n in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    lowest, _ = axes.get_ylim()
    axes.set_ylim(100 - 1.35 * (100 - lowest), 100)  # room for the legend
    axes.legend(loc="lower left", ncols=3, fontsize=8, columnspacing=1.2)
    _quote(figure, "90% takes 21 channels for 1,200 images, and 29 for 12,000")
    return figure


def worst_block(assessment: Assessment) -> Figure:
    """Figure 3: the error of the worst block against channels."""
    figure, axes = _chart("Channels", "Error of the worst block (grey levels)")
    for side, rows in assessment.worst_block.groupby("block"):
        axes.plot(rows["channels"], rows["error"], label=f"{side}×{side}")
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend(title="Block")
    _quote(figure, paper.WORST_BLOCK)
    return figure


def rms_error(assessment: Assessment) -> Figure:
    """Figure 4: the error inside and outside the training set."""
    figure, axes = _chart("Channels", "RMS error (grey levels)")
    rows = assessment.rms_error.head(CURVE)
    axes.plot(rows["channels"], rows["train"], label="Inside the training set")
    axes.plot(rows["channels"], rows["test"], "--", label="Outside the training set")
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend()
    _quote(figure, paper.RMS)
    return figure


def specimen(assessment: Assessment) -> Figure:
    """Figure 5: a test frame beside its reconstructions."""
    figure = Figure(figsize=(6.6, 1.8))
    names = ["Test frame"]
    for row in assessment.specimen.itertuples():
        names.append(f"{row.channels} channels (RMS {row.rms_error:.1f})")
    for n, (name, image) in enumerate(zip(names, assessment.specimen_images, strict=True)):
        axes = figure.add_axes((0.005 + n / 4, 0.1, 0.24, 0.68))
        axes.imshow(image, cmap="gray", vmin=0, vmax=255, interpolation="none")
        axes.set_title(name, size=9, y=1)
        axes.set_axis_off()
    _quote(figure, paper.SPECIMEN)
    return figure
