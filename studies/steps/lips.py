"""The tracked lips that a study's ``lucey`` machine learns from."""

from eigenlips.numerics.arrays import Floats32
from eigenlips.recognition.lucey.sampling import tokens_to_track
from eigenlips.stimuli.design.pool import Pool
from eigenlips.study.folder import Study
from eigenlips.study.steps.importing import check_sources


def track_for_machines(study: Study, pool: Pool) -> dict[str, Floats32]:
    """Return the contours by each clip's name, and store them. No other preset needs any."""
    if "lucey" not in study.settings.machine.presets:
        return {}
    from eigenlips.recognition.tracking.clips import track_clips  # the tracker loads slowly

    tokens = [token for pieces in pool.pieces.values() for piece in pieces for token in piece]
    clips = dict.fromkeys(token.clip for token in tokens)
    check_sources(study, clips)
    return track_clips(clips, study.contours, tokens=tokens_to_track(tokens))
