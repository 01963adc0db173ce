"""Brooke & Scott's Figures 1 to 5, drawn from an assessment. Call these inside `figures.style`."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from eigenlips.coding.assessment import paper
from eigenlips.coding.assessment.tables import CURVE, Assessment
from eigenlips.presentation.figures import look

_PAPER = "Brooke & Scott"
_THEIRS: dict[str, Any] = {"ls": "none", "ms": 6, "mfc": "white"}


def _chart(assessment: Assessment, x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.6, 3.2))
    label = _labelled(x, assessment)
    axes = figure.add_axes((0.125, 0.14, 0.83, 0.83), xlabel=label, ylabel=y)
    axes.locator_params(integer=True)  # longer numbers would push the label out
    return figure, axes


def _labelled(text: str, assessment: Assessment) -> str:
    return f"{text} (synthetic talker)" if assessment.synthetic else text


def _add_paper_to_legend(axes: Axes) -> None:
    axes.plot([], [], marker="o", color="0.2", label=f"Open: {_PAPER}", **_THEIRS)


def variance(assessment: Assessment) -> Figure:
    """Figure 1: variance against channels at each resolution, with the knee."""
    figure, axes = _chart(assessment, "Channels", "Variance accounted for (%)")
    table = assessment.variance[assessment.variance["channels"] <= CURVE]
    for place, (resolution, rows) in enumerate(table.groupby("resolution", sort=False)):
        knee = rows.loc[rows["knee"], "channels"].iloc[0]
        name = f"{str(resolution).replace('x', '×')}, knee at {knee}"
        percent = 100 * rows["variance"]
        axes.plot(rows["channels"], percent, label=name, markevery=[knee - 1], **look(place))
        axes.plot(rows["channels"], 100 * rows["paper"], **look(place) | _THEIRS)
    _add_paper_to_legend(axes)
    axes.set(xlim=(0, None), ylim=(None, 100))
    axes.legend(loc="lower right")
    return figure


def training_size(assessment: Assessment) -> Figure:
    """Figure 2: variance against the size of the training set."""
    figure, axes = _chart(assessment, "Training images", "Variance accounted for (%)")
    table = assessment.training_size
    wanted = {5, 10, 15} | {channels for _, channels in paper.GROWTH}
    counts = sorted(wanted.intersection(table["channels"]))
    for place, count in enumerate(counts or [table["channels"].max()]):
        rows = table[table["channels"] == count]
        name = f"{count} channels"
        axes.plot(rows["images"], 100 * rows["variance"], label=name, ms=4, **look(place))
        axes.plot(rows["images"], 100 * rows["paper"], **look(place) | _THEIRS)
    if table["paper"].notna().any():
        _add_paper_to_legend(axes)
    *smaller, largest = sorted(set(table["images"]))
    ticks = [n for n in smaller if 1.6 * n < largest]  # a nearer one's label would overlap
    ticks.append(largest)
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{n:,}" for n in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    lowest, _ = axes.get_ylim()
    axes.set_ylim(100 - 1.35 * (100 - lowest), 100)  # room for the legend
    axes.legend(loc="lower left", ncols=3, fontsize=7.5, columnspacing=0.8)
    return figure


def worst_block(assessment: Assessment) -> Figure:
    """Figure 3: the error of the worst block against channels."""
    figure, axes = _chart(assessment, "Channels", "Error of the worst block (grey levels)")
    for place, (side, rows) in enumerate(assessment.worst_block.groupby("block")):
        name = f"{side}×{side}"
        axes.plot(rows["channels"], rows["error"], label=name, markevery=10, ms=4, **look(place))
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend(title="Block")
    return figure


def rms_error(assessment: Assessment) -> Figure:
    """Figure 4: the error inside and outside the training set."""
    figure, axes = _chart(assessment, "Channels", "RMS error (grey levels)")
    rows = assessment.rms_error.head(CURVE)
    axes.plot(rows["channels"], rows["train"], label="Inside the training set")
    axes.plot(rows["channels"], rows["test"], "--", label="Outside the training set")
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend()
    return figure


def specimen(assessment: Assessment) -> Figure:
    """Figure 5: a test frame beside its reconstructions."""
    figure = Figure(figsize=(7.6, 1.7))
    names = [_labelled("Test frame", assessment)]
    for row in assessment.specimen.itertuples():
        names.append(f"{row.channels} channels (RMS {row.rms_error:.1f})")
    for n, (name, image) in enumerate(zip(names, assessment.specimen_images, strict=True)):
        axes = figure.add_axes((0.005 + n / 4, 0.02, 0.24, 0.82))
        axes.imshow(image, cmap="gray", vmin=0, vmax=255, interpolation="none")
        axes.set_title(name, size=8, y=1)
        axes.set_axis_off()
    return figure
