"""The threshold of each observer, series and subject, and the differences between them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis.inference import threshold
from eigenlips.analysis.inference.design import Design, Series
from eigenlips.analysis.inference.estimates import corrected
from eigenlips.analysis.inference.senses import Senses
from eigenlips.analysis.inference.threshold import LEAST_LEVELS, Criterion, Difference, Threshold
from eigenlips.analysis.measures.tracks import Track, trials_of_tracks
from eigenlips.analysis.report.wording import is_in_decibels
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.scored import PANELS, Scores


@dataclass(frozen=True)
class Sweep:
    """One observer's trials along one series: at fixed levels, or on adaptive tracks.

    Attributes
    ----------
    observer : str
    series : Series
    design : Design
        That which the series is from.
    method : {"curve", "tracks"}
    criterion : Criterion
    direction : {1, -1}
        1 if higher levels are easier.
    trials : DataFrame
        Rows of `Scores.trials`, each with its ``level``.
    """

    observer: str
    series: Series
    design: Design
    method: str
    criterion: Criterion
    direction: int
    trials: pd.DataFrame

    @property
    def condition(self) -> str:
        """One of its conditions, which has the series' levels of the other factors."""
        return next(iter(self.series.finite))

    @property
    def kind(self) -> tuple[object, ...]:
        """What two sweeps must share for their thresholds to be compared."""
        return self.observer, self.series.factor, self.method, self.criterion

    @property
    def key(self) -> dict[str, str]:
        """The columns that name it."""
        return {"observer": self.observer, "series": self.series.name, "factor": self.series.factor}

    @cached_property
    def threshold(self) -> Threshold:
        """That of all its trials."""
        return self.thresholds([self.trials])[0]

    def thresholds(self, parts: list[pd.DataFrame]) -> list[Threshold]:
        """Return the threshold of each of some parts of its trials."""
        if self.method == "tracks":
            return list(map(threshold.of_tracks, parts))
        return threshold.of_curves(parts, self.criterion, self.direction)

    def thresholds_by(self, column: str) -> dict[str, Threshold]:
        """Return the threshold at each value of a column, such as ``subject``."""
        parts = {name: own for name, own in self.trials.groupby(column) if name}
        found = self.thresholds(list(parts.values())) if parts else []
        return dict(zip(parts, found, strict=True))

    def row(self, found: Threshold) -> dict[str, Any]:
        """Return a table's row for one of its thresholds."""
        value, low, high = found.interval
        estimate = {"threshold": value, "ci_low": low, "ci_high": high, "flag": found.flag}
        shape = {name: found.shape.get(name, np.nan) for name in ("slope", "floor", "lapse")}
        return self.key | estimate | self.criterion._asdict() | {"method": self.method} | shape


def find_sweeps(scores: Scores, tracks: list[Track], settings: AnalysisSettings) -> list[Sweep]:
    """Return every series of tracks, and every series with three fixed levels or more.

    Parameters
    ----------
    scores : Scores
    tracks : list of Track
    settings : AnalysisSettings
        Where these name no score, curves take that of the tracks, so that the two compare.

    Returns
    -------
    list of Sweep
        Those over a factor in decibels come first.
    """
    design = Design.of(scores)
    usual = tracks[0].criterion if tracks else Criterion(0.5, "words")
    criterion = Criterion(
        settings.threshold_target or usual.target, settings.threshold_score or usual.score
    )
    sweeps = [*_of_tracks(scores, design, tracks), *_of_curves(scores, design, criterion)]
    return sorted(
        sweeps,
        key=lambda s: (not is_in_decibels(s.series.factor), scores.observers.index(s.observer)),
    )


def _of_curves(scores: Scores, design: Design, criterion: Criterion) -> Iterator[Sweep]:
    trials = scores.trials[~scores.trials["on_track"]]
    if criterion.score == "answer":
        chance = trials["chance"] ** trials["words"]
        if scores.scoring == "position":  # its words may have different numbers of choices
            trial = np.repeat(scores.trials.index, scores.trials["words"])
            chance = scores.words["chance"].groupby(trial).prod()[trials.index]
        trials = trials.assign(
            right=(trials["right"] == trials["words"]).astype(int), words=1, chance=chance
        )
    for factor in filter(design.is_numeric, design.factors):
        for series in design.series(factor):
            if len(series.finite) < LEAST_LEVELS:
                continue
            on_axis = trials[trials["condition"].isin(series.finite)]
            on_axis = on_axis.assign(level=on_axis["condition"].map(series.finite).astype(float))
            for observer, own in on_axis.groupby("observer"):
                if own["level"].nunique() >= LEAST_LEVELS:
                    trend = (own["level"] - own["level"].mean()) @ (own["right"] / own["words"])
                    direction = -1 if trend < -1e-9 else 1
                    yield Sweep(observer, series, design, "curve", criterion, direction, own)


