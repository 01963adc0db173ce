"""The difference between two conditions, two observers or two groups."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.analysis.inference.estimates import Estimate
from eigenlips.analysis.inference.quasi_f import Means, Sample
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.cells import numbered, present
from eigenlips.analysis.trials.preparation import scores_of
from eigenlips.analysis.trials.scored import PANELS
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Integers
from eigenlips.vocabulary import Vocabulary, fold

Column = Literal["condition", "observer", "group"]

_PAIRS_AT_ONCE = 50


@dataclass(frozen=True, repr=False)
class Contrast:
    """A difference in the proportion of words right. What cannot be computed is NaN.

    Attributes
    ----------
    difference : float
        The accuracy of ``a`` less that of ``b``.
    ci_low, ci_high : float
        The ends of its 95% interval.
    p : float
        Two-sided, for no difference. It is not corrected for other tests.
    p_equivalence : float
        From two one-sided tests: small if the true difference lies within the margin.
    standard_error, df : float
        Of the difference.
    accuracy_a, accuracy_b : float
        The proportions right.
    generalises_to : str
        ``subjects and items``; ``items`` for machines and for one subject; or ``nothing``.
    """

    difference: float
    ci_low: float
    ci_high: float
    p: float
    p_equivalence: float
    standard_error: float
    df: float
    accuracy_a: float
    accuracy_b: float
    generalises_to: str

    def __repr__(self) -> str:
        interval = f"95% CI {self.ci_low:.3f} to {self.ci_high:.3f}"
        return f"<Contrast: difference {self.difference:+.3f}, {interval}, p = {self.p:.2g}>"

    def _repr_html_(self) -> str:
        table = pd.DataFrame([asdict(self)])
        return str(table.to_html(index=False, float_format="{:.3g}".format))


def contrast(
    trials: pd.DataFrame,
    a: str,
    b: str,
    *,
    by: Column | None = None,
    observer: str | None = None,
    condition: str | None = None,
    margin: float = 0.05,
    vocabulary: Vocabulary | None = None,
    settings: AnalysisSettings | None = None,
) -> Contrast:
    """Test one condition, observer or group against another, with subjects and items as samples.

    The test is the quasi-F (Clark 1973). Observers are never pooled.

    Parameters
    ----------
    trials : DataFrame
        A trial table, as `read_trials` returns it.
    a, b : str
        Two conditions; two observers (``human``, ``simulated`` or a machine's name); or two values
        of a ``group`` column.
    by : {"condition", "observer", "group"}, optional
        Which of those they are, should a name be in several.
    observer : str, optional
        Whose trials to use: by default people's, or else simulated observers', or else the only
        machine's.
    condition : str, optional
        The one condition in which to compare observers or groups.
    margin : float
        The largest difference that counts as equivalent.
    vocabulary : Vocabulary, optional
        The words and their other spellings.
    settings : AnalysisSettings, optional
        The same trials are left out as by `analyze` with these.

    Returns
    -------
    Contrast

    Examples
    --------
    >>> trials = eigenlips.analysis.read_trials("demo/results/trials.csv")
    >>> contrast(trials, "pca15-train", "pca5-train")
    <Contrast: difference ..., 95% CI ... to ..., p = ...>
    >>> contrast(trials, "simulated", "best", condition="original").generalises_to
    'subjects and items'
    """
    scored = scores_of(trials, vocabulary, settings).trials
    for column, name in (("observer", observer), ("condition", condition)):
        if name is not None:
            scored = scored[_rows(scored, column, name)]
    return compare(*sides(scored, str(a), str(b), by), margin)


def sides(trials: pd.DataFrame, a: str, b: str, by: Column | None = None) -> tuple[Sample, Sample]:
    """Pick the two sides of a contrast.

    Parameters
    ----------
    trials : DataFrame
        Rows of `Scores.trials`.
    a, b, by
        As for `contrast`.

    Returns
    -------
    a, b : Sample
    """
    by = by or _column_of(trials, a, b)
    everything = Sample.of(trials)
    rows = [np.flatnonzero(_rows(trials, by, name)) for name in (a, b)]
    if by == "observer":
        _refuse_tracks(trials, np.concatenate(rows))
        if (both := same_clips(everything, clip_codes(trials), *rows)) is None:
            raise InputError("These observers saw no item in the same condition. Compare others.")
        return both

    observers = trials["observer"].array
    seen_by = [np.unique(observers.codes[side]) for side in rows]
    if len(common := np.intersect1d(seen_by[0], seen_by[1])):
        seen_by = [common, common]
    chosen = []
    for side, codes in zip(rows, seen_by, strict=True):
        if len(codes) > 1 and codes[0] >= len(PANELS):
            names = ", ".join(observers.categories[codes])
            raise InputError(f"Machines are not pooled. Pass observer= one of {names}.")
        own = side[observers.codes[side] == codes[0]]
        _refuse_tracks(trials, own)
        chosen.append(everything.take(own))
    return chosen[0], chosen[1]


def _refuse_tracks(trials: pd.DataFrame, rows: Integers) -> None:
    if trials["on_track"].to_numpy()[rows].any():
        raise InputError(
            "Some of these trials are on adaptive tracks. Their levels followed the answers, so "
            "their accuracy cannot be compared. Use the thresholds that `analyze` gives, or "
            "choose conditions that are on no track."
        )


def clip_codes(trials: pd.DataFrame) -> Integers:
    """Return a number for each trial's clip, which is an item in a condition."""
    return numbered(trials["item_code"].to_numpy(), trials["condition"].array.codes)


def same_clips(
    trials: Sample, clip: Integers, first: Integers, second: Integers
) -> tuple[Sample, Sample] | None:
    """Return two observers' trials of the clips that both saw, each clip weighted alike in both.

    Parameters
    ----------
    trials : Sample
    clip : ndarray of int, shape (n_trials,)
        From `clip_codes`.
    first, second : ndarray of int
        The places of the two observers' trials.

    Returns
    -------
    tuple of Sample, or None
        None if they saw no clip in common.
    """
    showings = [np.bincount(clip[side], minlength=clip.max() + 1) for side in (first, second)]
    is_shared = (showings[0] > 0) & (showings[1] > 0)
    if not is_shared.any():
        return None
    of_the_larger = showings[int(len(second) > len(first))]
    weighted = []
    for rows, own in zip((first, second), showings, strict=True):
        side = rows[is_shared[clip[rows]]]
        weight = of_the_larger[clip[side]] / own[clip[side]]
        weight /= weight.mean()
        sample = trials.take(side)
        weighted.append(sample._replace(right=sample.right * weight, words=sample.words * weight))
    return weighted[0], weighted[1]


def compare(a: Sample, b: Sample, margin: float) -> Contrast:
    """Test the difference between two samples' means.

    Parameters
    ----------
    a, b : Sample
    margin : float
        The largest difference that counts as equivalent.

    Returns
    -------
    Contrast
    """
    return _contrast(a, b, Means(a, b).estimate([1, -1]), margin)


def compare_all(pairs: Sequence[tuple[Sample, Sample]], margin: float) -> list[Contrast]:
    """Do as `compare` does for each pair, in one pass over the samples that they share."""
    contrasts = []
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = pairs[start : start + _PAIRS_AT_ONCE]
        samples = {id(sample): sample for pair in some for sample in pair}
        only = dict(zip(samples, np.eye(len(samples)), strict=True))
        weights = np.array([only[id(a)] - only[id(b)] for a, b in some])
        estimates = Means(*samples.values()).estimates(weights)
        contrasts += [_contrast(*pair, e, margin) for pair, e in zip(some, estimates, strict=True)]
    return contrasts


def _contrast(a: Sample, b: Sample, estimate: Estimate, margin: float) -> Contrast:
    difference, low, high = estimate.interval().clipped(-1, 1)
    population = "subjects and items" if max(a.n_subjects, b.n_subjects) > 1 else "items"
    return Contrast(
        difference=difference,
        ci_low=low,
        ci_high=high,
        p=estimate.p,
        p_equivalence=estimate.p_within(margin),
        standard_error=estimate.standard_error,
        df=estimate.df,
        accuracy_a=a.mean,
        accuracy_b=b.mean,
        generalises_to="nothing" if np.isnan(estimate.standard_error) else population,
    )


def _names(trials: pd.DataFrame, column: str) -> dict[str, str]:
    """Return a column's values by their folded spellings. The only machine is also "machine"."""
    names = {fold(name): name for name in present(trials[column]) if name}
    machines = [name for name in names.values() if name not in PANELS]
    if column == "observer" and len(machines) == 1:
        names.setdefault("machine", machines[0])
    return names


def _rows(trials: pd.DataFrame, column: str, name: str) -> NDArray[np.bool_]:
    values = present(trials[column])
    if name not in values:  # as it stands: AV and Av may be two conditions
        spellings = _names(trials, column)
        if fold(name) not in spellings:
            choices = ", ".join(values[:30]) or "none"
            raise InputError(f"There is no {column} {name!r}. Choose from {choices}.")
        name = spellings[fold(name)]
    return np.asarray(trials[column].array == name)


def _column_of(trials: pd.DataFrame, a: str, b: str) -> Column:
    columns: tuple[Column, ...] = ("condition", "observer", "group")
    return max(columns, key=lambda column: len({fold(a), fold(b)} & set(_names(trials, column))))
