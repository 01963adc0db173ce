import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from eigenlips.numerics.statistics import holm, wilson


def test_wilsons_interval_matches_statsmodels():
    right = np.array([0, 1, 17.5, 39, 40])
    low, high = wilson(right / 40, 40)
    expected = proportion_confint(right, 40, method="wilson")
    assert np.allclose((low, high), expected)
    assert (low[0], high[-1]) == (0, 1)


def test_holms_correction_matches_statsmodels_and_skips_what_is_missing():
    p = np.random.default_rng(0).random(12) ** 4
    corrected = holm(np.insert(p, 3, np.nan))
    assert np.isnan(corrected[3])
    assert np.delete(corrected, 3) == pytest.approx(multipletests(p, method="holm")[1])
    assert len(holm([])) == 0
