"""The mixed model that a design calls for."""

from dataclasses import dataclass, replace

import pandas as pd

from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.predictors import Predictor, predictors
from eigenlips.analysis.trials.cells import present
from eigenlips.errors import InputError

MAX_CONDITIONS = 50
"""The time of a fit grows with the cube of its effects: minutes for 200 conditions."""

_MOST_FOR_HESSIAN = 20  # conditions: with 39, it takes seven times as long as the fit
_LEAST_FOR_SLOPES = 8  # subjects or items, since fewer cannot show a correlation


@dataclass(frozen=True)
class Specification:
    """A model and its data, as both our fit and lme4 take them.

    Attributes
    ----------
    data : DataFrame
        Each trial's ``subject``, ``item`` (a number), ``condition``, words ``right`` and ``wrong``,
        and predictors. Those are ``x1``, ``x2`` and so on, so that no user's text is in a formula.
    terms : dict of str to str
        What each predictor stands for.
    random : dict of str to list of str
        The predictors that have a random slope, for each grouping that has a random intercept.
    """

    data: pd.DataFrame
    terms: dict[str, str]
    random: dict[str, list[str]]

    @property
    def formula(self) -> str:
        """In lme4's notation."""
        random = (f"({' + '.join(['1', *slopes])} | {by})" for by, slopes in self.random.items())
        return "cbind(right, wrong) ~ " + " + ".join(["1", *self.terms, *random])

    @property
    def conditions(self) -> list[str]:
        """Those that are in the model."""
        return present(self.data["condition"])

    @property
    def uses_hessian(self) -> bool:
        """Whether the standard errors allow for the random effects' sizes being estimates too."""
        return len(self.terms) < _MOST_FOR_HESSIAN

    @property
    def subjects(self) -> int:
        """How many are in the model."""
        return int(self.data["subject"].nunique())

    @property
    def df(self) -> int:
        """The degrees of freedom of its tests: one less than its subjects, or items if fewer."""
        return min(self.subjects, int(self.data["item"].nunique())) - 1

    def without_slopes(self) -> "Specification":
        """Return the model whose subjects and items have one effect in each condition instead."""
        return replace(self, random=_random(self.data, {"subject": [], "item": []}))


def specify(trials: pd.DataFrame, design: Design, most_slopes: int) -> Specification:
    """Choose the model that a panel's design calls for.

    Its fixed effects are the factors and their interactions. Subjects and items have random
    intercepts, and correlated slopes for the factors that vary within them. Where the slopes do not
    span a subject's or an item's conditions, it has a further effect in each. A condition that is
    all right or all wrong has no logit, and is left out.

    Parameters
    ----------
    trials : DataFrame
        The panel's rows of `Scores.trials`.
    design : Design
    most_slopes : int
        For subjects, and for items.

    Returns
    -------
    Specification

    Raises
    ------
    InputError
        If there is no such model. The message is the reason, as a clause.
    """
    sums = trials.groupby("condition")[["right", "words"]].transform("sum")
    trials = trials[(sums["right"] > 0) & (sums["right"] < sums["words"])]
    if min(trials["subject_code"].nunique(), trials["item_code"].nunique()) < 3:
        raise InputError("it needs three subjects and three items, with some errors")
    design = design.among(present(trials["condition"]))
    if len(design.conditions) > MAX_CONDITIONS:
        raise InputError(
            f"it takes at most {MAX_CONDITIONS} conditions. Name the contrasts that you want, and "
            "it is fitted to theirs"
        )

    columns = {f"x{k}": predictor for k, predictor in enumerate(predictors(design), start=1)}
    condition = design.levels.index.get_indexer(trials["condition"])
    data = trials[["subject", "condition", "right"]].assign(
        wrong=trials["words"] - trials["right"],
        item=trials["item_code"],
        **{name: predictor.values[condition] for name, predictor in columns.items()},
    )
    data = data.sort_values(["subject", "condition", "item", "right"], ignore_index=True)

    slopes = {by: _slopes(data, by, columns, design, most_slopes) for by in ("subject", "item")}
    return Specification(data, {name: p.term for name, p in columns.items()}, _random(data, slopes))


def _random(data: pd.DataFrame, slopes: dict[str, list[str]]) -> dict[str, list[str]]:
    """Return the `slopes`, with an effect in each condition wherever they do not span those."""
    random = {}
    n_words = (data["right"] + data["wrong"]).sum()
    for by, own_slopes in slopes.items():
        random[by] = own_slopes
        own_conditions = data.groupby(by)["condition"].nunique()
        is_spanned = own_conditions.max() <= 1 + len(own_slopes)
        if not is_spanned and own_conditions.sum() < n_words:
            random[f"{by}:condition"] = []
    return random


def _slopes(
    data: pd.DataFrame, by: str, columns: dict[str, Predictor], design: Design, most: int
) -> list[str]:
    """Return the slopes of as many whole factors as there is room for: numeric factors first."""
    groups = data.groupby(by)
    if groups.ngroups < _LEAST_FOR_SLOPES:
        return []
    words_each = (data["right"] + data["wrong"]).sum() / groups.ngroups
    slopes: list[str] = []
    for factor in sorted(design.factors, key=design.is_numeric, reverse=True):
        names = [name for name, predictor in columns.items() if predictor.slope_of == factor]
        count = len(slopes) + len(names)
        if names and count <= most and 1 + count < words_each:
            varies_within_most = (groups[names].nunique() > 1).mean() > 0.5
            slopes += names if varies_within_most.all() else []
    return slopes
