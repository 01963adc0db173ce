"""The clips that the report shows, in a form that browsers play."""

import io
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from eigenlips.analysis.measures.items import CLIP
from eigenlips.analysis.results import Results
from eigenlips.errors import InputError
from eigenlips.presentation.pages import data_uri

SHOWN = 6
_LEAST_WIDTH = 192  # pixels
_BLANK_FPS = 5


@dataclass(frozen=True)
class ShownClip:
    """A clip in the report, with everyone's answers to it.

    Attributes
    ----------
    condition, item, target : str
    answers : DataFrame
        Each observer's row of ``accuracy_by_item``.
    video, poster : str
        Data addresses. They are empty when the stimulus file is not at hand.
    """

    condition: str
    item: str
    target: str
    answers: pd.DataFrame
    video: str
    poster: str


def shown_clips(results: Results) -> tuple[list[str], list[ShownClip]]:
    """Choose the clips on which the lead panel and the first machine scored furthest apart.

    Without both, they are those on which the lead observer scored lowest.

    Parameters
    ----------
    results : Results

    Returns
    -------
    compared : list of str
        The one or two observers.
    clips : list of ShownClip
    """
    if results.lead not in results.scored_observers:
        return [], []
    table = results.tables["accuracy_by_item"]
    accuracy = table.pivot(index=CLIP, columns="observer", values="accuracy")
    machines = [name for name in results.scores.machines if name in results.scored_observers]
    compared = list(dict.fromkeys([results.lead, *machines[:1]]))
    if len(compared) == 2:
        chosen = _widest_gaps(accuracy[compared[0]] - accuracy[compared[1]])
    else:
        own = accuracy[results.lead]
        chosen = own[own < 1].nsmallest(SHOWN).index
    by_clip = table.groupby(CLIP)
    clips = []
    for condition, item, target in chosen:
        answers = by_clip.get_group((condition, item, target))
        video, poster = _video_and_poster(results.background.clips.get((condition, item)))
        clips.append(ShownClip(condition, item, target, answers, video, poster))
    return compared, clips


def _widest_gaps(gaps: pd.Series) -> pd.Index:
    """Take the widest gap of each sign by turns, so that both observers' best clips are shown."""
    gaps = gaps[gaps != 0].dropna()
    turn = gaps.abs().groupby(gaps > 0).rank(method="first", ascending=False)
    return gaps[turn.nsmallest(SHOWN).index].sort_values(kind="stable").index


def _video_and_poster(path: Path | None) -> tuple[str, str]:
    if path is None:
        return "", ""
    from eigenlips.corpus.media.writing import WEBM, enlarge, write_video
    from eigenlips.stimuli import read_stimulus

    try:
        stimulus = read_stimulus(path)
    except InputError:
        return "", ""
    frames, fps = stimulus.frames, stimulus.fps
    if frames is None:  # a sound alone plays behind a grey picture
        fps = _BLANK_FPS
        frames = np.full((math.ceil(stimulus.seconds * fps), 3, 4), 128, np.uint8)
    height, width = frames.shape[1:3]
    scale = 2 * math.ceil(_LEAST_WIDTH / (2 * width))  # even, as 4:2:0 video needs
    size = scale * width, scale * height
    video, poster = io.BytesIO(), io.BytesIO()
    sound, sample_rate = stimulus.sound, stimulus.sample_rate
    write_video(video, frames, fps, WEBM, size=size, sound=sound, sample_rate=sample_rate)
    Image.fromarray(enlarge(frames[len(frames) // 2], size)).save(poster, "PNG")
    return data_uri(video.getvalue(), "video/webm"), data_uri(poster.getvalue(), "image/png")
