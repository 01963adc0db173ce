"""What an analysis found, and what a study adds to its trials."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.mixed.model import MixedModel
from eigenlips.analysis.inference.mixed.specification import Specification
from eigenlips.analysis.measures.confusions import Confusions
from eigenlips.analysis.measures.thresholds import Sweep
from eigenlips.analysis.measures.tracks import Track
from eigenlips.analysis.report.wording import counted, is_in_decibels, label, listed
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.cells import present
from eigenlips.analysis.trials.scored import Scores


@dataclass(frozen=True)
class Background:
    """What a study knows that its trials do not say.

    Attributes
    ----------
    methods : tuple of str
        Paragraphs on the stimuli, the sittings and the machines. Each begins with its heading and
        a full stop.
    notes : tuple of str
        Sentences that the report shows with its own notes on the data.
    conditions : tuple of str
        Those of the design, whether or not there are trials of them.
    variance : DataFrame or None
        The ``variance`` that each count of ``channels`` accounts for.
    clips : mapping of (str, str) to Path
        The stimulus file of each condition and item.
    name : str
        The study's, which is the report's title.
    """

    methods: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    variance: pd.DataFrame | None = None
    clips: Mapping[tuple[str, str], Path] = field(default_factory=dict)
    name: str = ""


@dataclass(frozen=True, repr=False)
class Results:
    """What `analyze` found. In a notebook, it shows its findings and accuracies.

    Attributes
    ----------
    tables : dict of str to DataFrame
        By the name of their CSV files: ``accuracy``, ``contrasts``, ``consistency`` and so on.
    notes : list of str
        What was left out, and what could not be computed.
    scores : Scores
        The trials, as the statistics took them.
    design : Design
        The conditions' factors.
    tracks : list of Track
        The adaptive tracks, in the order of the table ``tracks``.
    sweeps : list of Sweep
        The series that have thresholds, in the order of the table ``thresholds``.
    confusions : Confusions or None
        The matrices. None unless words were scored by position, and were few enough.
    specifications : dict of str to Specification
        Each panel's mixed model: its formula and its data.
    models : dict of str to MixedModel
        Those that could be fitted.
    synthetic : bool
        Whether the talker is.
    settings : AnalysisSettings
    background : Background
    """

    tables: dict[str, pd.DataFrame]
    notes: list[str]
    scores: Scores
    design: Design
    tracks: list[Track]
    sweeps: list[Sweep]
    confusions: Confusions | None
    specifications: dict[str, Specification]
    models: dict[str, MixedModel]
    synthetic: bool
    settings: AnalysisSettings
    background: Background

    @property
    def lead(self) -> str:
        """The observer whom the findings are about: people, or else whoever stands in for them."""
        return self.scores.observers[0]

    @property
    def scored_observers(self) -> list[str]:
        """Those who have an accuracy, since not all their trials were on adaptive tracks."""
        return self.scores.fixed.observers if self.scores.fixed else []

    @property
    def is_about_thresholds(self) -> bool:
        """Whether the study is adaptive or in noise, so that its report leads with thresholds."""
        in_noise = any(is_in_decibels(sweep.series.factor) for sweep in self.sweeps)
        return in_noise or bool(self.tracks) or "benefit" in self.tables

    @property
    def unit(self) -> str:
        """What an accuracy is a proportion of: ``words``, or ``trials`` if each is scored whole."""
        return "words" if self.scores.scoring in ("position", "keywords") else "trials"

    def rows(self, table: str, **values: object) -> pd.DataFrame:
        """Return the rows of a table that have certain values.

        Parameters
        ----------
        table : str
            One of `tables`. An absent one has no rows.
        **values
            A value for each of some columns, such as ``observer="human"``.

        Returns
        -------
        DataFrame
        """
        rows = self.tables.get(table, pd.DataFrame())
        if rows.empty or not values:
            return rows
        return rows[np.all([rows[name].to_numpy() == values[name] for name in values], axis=0)]

    def __repr__(self) -> str:
        trials = counted(len(self.scores.trials), "trial")
        talker = " of a synthetic talker" if self.synthetic else ""
        conditions = counted(len(present(self.scores.trials["condition"])), "condition")
        observers = listed(map(label, self.scores.observers), 4)
        return f"<Results: {trials}{talker} in {conditions}, by {observers}>"

    def _repr_html_(self) -> str:
        from eigenlips.analysis.report.notebook import summary_html

        return summary_html(self)
