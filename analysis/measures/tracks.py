"""Adaptive tracks. Their levels follow the answers, so a track is summed up by its threshold."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from eigenlips.adaptive.threshold import TrackThreshold, track_threshold
from eigenlips.analysis.inference.threshold import BROKEN_OFF, Criterion
from eigenlips.analysis.report.wording import is_in_decibels, listed, who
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
        The ``level``, ``right`` and ``words`` of each in the order given, with the index of
        `Scores.trials`.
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
        shares = self.trials["right"].to_numpy() / self.trials["words"].to_numpy()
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
            in_decibels=is_in_decibels(self.factor),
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

    @property
    def direction(self) -> int:
        """1 if higher levels are easier, and -1 if lower ones are."""
        return 1 if self.levels[-1] > self.levels[0] else -1

    @property
    def extended_threshold(self) -> float:
        """Its threshold, which is infinite towards a limit that it ran to."""
        if self.estimate.limit:
            return self.direction * (np.inf if self.estimate.limit == "easiest" else -np.inf)
        return self.estimate.threshold

    @property
    def influences(self) -> Floats:
        """How far the threshold would move if every trial were like each. Zero if it has none."""
        if self.flag:
            return np.zeros(len(self.trials))
        pulls = np.array(self.estimate.influences)
        return np.asarray(len(pulls) * (pulls - pulls.mean()))


def trials_of_tracks(scores: Scores, tracks: list[Track]) -> pd.DataFrame:
    """Return some tracks' rows of `Scores.trials`, with the columns that `of_tracks` needs."""
    lengths = [len(track.trials) for track in tracks]
    own = pd.concat(track.trials for track in tracks)
    return scores.trials.loc[own.index].assign(
        level=own["level"],
        influence=np.concatenate([track.influences for track in tracks]),
        track=np.repeat([track.name for track in tracks], lengths),
        track_number=np.repeat(np.arange(len(tracks)), lengths),
        threshold=np.repeat([track.extended_threshold for track in tracks], lengths),
        direction=np.repeat([track.direction for track in tracks], lengths),
    )


def subjects_tracks(scores: Scores) -> Iterator[Track]:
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
    answers, settings = trials[["level", "right", "words"]], trials[_SETTINGS].to_numpy()
    unfinished, groups = trials["unfinished"].to_numpy(), trials.groupby(_KEYS)
    for observer, subject, session, name in groups.size().index:
        rows = groups.indices[observer, subject, session, name]
        factor, levels, target, score = settings[rows[0]]
        track = Track(
            *(observer, subject, session, name, factor),
            levels=_levels(levels),
            criterion=Criterion(parse_number(target), score),
            trials=answers.take(rows),
            is_finished=not unfinished[rows].any(),
        )
        _check(track)
        yield track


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


def _levels(text: str) -> list[float]:
    try:
        return [float(level) for level in json.loads(text)]
    except (ValueError, TypeError):
        return []


def _check(track: Track) -> None:
    is_on_levels = len(track.levels) > 1 and set(track.trials["level"]) <= set(track.levels)
    if not is_on_levels or not 0 < track.criterion.target < 1:
        raise InputError(
            f"The track {track.name} of subject {track.subject} has a level that is not "
            "among its track_levels, or no track_target between 0 and 1. Restore those columns "
            "from the study's trials.csv."
        )
