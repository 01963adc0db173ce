import numpy as np
import pytest

from eigenlips.experiments.online.headphones import RATE, three_bursts


@pytest.mark.parametrize("place", range(3))
def test_the_tone_is_only_in_the_difference_between_the_ears(place):
    bursts = three_bursts(place, -30, np.random.default_rng(1)).reshape(3, -1, 2)[:, RATE // 2 :]
    levels = 10 * np.log10(np.square(bursts).mean(axis=1))
    assert np.abs(levels + 30).max() < 0.3
    differences = bursts[..., 0] - bursts[..., 1]
    assert np.flatnonzero(differences.any(axis=1)).tolist() == [place]
    power = np.abs(np.fft.rfft(differences[place])) ** 2  # a bin for each hertz
    assert power[560:641].sum() > 0.99 * power.sum()
    left, right = np.abs(np.fft.rfft(bursts[place], axis=0))[564:637].T ** 2
    assert right.sum() == pytest.approx(left.sum(), rel=0.02)
