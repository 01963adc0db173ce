"""How loud a study's files are, and where their noise is heard alone."""

from collections.abc import Iterable

from eigenlips.conditions import QUIET, Condition

LOUDEST = -30.0
"""The RMS, in dB from full scale, of a study's noise or of its loudest speech, whichever is the
greater. Speech in quiet is at this level too. The rest is room for the peaks."""

NOISE_ALONE = 0.5
"""The least seconds of noise before the speech, and after it."""

RAMP = 0.02
"""Seconds over which the noise rises at the start of a stimulus, and falls at its end."""


def noise_level(conditions: Iterable[Condition]) -> float:
    """Return the noise's RMS in all of a study's files, in dB from full scale.

    Parameters
    ----------
    conditions : iterable of Condition
        The study's.

    Returns
    -------
    float

    Examples
    --------
    >>> noise_level([Condition(snr=-10), Condition(snr=6)])
    -36.0
    """
    ratios = [c.snr for c in conditions if c.snr is not None and c.snr != QUIET]
    return LOUDEST - max([0, *ratios])
