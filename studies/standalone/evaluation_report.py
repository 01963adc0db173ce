"""What ``eigenlips evaluate`` writes: its tables, its figures and one page of them all."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from eigenlips import figures, pages
from eigenlips.corpus.clips import Token
from eigenlips.recognition.lucey import figures as lucey_figures
from eigenlips.recognition.lucey.protocols import Example, Fold
from eigenlips.tables import write_table

PAPER = "leave-one-out"
"""The name of the paper's protocol."""

_TABLE1 = ["features", "dimensions", "accuracy", "ci_low", "ci_high"]
_SYNTHETIC = "Synthetic talker: these are not results on a person."
_SHOWN_WORDS, _SEARCHED_TOKENS = 10, 200


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results under every protocol. Each table has a ``protocol`` column."""

    accuracy: pd.DataFrame
    mcnemar: pd.DataFrame
    answers: pd.DataFrame
    """Each feature set's response to each test token."""
    notes: tuple[str, ...]
    """What was left out, and where the recordings fall short of the paper's."""
    synthetic: bool

    @property
    def table1(self) -> pd.DataFrame:
        """The paper's eight rows, under the paper's protocol."""
        return self.accuracy.loc[self.accuracy["protocol"] == PAPER, _TABLE1]

    def side_by_side(self) -> pd.DataFrame:
        """Return the paper's percentages and each protocol's, with their intervals, as text."""
        columns = {}
        for name, rows in self.accuracy.set_index("features").groupby("protocol", sort=False):
            columns["paper"] = (100 * rows["paper_accuracy"]).map("{:.1f}".format)
            percent = 100 * rows[["accuracy", "ci_low", "ci_high"]]
            columns[f"{name}, {rows['tokens'].iloc[0]} tokens"] = percent.apply(
                lambda row: "{:.1f} ({:.1f}-{:.1f})".format(*row), axis=1
            )
        return pd.DataFrame(columns).rename_axis(None)

    def __str__(self) -> str:
        notes = (
            self.notes if len(self.notes) <= 6 else ("(Notes are in the page.)", *self.notes[-5:])
        )
        heading = f"{self.answers['target'].nunique()} words: % correct (95% interval)"
        label = [_SYNTHETIC] if self.synthetic else []
        return "\n".join([*notes, *label, heading, self.side_by_side().to_string()])


def write_figures(
    output: Path, fold: Fold, tokens: Mapping[Example, Token], *, synthetic: bool
) -> None:
    """Draw Figures 2 and 3 with `fold`'s models, on utterances that they have not seen."""
    seen, talkers = {e.utterance for e in fold.train}, {e.talker for e in fold.test}
    unseen = [e for e in tokens if e.talker in talkers and e.utterance not in seen]
    unseen = unseen[:_SEARCHED_TOKENS]
    images = np.concatenate([tokens[example].frames for example in unseen])
    tracked = np.concatenate([example.contours for example in unseen])
    drawn = lucey_figures.fit_mapping(fold.train, 2).draw_contours(images)
    traces = lucey_figures.first_eigencontour(Fold(fold.train, fold.test[:_SHOWN_WORDS]))
    _write(output / "figure3.csv", traces, synthetic)
    with figures.style():
        for name, figure in {
            "figure2": lucey_figures.contour_figure(images, tracked, drawn),
            "figure3": lucey_figures.trace_figure(traces),
        }.items():
            if synthetic:
                figure.suptitle(_SYNTHETIC, fontsize="medium")
            figures.save_figure(figure, output / name)


def write_tables(output: Path, result: Evaluation) -> None:
    """Write the tables, with ``table1.csv`` last, and the page that shows them and the figures."""
    pages.write_page(
        output / "evaluation.html",
        "eigenlips.study.standalone",
        "evaluation.html",
        result=result,
        table=result.side_by_side(),
        words=sorted(result.answers["target"].unique()),
        label=_SYNTHETIC if result.synthetic else "",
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
