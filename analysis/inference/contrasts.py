"""The difference between two conditions, two observers or two groups."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr

from eigenlips.analysis.inference.quasi_f import Sample, critical, spread
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.preparation import score_trials
from eigenlips.analysis.trials.scored import PANELS, Scores, present
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary, fold

Factor = Literal["condition", "observer", "group"]


@dataclass(frozen=True)
class Contrast:
    """A difference in the proportion of words right, a minus b. NaN where it cannot be tested."""

    difference: float
    ci_low: float
    ci_high: float
    """The interval is 95%."""
    p: float
    """Two-sided, for no difference."""
    p_equivalence: float
    """For a difference beyond the margin, by two one-sided tests: small if there is none."""
    standard_error: float
    df: float
    accuracy_a: float
    accuracy_b: float
    generalises_to: str
    """``subjects and items``; ``items`` for machines and for one subject; or ``nothing``."""


def contrast(
    trials: pd.DataFrame,
    a: str,
    b: str,
    *,
    by: Factor | None = None,
    observer: str | None = None,
    condition: str | None = None,
    margin: float = 0.05,
    vocabulary: Vocabulary | None = None,
    settings: AnalysisSettings | None = None,
) -> Contrast:
    """Test `a` against `b` in a trial table by quasi-F, with subjects and items as samples.

    `a` and `b` name two conditions, two observers (``human``, ``simulated`` or a machine's name)
    or two values of a ``group`` column; `by` says which, should a name be in several of these.
    Observers are never pooled. `observer` says whose trials to use: by default people's, or else
    simulated observers', or else the only machine's. `condition` narrows a comparison of
    observers or groups to one. `margin` is the largest difference that counts as equivalent.
    The same trials are left out as by `analyze` with these `settings`.

    >>> contrast(trials, "pca15-train", "pca5-train")  # doctest: +SKIP
    >>> contrast(trials, "human", "best", condition="original")  # doctest: +SKIP
    """
    scored = Scores.of(score_trials(trials, vocabulary, settings)).trials
    for name, value in (("observer", observer), ("condition", condition)):
        if value is not None:
            scored = scored[_rows(scored, name, value)]
    return compare(*samples(scored, str(a), str(b), by), margin)


def samples(
    trials: pd.DataFrame, a: str, b: str, by: Factor | None = None
) -> tuple[Sample, Sample]:
    """Pick the two sides of a contrast from `Scores.trials`."""
    by = by or _factor(trials, a, b)
    sides = [_rows(trials, by, name) for name in (a, b)]
    if by == "observer":
        return same_clips(*(trials[side] for side in sides))
    observers, everything = trials["observer"].array, Sample.of(trials)
    own = [np.unique(observers.codes[side]) for side in sides]
    both = np.intersect1d(own[0], own[1])
    chosen = []
    for side, choices in zip(sides, [both, both] if len(both) else own, strict=True):
        if len(choices) > 1 and choices[0] >= len(PANELS):
            names = ", ".join(observers.categories[choices])
            raise InputError(f"Machines are not pooled. Pass observer= one of {names}.")
        chosen.append(everything.take(np.flatnonzero(side & (observers.codes == choices[0]))))
    return chosen[0], chosen[1]


def same_clips(first: pd.DataFrame, second: pd.DataFrame) -> tuple[Sample, Sample]:
    """Return two observers' trials of the clips that both saw, each clip weighted alike in both."""
    if len(second) > len(first):
        return same_clips(second, first)[::-1]
    clips = [side["i"].to_numpy() * 2**20 + side["condition"].cat.codes for side in (first, second)]
    shared = [np.flatnonzero(own.isin(other)) for own, other in (clips, clips[::-1])]
    if not len(shared[0]):
        raise InputError("These observers saw no item in the same condition. Compare others.")
    many, few = (
        Sample.of(side).take(rows) for side, rows in zip((first, second), shared, strict=True)
    )
    in_many, in_few = (pd.Series(clip.iloc[rows]) for clip, rows in zip(clips, shared, strict=True))
    weight = in_few.map(in_many.value_counts() / in_few.value_counts()).to_numpy()
    weight = weight / weight.mean()
    return many, few._replace(right=few.right * weight, words=few.words * weight)


def compare(a: Sample, b: Sample, margin: float) -> Contrast:
    """Test the difference between two samples' means."""
    variance, df = spread(a, b).combined()
    # Agresti & Caffo's (2000) extra right and wrong word. It matters only when errors are so few
    # that their variance looks like nothing.
    variance += sum(((1 - 2 * side.mean) / (side.words.sum() + 2)) ** 2 for side in (a, b))
    error = float(np.sqrt(variance + 1e-18))
    difference, reach = a.mean - b.mean, critical(df) * error
    population = "subjects and items" if max(a.n_subjects, b.n_subjects) > 1 else "items"
    return Contrast(
        difference=difference,
        ci_low=float(np.maximum(difference - reach, -1)),
        ci_high=float(np.minimum(difference + reach, 1)),
        p=float(2 * stdtr(df, -abs(difference) / error)),
        p_equivalence=float(stdtr(df, (abs(difference) - margin) / error)),
        standard_error=error,
        df=df,
        accuracy_a=a.mean,
        accuracy_b=b.mean,
        generalises_to="nothing" if np.isnan(error) else population,
    )


def _names(trials: pd.DataFrame, column: str) -> dict[str, str]:
    names = {fold(name): name for name in present(trials[column]) if name}
    machines = [name for name in names.values() if name not in PANELS]
    return (
        {"machine": machines[0]} | names if column == "observer" and len(machines) == 1 else names
    )


def _rows(trials: pd.DataFrame, column: str, value: str) -> NDArray[np.bool_]:
    if value in trials[column].array.categories and (exact := trials[column].array == value).any():
        return np.asarray(exact)  # AV and Av may be two conditions
    names = _names(trials, column)
    if fold(value) not in names:
        raise InputError(f"There is no {column} {value!r}. Choose from {_choices(trials, column)}.")
    return np.asarray(trials[column].array == names[fold(value)])


def _choices(trials: pd.DataFrame, column: str) -> str:
    return ", ".join(present(trials[column])[:30]) or "none"


def _factor(trials: pd.DataFrame, a: str, b: str) -> Factor:
    factors: tuple[Factor, ...] = ("condition", "observer", "group")
    return max(factors, key=lambda column: len({fold(a), fold(b)} & set(_names(trials, column))))
