"""The factors of a design as the columns of a regression."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from eigenlips.analysis.inference.design import Design, level_name
from eigenlips.numerics.arrays import Floats

_ROUNDING = 1e-6


class Predictor(NamedTuple):
    """One column of the fixed effects.

    Attributes
    ----------
    term : str
        Such as ``modality=AV``, ``snr^1`` or ``modality=AV:snr^1``.
    values : ndarray, shape (n_conditions,)
    slope_of : str or None
        The factor whose random slope it is, or is a part of.
    """

    term: str
    values: Floats
    slope_of: str | None = None


def predictors(design: Design) -> list[Predictor]:
    """Return columns that, with an intercept, give each condition a value of its own.

    Text is coded against its first level. Numbers, if there are three or more, are orthogonal
    polynomials with a standard deviation of 1. Main effects come first, and then interactions; a
    column that the earlier ones imply is left out.

    Parameters
    ----------
    design : Design

    Returns
    -------
    list of Predictor
        One fewer than the conditions.
    """
    count = len(design.conditions)
    chosen: list[Predictor] = []
    basis = np.full((1, count), count**-0.5)
    for candidate in _candidates(design):
        if len(basis) == count:
            break
        new = candidate.values - basis.T @ (basis @ candidate.values)
        if (length := np.linalg.norm(new)) > _ROUNDING:
            basis = np.vstack([basis, new / length])
            chosen.append(candidate)
    return chosen


def _candidates(design: Design) -> Iterator[Predictor]:
    main = [_main_effect(design, factor) for factor in design.factors]
    for columns in main:
        yield from columns
    for order in (2, 3):
        for factors in combinations(main, order):
            for parts in product(*factors):
                values = np.prod([part.values for part in parts], axis=0)
                yield Predictor(":".join(part.term for part in parts), values)
    for name, values in zip(design.conditions, np.eye(len(design.conditions)), strict=True):
        yield Predictor(name, values)


def _main_effect(design: Design, factor: str) -> list[Predictor]:
    levels, codes = design.levels[factor], design.codes[factor].to_numpy()
    columns, coded = [], {0}
    if design.is_numeric(factor):
        finite = np.isfinite(levels.to_numpy())
        if levels[finite].nunique() > 2:
            columns, coded = _polynomials(factor, levels.to_numpy()), set(codes[finite])
    for code in sorted(set(codes) - coded - {-1}):
        name = level_name(levels[codes == code].iloc[0])
        columns.append(Predictor(f"{factor}={name}", 1.0 * (codes == code), factor))
    return columns


def _polynomials(factor: str, values: Floats) -> list[Predictor]:
    """Return the linear trend, the quadratic and so on. Each is 0 where there is no number."""
    finite = np.isfinite(values)
    distinct, place = np.unique(values[finite], return_inverse=True)
    scaled = np.interp(distinct, distinct[[0, -1]], [-1, 1])
    basis, lengths = np.linalg.qr(chebvander(scaled, len(distinct) - 1))
    columns = np.zeros((len(values), len(distinct)))
    columns[finite] = (basis * np.sign(np.diag(lengths)) * np.sqrt(len(distinct)))[place]
    return [
        Predictor(
            f"{factor}^{degree}", columns[:, degree].round(12), factor if degree == 1 else None
        )
        for degree in range(1, len(distinct))
    ]
