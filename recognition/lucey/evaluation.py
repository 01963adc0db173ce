"""Lucey's comparison under several protocols, and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from eigenlips.recognition.lucey import paper
from eigenlips.recognition.lucey.comparisons import accuracy_table, mcnemar_table
from eigenlips.recognition.lucey.protocols import LEAVE_ONE_OUT, LEAVE_ONE_TALKER_OUT, Folds
from eigenlips.recognition.lucey.table1 import answer_folds
from eigenlips.recognition.lucey.verdict import RIVALS, planned_comparisons, verdict

SYNTHETIC = "Synthetic talker: these are not results on a person."

_NOTES_PRINTED = 5


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results under every protocol. Each table has a ``protocol`` column.

    Printing it gives Table 1 beside the paper's, and says whether direct estimation helps.

    Attributes
    ----------
    accuracy : DataFrame
        Each feature set's accuracy, with its 95% interval.
    mcnemar : DataFrame
        The test of every two feature sets.
    answers : DataFrame
        Each feature set's response to each test token.
    notes : tuple of str
        What was left out, and where the recordings fall short of the paper's.
    synthetic : bool
        Whether the talker is drawn rather than filmed.
    """

    accuracy: pd.DataFrame
    mcnemar: pd.DataFrame
    answers: pd.DataFrame
    notes: tuple[str, ...]
    synthetic: bool

    @property
    def table1(self) -> pd.DataFrame:
        """The paper's eight rows, under the paper's protocol."""
        columns = ["features", "dimensions", "accuracy", "ci_low", "ci_high"]
        return self.accuracy.loc[self.accuracy["protocol"] == LEAVE_ONE_OUT, columns]

    @property
    def differences(self) -> pd.DataFrame:
        """Direct estimation's gain over area and contour, and over area alone, in each protocol."""
        return planned_comparisons(self.mcnemar)

    def side_by_side(self) -> pd.DataFrame:
        """Return the paper's percentages and each protocol's, with their intervals.

        Returns
        -------
        DataFrame
            Of text, with a row for each feature set.
        """
        columns = {}
        for name, rows in self.accuracy.set_index("features").groupby("protocol", sort=False):
            columns["paper"] = (100 * rows["paper_accuracy"]).map("{:.1f}".format)
            percent = 100 * rows[["accuracy", "ci_low", "ci_high"]]
            columns[f"{name}, {rows['tokens'].iloc[0]} tokens"] = percent.apply(
                lambda row: "{:.1f} ({:.1f}-{:.1f})".format(*row), axis=1
            )
        return pd.DataFrame(columns).rename_axis(None)

    def __repr__(self) -> str:
        talker = " of a synthetic talker" if self.synthetic else ""
        protocols = ", ".join(self.accuracy["protocol"].unique())
        return f"<Evaluation: {self.answers['target'].nunique()} words{talker}; {protocols}>"

    def __str__(self) -> str:
        lines = list(self.notes)
        if len(lines) > _NOTES_PRINTED + 1:
            lines = ["(Notes are in the page.)", *lines[-_NOTES_PRINTED:]]
        return "\n".join(
            [*lines, *self._heading(), self.side_by_side().to_string(), *self._verdicts()]
        )

    def _repr_html_(self) -> str:
        heading, verdicts = " ".join(self._heading()), " ".join(self._verdicts())
        return f"<p>{heading}</p>{self.side_by_side().to_html()}<p>{verdicts}</p>"

    def _verdicts(self) -> list[str]:
        return [verdict(self.differences, rival) for rival in RIVALS]

    def _heading(self) -> list[str]:
        heading = f"{self.answers['target'].nunique()} words: % correct (95% interval)"
        return [SYNTHETIC, heading] if self.synthetic else [heading]


def compare_features(
    protocols: Mapping[str, Folds], notes: Sequence[str], *, synthetic: bool
) -> Evaluation:
    """Test the paper's eight feature sets under each protocol.

    Parameters
    ----------
    protocols : mapping of str to list of Fold
        As `choose_protocols` gives them.
    notes, synthetic
        As in `Evaluation`.

    Returns
    -------
    Evaluation
    """
    printed = [row.accuracy for row in paper.TABLE1]
    answers, accuracy, tests = {}, {}, {}
    for name, folds in protocols.items():
        answers[name] = answer_folds(folds, title=f"Testing: {name}")
        unit = "talker" if name == LEAVE_ONE_TALKER_OUT else "item"
        accuracy[name] = accuracy_table(answers[name], unit).assign(paper_accuracy=printed)
        tests[name] = mcnemar_table(answers[name], unit)
    return Evaluation(_stack(accuracy), _stack(tests), _stack(answers), tuple(notes), synthetic)


def _stack(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Join the protocols' tables, with the protocol's name as the first column."""
    return pd.concat(tables, names=["protocol"]).reset_index("protocol").reset_index(drop=True)
