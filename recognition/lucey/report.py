"""What ``eigenlips evaluate`` writes: its tables, its figures and one page of them all."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from eigenlips.corpus.clips import Token
from eigenlips.presentation import figures, p_values, pages
from eigenlips.recognition.lucey import paper, verdict
from eigenlips.recognition.lucey.evaluation import SYNTHETIC, Evaluation
from eigenlips.recognition.lucey.examples import Example
from eigenlips.recognition.lucey.figures import (
    choose_frames,
    contour_figure,
    contour_points,
    difference_figure,
    first_eigencontour,
    fit_features,
    trace_figure,
)
from eigenlips.recognition.observers.holdout import Fold
from eigenlips.storage.tables import write_table

FILE_NAMES = (
    r"evaluation\.html|(differences|figure[23])\.\w+|(answers|mcnemar|protocols|table1)\.csv"
)
"""A regular expression for the files that are written."""

_SHOWN_WORDS, _SEARCHED_TOKENS = 10, 200


def write_figures(
    output: Path, result: Evaluation, fold: Fold[Example, Example], tokens: Mapping[Example, Token]
) -> None:
    """Write direct estimation's gains, and Figures 2 and 3, each with its values.

    Parameters
    ----------
    output : Path
        The folder for the figures.
    result : Evaluation
    fold : Fold
        Its training tokens give the models of Figures 2 and 3, and its test tokens are Figure 3's.
    tokens : mapping of Example to Token
        All the tokens. Figure 2's frames are chosen from the utterances that `fold` has not seen.
    """
    seen = {example.utterance for example in fold.train}
    talkers = {example.talker for example in fold.test}
    unseen = [e for e in tokens if e.talker in talkers and e.utterance not in seen]
    unseen = unseen[:_SEARCHED_TOKENS]
    images = np.concatenate([tokens[example].frames for example in unseen])
    tracked = np.concatenate([example.contours for example in unseen])
    drawn = fit_features(fold.train, n_mixtures=2).draw_contours(images)
    panels = choose_frames(tracked, drawn)
    shown = {title: images[frame] for title, frame in panels.items()}
    drawings: dict[str, tuple[Callable[[pd.DataFrame], Figure], pd.DataFrame]] = {
        "differences": (difference_figure, result.differences),
        "figure2": (partial(contour_figure, shown), contour_points(panels, tracked, drawn)),
        "figure3": (trace_figure, first_eigencontour(fold.train, fold.test[:_SHOWN_WORDS])),
    }
    for name, (draw, values) in drawings.items():
        _write(output / f"{name}.csv", values, result.synthetic)
        with figures.style():
            figure = draw(values)
            if result.synthetic:
                figure.legends[0].set_title("Synthetic talker")
            figures.save_figure(figure, output / name)


def write_tables(output: Path, result: Evaluation, *, source: str, tracker: str, seed: int) -> None:
    """Write the tables to `output`, and the page that shows them and `write_figures`' figures.

    The page names the recordings' `source`, the `tracker` and the `seed`.
    """
    pages.write_page(
        output / "evaluation.html",
        "eigenlips.recognition.lucey",
        "evaluation.html",
        result=result,
        source=source,
        tracker=tracker,
        seed=seed,
        paper=paper,
        say=verdict,
        p_is=p_values.p_is,
        p_value=p_values.p_value,
        table=result.side_by_side(),
        words=sorted(result.answers["target"].unique()),
        label=SYNTHETIC if result.synthetic else "",
        figures={
            path.stem: pages.figure_uri(path.with_suffix("")) for path in output.glob("*.svg")
        },
    )
    for name, table in {
        "answers": result.answers,
        "mcnemar": result.mcnemar,
        "protocols": result.accuracy,
        "table1": result.table1,
    }.items():
        _write(output / f"{name}.csv", table, result.synthetic)


def _write(path: Path, table: pd.DataFrame, synthetic: bool) -> None:
    write_table(path, table.assign(synthetic=True) if synthetic else table)
