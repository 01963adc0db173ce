"""Adaptive tracks. Their levels follow the answers, so a track is summed up by its threshold."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed, who
from eigenlips.analysis.trials.cells import Cells, present
from eigenlips.analysis.trials.flags import says
from eigenlips.analysis.trials.scored import Scores
from eigenlips.arrays import Floats
from eigenlips.errors import InputError
from eigenlips.tables import parse_number
from eigenlips.track_threshold import track_threshold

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
    target : float
        The score that it sought.
    score : {"answer", "words"}
        Whether that is of whole answers or of words.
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
    target: float
    score: str
    trials: pd.DataFrame
    is_finished: bool

    @property
    def scores(self) -> Floats:
        """Each trial's score, from 0 to 1."""
        shares = (self.trials["right"] / self.trials["words"]).to_numpy()
        return np.asarray(shares if self.score == "words" else np.floor(shares))

    def row(self) -> dict[str, object]:
        """Return its row of the table ``tracks``."""
        n_scored = round(self.trials["words"].mean()) if self.score == "words" else 1
        found = track_threshold(
            self.trials["level"].tolist(),
            self.scores.tolist(),
            levels=self.levels,
            target=self.target,
            n_scored=n_scored,
        )
        estimate = asdict(found)
        flag = f"ran to its {limit} level" if (limit := estimate.pop("limit")) else ""
        if not self.is_finished and len(self.trials) < LEAST_TRIALS:
            estimate, flag = dict.fromkeys(estimate, np.nan), "broken off"
        return {
            **dict(zip(_KEYS, (self.observer, self.subject, self.session, self.name), strict=True)),
            "factor": self.factor,
            **estimate,
            "flag": flag,
            "target": self.target,
            "score": self.score,
            "trials": len(self.trials),
        }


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
    texts = {name: scores.column(name).each(str) for name in ("session", "track", *_SETTINGS)}
    numbers = {name: _numbers(scores.column(name)) for name in ("level", "trial")}
    trials = scores.trials.assign(
        **texts, **numbers, unfinished=says(scores.table, "finished", False)
    )
    trials = trials[trials["on_track"]].sort_values("trial", kind="stable")
    for (observer, subject, session, name), own in trials.groupby(_KEYS):
        factor, levels, target, score = own[_SETTINGS].iloc[0]
        yield Track(
            *(observer, subject, session or "1", name, factor),
            levels=_levels(levels, own),
            target=parse_number(target),
            score=score,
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
