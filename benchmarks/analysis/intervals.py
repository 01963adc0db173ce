"""Studies in which to count how often each 95% interval holds the true value."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import pandas as pd
from drawn_trials import BROOKE_2, draw_trials, unbalance

from eigenlips.analysis.inference.jackknife import Blocks
from eigenlips.analysis.measures.consistency import error_consistency
from eigenlips.analysis.measures.curves import GOAL, curve_tables
from eigenlips.analysis.measures.items import item_agreement
from eigenlips.analysis.measures.j_factor import j_factors
from eigenlips.analysis.trials.preparation import scores_of
from eigenlips.analysis.trials.scored import ALL
from eigenlips.numerics.seeds import stream

CHANNELS = np.array([np.inf, 5, 15, 25, 5, 25])
COUNTS = np.array([5, 15, 25])
VARIANCE = pd.DataFrame({"channels": COUNTS, "variance": [0.6, 0.82, 0.88]})
_NO_CONTRASTS = pd.DataFrame({"verdict": pd.Series(dtype=str)})


def _by(table, *columns):
    """Return a table's rows, by their values in some columns."""
    rows = (dict(zip(table, row, strict=True)) for row in table.to_numpy())
    return {itemgetter(*columns)(row): row for row in rows}


@dataclass(frozen=True)
class Population:
    """People and two machines, whose accuracy rises exponentially from 10% to a `ceiling`."""

    ceiling: float = 0.7
    subjects: int = 10
    design: str = "different"
    balanced: bool = True

    def accuracy(self, channels):
        return self.ceiling - (self.ceiling - 0.1) * np.exp(-channels / 5)

    def intervals(self, seed, number, items=25):
        """Return one study's value and interval of each statistic, by statistic and observer."""
        rng = stream(seed, repr(self), number, items)
        accuracy = dict(zip(BROOKE_2, self.accuracy(CHANNELS).tolist(), strict=True))
        trials = draw_trials(
            rng, accuracy, subjects=self.subjects, items=items, design=self.design, machines=2
        )
        trials = trials if self.balanced else unbalance(trials, rng)
        scores = scores_of(trials)
        blocks, (first, second) = Blocks(scores.trials), scores.machines
        kappas = _by(error_consistency(scores, blocks), "condition", "a", "b")
        difficulty = _by(item_agreement(scores, blocks), "b")
        factors = _by(j_factors(scores, blocks), "condition", "observer")
        tables = curve_tables(scores, _NO_CONTRASTS, 0.05, VARIANCE)
        curves = _by(tables["curves"], "observer")
        points = _by(tables["curve_points"], "value", "observer")

        def ends(row, name):
            prefix = f"{name}_" if f"{name}_ci_low" in row else ""
            return row[name], row[f"{prefix}ci_low"], row[f"{prefix}ci_high"]

        found = {}
        for who, observer in (("people", "human"), ("a machine", first)):
            one, overall = (kappas[name, "human", observer] for name in ("original", ALL))
            rows = {
                "channels for 95%": ends(curves[observer], "channels_95"),
                "share of the original": ends(points[15, observer], "share_of_original"),
                "slope on variance": ends(curves[observer], "variance_slope"),
                "κ with people, one condition": ends(one, "kappa"),
                "κ with people, all conditions": ends(overall, "kappa"),
                "same wrong word": ends(overall, "same_mistake"),
                "r with people": ends(difficulty[observer], "r"),
                "j, one condition": ends(factors["original", observer], "j"),
                "j, all conditions": ends(factors[ALL, observer], "j"),
            }
            found |= {(statistic, who): row for statistic, row in rows.items()}
        found["κ between machines", "a machine"] = ends(kappas[ALL, first, second], "kappa")
        return found

    def truth(self, seed, studies=100):
        """Return the curve's own values, and the others' means over studies of 300 items."""
        large = [self.intervals(seed, number, items=300) for number in range(studies)]
        truth = {key: np.mean([study[key][0] for study in large]) for key in large[0]}
        scores = self.accuracy(COUNTS)
        exact = {
            "channels for 95%": np.interp(GOAL * self.ceiling, scores, COUNTS),
            "share of the original": self.accuracy(15) / self.ceiling,
            "slope on variance": np.polyfit(VARIANCE["variance"], scores, 1)[0],
        }
        return {key: exact.get(key[0], value) for key, value in truth.items()}


POPULATIONS = {
    "70% right": Population(),
    "90% right": Population(ceiling=0.9),
    "rotated, unbalanced": Population(subjects=12, design="rotated", balanced=False),
}