def _of_tracks(scores: Scores, design: Design, tracks: list[Track]) -> Iterator[Sweep]:
    kinds: dict[tuple[str, Criterion], list[Track]] = {}
    for track in tracks:
        kinds.setdefault((track.factor, track.criterion), []).append(track)
    for (factor, criterion), alike in kinds.items():
        trials = trials_of_tracks(scores, alike)
        own_design = _with_levels(design, trials, factor)
        for series in own_design.series(factor):
            on_axis = trials[trials["condition"].isin(series.finite)]
            for observer, own in on_axis.groupby("observer"):
                direction = int(own["direction"].iloc[0])
                yield Sweep(observer, series, own_design, "tracks", criterion, direction, own)


def _with_levels(design: Design, trials: pd.DataFrame, factor: str) -> Design:
    """Return a design in which the tracks' factor is a number, as a resolution is not."""
    if factor in design.levels and design.is_numeric(factor):
        return design
    first = trials.groupby(trials["condition"].astype(str))[["track", "level"]].first()
    if factor in design.levels:
        return replace(design, levels=design.levels.assign(**{factor: first["level"]}))
    levels = first.rename(columns={"level": factor})
    return Design(levels, levels.notna(), is_ours=False)


def threshold_tables(
    sweeps: list[Sweep], senses: Senses | None, lead: str
) -> dict[str, pd.DataFrame]:
    """Tabulate the thresholds, and test those of series that differ in one factor, and of groups.

    Parameters
    ----------
    sweeps : list of Sweep
    senses : Senses or None
        A series with sound alone is left to the visual benefit.
    lead : str
        The observer whom the findings are about.

    Returns
    -------
    dict of str to DataFrame
        ``thresholds``, ``thresholds_by_subject``, ``thresholds_by_group`` and
        ``threshold_contrasts``; or nothing.
    """
    if not sweeps:
        return {}
    by_subject, by_group, contrasts = [], [], list(_between_series(sweeps, senses))
    for sweep in (sweep for sweep in sweeps if sweep.observer in PANELS):
        for subject, found in sweep.thresholds_by("subject").items():
            by_subject.append({"observer": sweep.observer, "subject": subject} | sweep.row(found))
        groups = sweep.thresholds_by("group")
        for group, found in groups.items():
            by_group.append({"observer": sweep.observer, "group": group} | sweep.row(found))
        for a, b in combinations(groups, 2):
            difference = groups[a].less(groups[b])._asdict()
            contrasts.append(sweep.key | {"a": a, "b": b} | difference)
    tests = pd.DataFrame(
        contrasts, columns=["observer", "factor", "series", "a", "b", *Difference._fields]
    ).dropna(subset="difference")
    return {
        "thresholds": pd.DataFrame(sweep.row(sweep.threshold) for sweep in sweeps),
        "thresholds_by_subject": pd.DataFrame(by_subject),
        "thresholds_by_group": pd.DataFrame(by_group),
        "threshold_contrasts": tests.assign(p_holm=corrected(tests["p"], tests["observer"], lead)),
    }


def _between_series(sweeps: list[Sweep], senses: Senses | None) -> Iterator[dict[str, Any]]:
    kinds: dict[tuple[object, ...], dict[str, Sweep]] = {}
    for sweep in sweeps:
        if not sweep.threshold.flag:
            kinds.setdefault(sweep.kind, {})[sweep.condition] = sweep
    for alike in kinds.values():
        first = next(iter(alike.values()))
        design = first.design.among(list(alike)).without(first.series.factor)
        for a, b, _ in design.pairs():
            if not senses or (a in senses.heard) == (b in senses.heard):
                names = {"series": "", "a": alike[a].series.name, "b": alike[b].series.name}
                difference = alike[a].threshold.less(alike[b].threshold)
                yield first.key | names | difference._asdict()
