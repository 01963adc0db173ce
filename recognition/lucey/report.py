"""What ``eigenlips evaluate`` writes: its tables, its figures and one page of them all."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from eigenlips.corpus.clips import Token
from eigenlips.presentation import figures, pages
from eigenlips.recognition.lucey.evaluation import SYNTHETIC, Evaluation
from eigenlips.recognition.lucey.examples import Example
from eigenlips.recognition.lucey.figures import (
    contour_figure,
    first_eigencontour,
    fit_features,
    trace_figure,
)
from eigenlips.recognition.observers.holdout import Fold
from eigenlips.storage.tables import write_table

FILE_NAMES = r"evaluation\.html|figure[23]\.\w+|(answers|mcnemar|protocols|table1)\.csv"
"""A regular expression for the files that are written."""

_SHOWN_WORDS, _SEARCHED_TOKENS = 10, 200


def write_figures(
    output: Path, fold: Fold[Example, Example], tokens: Mapping[Example, Token], *, synthetic: bool
) -> None:
    """Draw Figures 2 and 3, on utterances that their models have not seen.

    Parameters
    ----------
    output : Path
        The folder for the figures.
    fold : Fold
        Its training tokens give the models, and its test tokens are those of Figure 3.
    tokens : mapping of Example to Token
        All the tokens, from which Figure 2's frames are chosen.
    synthetic : bool
        Whether to label the figures as of a synthetic talker.
    """
    seen = {example.utterance for example in fold.train}
    talkers = {example.talker for example in fold.test}
    unseen = [e for e in tokens if e.talker in talkers and e.utterance not in seen]
    unseen = unseen[:_SEARCHED_TOKENS]
    images = np.concatenate([tokens[example].frames for example in unseen])
    tracked = np.concatenate([example.contours for example in unseen])
    drawn = fit_features(fold.train, n_mixtures=2).draw_contours(images)
    traces = first_eigencontour(fold.train, fold.test[:_SHOWN_WORDS])
    _write(output / "figure3.csv", traces, synthetic)
    with figures.style():
        for name, figure in {
            "figure2": contour_figure(images, tracked, drawn),
            "figure3": trace_figure(traces),
        }.items():
            if synthetic:
                figure.suptitle(SYNTHETIC, fontsize="medium")
            figures.save_figure(figure, output / name)


def write_tables(output: Path, result: Evaluation) -> None:
    """Write the tables to `output`, and the page that shows them and `write_figures`' figures."""
    pages.write_page(
        output / "evaluation.html",
        "eigenlips.recognition.lucey",
        "evaluation.html",
        result=result,
        table=result.side_by_side(),
        words=sorted(result.answers["target"].unique()),
        label=SYNTHETIC if result.synthetic else "",
        figures={
            number: pages.data_uri((output / f"figure{number}.png").read_bytes(), "image/png")
            for number in (2, 3)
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
