"""Adaptive tracks. Their levels follow the answers, so a track is summed up by its threshold."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from eigenlips.adaptive.threshold import TrackThreshold, track_threshold
from eigenlips.analysis.inference.threshold import BROKEN_OFF, Criterion
from eigenlips.analysis.report.wording import listed, who
from eigenlips.analysis.trials.cells import Cells, present
from eigenlips.analysis.trials.flags import says
from eigenlips.analysis.trials.scored import Scores
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats
from eigenlips.storage.tables import parse_number

LEAST_TRIALS = 12
"""A track that was broken off with fewer trials than this has no threshold."""

_KEYS = ["observer", "subject", "session", "track"]
_SETTINGS = ["track_factor", "track_levels", "track_target", "track_score"]


@dataclass(frozen=True)
class Track:
    """One subject's trials on one track, at one visit.

    Attributes
    ----------
    observer, subject, session, name, factor : str
    levels : list of float
        Those that it could take, from the hardest to the easiest.
    criterion : Criterion
        The score that it sought.
    trials : DataFrame
        Its rows of `Scores.trials` in the order given, each with its ``level``.
    is_finished : bool
    """

    observer: str
    subject: str
    session: str
    name: str
    factor: str
    levels: list[float]
    criterion: Criterion
    trials: pd.DataFrame
    is_finished: bool

    @property
    def scores(self) -> Floats:
        """Each trial's score, from 0 to 1."""
        shares = (self.trials["right"] / self.trials["words"]).to_numpy()
        return np.asarray(shares if self.criterion.score == "words" else np.floor(shares))

    @cached_property
    def estimate(self) -> TrackThreshold:
        """Its threshold, or the limit that it ran to. One that was broken off has neither."""
        if not self.is_finished and len(self.trials) < LEAST_TRIALS:
            return TrackThreshold(np.nan, np.nan, np.nan, None)
        by_words = self.criterion.score == "words"
        return track_threshold(
            self.trials["level"].tolist(),
            self.scores.tolist(),
            levels=self.levels,
            target=self.criterion.target,
            n_scored=round(self.trials["words"].mean()) if by_words else 1,
        )

    @property
    def flag(self) -> str:
        """Why it has no threshold. Empty if it has one."""
        if self.estimate.limit:
            return f"ran to the {self.estimate.limit} level"
        return BROKEN_OFF if np.isnan(self.estimate.threshold) else ""

    def row(self) -> dict[str, object]:
        """Return its row of the table ``tracks``."""
        return {
            **dict(zip(_KEYS, (self.observer, self.subject, self.session, self.name), strict=True)),
            "factor": self.factor,
            "threshold": self.estimate.threshold,
            "ci_low": self.estimate.ci_low,
            "ci_high": self.estimate.ci_high,
            "flag": self.flag,
            **self.criterion._asdict(),
            "trials": len(self.trials),
        }

    def influences(self) -> pd.DataFrame:
        """Return its trials as `of_tracks` takes them, with the ``direction`` of easier levels."""
        direction = 1 if self.levels[-1] > self.levels[0] else -1
        threshold, influence = self.estimate.threshold, np.zeros(len(self.trials))
        if self.estimate.limit:
            threshold = direction * (np.inf if self.estimate.limit == "easiest" else -np.inf)
        elif not self.flag:
            pulls = np.array(self.estimate.influences)
            influence = len(pulls) * (pulls - pulls.mean())
        return self.trials.assign(threshold=threshold, influence=influence, direction=direction)


def find_tracks(scores: Scores) -> Iterator[Track]:
    """Yield every adaptive track.

    Parameters
    ----------
    scores : Scores

    Yields
    ------
    Track
    """
    if not scores.trials["on_track"].any():
        return
    if missing := [name for name in ("level", *_SETTINGS) if name not in scores.table]:
        raise InputError(
            f"The trial table has adaptive tracks, but no column named {listed(missing)}. "
            "Keep every column of the study's trials.csv."
        )
    texts = {name: scores.column(name).each(str) for name in ("track", *_SETTINGS)}
    numbers = {name: _numbers(scores.column(name)) for name in ("level", "trial")}
    trials = scores.trials.assign(
        **texts, **numbers, unfinished=says(scores.table, "finished", False)
    )
    trials = trials[trials["on_track"]].sort_values("trial", kind="stable")
    for (observer, subject, session, name), own in trials.groupby(_KEYS):
        factor, levels, target, score = own[_SETTINGS].iloc[0]
        yield Track(
            *(observer, subject, session, name, factor),
            levels=_levels(levels, own),
            criterion=Criterion(parse_number(target), score),
            trials=own,
            is_finished=not own["unfinished"].any(),
        )


def describe_tracks(scores: Scores) -> list[str]:
    """Say which trials are on tracks, and what they are therefore left out of."""
    tracked = scores.trials[scores.trials["on_track"]]
    if tracked.empty:
        return []
    return [
        f"Trials of {listed(map(who, present(tracked['observer'])))} on adaptive tracks "
        f"({len(tracked):,}) give thresholds. Their levels followed the answers, so they are left "
        "out of accuracy, contrasts, response times, agreement and confusions."
    ]


def _numbers(cells: Cells) -> Floats:
    return np.asarray(cells.each(parse_number, float))


def _levels(text: str, trials: pd.DataFrame) -> list[float]:
    try:
        levels = [float(level) for level in json.loads(text)]
    except (ValueError, TypeError):
        levels = []
    first = trials.iloc[0]
    if not trials["level"].isin(levels).all() or not 0 < parse_number(first["track_target"]) < 1:
        raise InputError(
            f"The track {first['track']} of subject {first['subject']} has a level that is not "
            "among its track_levels, or no track_target between 0 and 1. Restore those columns "
            "from the study's trials.csv."
        )
    return levels
