import math

import numpy as np
import pytest
from scipy.special import expit, logit

from eigenlips.adaptive.threshold import track_threshold

SNRS = list(range(-20, 1, 2))


@pytest.mark.parametrize("target", [0.5, 0.8])
def test_many_trials_of_a_known_function_give_its_threshold(target):
    shown = np.repeat(SNRS, 200)
    found = track_threshold(shown, expit((shown + 11.3) / 1.5), levels=SNRS, target=target)
    assert found.threshold == pytest.approx(-11.3 + 1.5 * logit(target), abs=0.15)
    assert found.ci_low < found.threshold < found.ci_high < found.ci_low + 1


def test_levels_that_fall_or_are_uneven_are_taken_by_their_places():
    found = track_threshold([80, 160] * 12, [1, 0] * 12, levels=[640, 320, 160, 80, 40, 0])
    assert found.ci_low < 110 < found.threshold < 130 < found.ci_high


def test_a_track_that_stays_at_an_end_has_no_threshold():
    lip_reader = track_threshold([-18, -20, -20] * 8, [1, 1, 0] * 8, levels=SNRS)
    assert lip_reader.limit == "hardest" and math.isnan(lip_reader.threshold)
    assert track_threshold([0] * 24, [0] * 24, levels=SNRS).limit == "easiest"
    assert track_threshold([-18, -20] * 12, [1, 0] * 12, levels=SNRS).limit is None


def test_a_trials_influence_is_what_leaving_it_out_does():
    shown, right = [-8, -10, -12, -10, -12, -14, -12, -10] * 3, [1, 1, 0, 1, 1, 0, 0, 1] * 3
    whole = track_threshold(shown, right, levels=SNRS)
    without = [
        track_threshold(np.delete(shown, n), np.delete(right, n), levels=SNRS).threshold
        for n in range(8)
    ]
    assert whole.influences[:8] == pytest.approx(whole.threshold - np.array(without), abs=0.03)


def test_in_decibels_the_threshold_does_not_depend_on_unused_levels_between():
    shown, right = [-8, -10, -12, -10, -8, -8] * 4, [1, 1, 0, 0, 1, 1] * 4
    coarse, fine = (
        track_threshold(shown, right, levels=range(-20, 1, step), target=0.8, in_decibels=True)
        for step in (2, 1)
    )
    assert fine.threshold == pytest.approx(coarse.threshold, abs=0.01)
