"""The clips that the report shows, in a form that browsers play."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from eigenlips.analysis.measures.items import CLIP
from eigenlips.analysis.results import Results
from eigenlips.errors import InputError
from eigenlips.pages import data_uri

SHOWN = 6
_WIDTH = 192  # pixels, at least


@dataclass(frozen=True)
class Example:
    """A clip, and each observer's row of ``accuracy_by_item`` for it."""

    condition: str
    item: str
    target: str
    answers: pd.DataFrame
    video: str = ""
    poster: str = ""
    """Both are data addresses, or empty when the stimulus file is not at hand."""


def examples(results: Results) -> tuple[list[str], list[Example]]:
    """Return who is compared, and the clips on which they differ most, either way round.

    That is the lead panel and the first machine. Without both, it is the lead observer
    alone, and its hardest clips.
    """
    table = results.tables["accuracy_by_item"]
    scores = table.pivot(index=CLIP, columns="observer", values="accuracy")
    compared = list(dict.fromkeys([results.lead, *results.scores.machines[:1]]))
    if len(compared) == 2:
        gap = (scores[compared[0]] - scores[compared[1]]).dropna()
        turn = gap.abs().groupby(gap > 0).rank(method="first", ascending=False)
        chosen = gap[turn[gap != 0].nsmallest(SHOWN).index].sort_values(kind="stable").index
    else:
        chosen = scores[results.lead].loc[lambda score: score < 1].nsmallest(SHOWN).index
    answers, files = table.groupby(CLIP), results.background.clips
    return compared, [
        Example(
            name,
            item,
            said,
            answers.get_group((name, item, said)),
            *_media(files.get((name, item))),
        )
        for name, item, said in chosen
    ]


def _media(path: Path | None) -> tuple[str, str]:
    if path is None:
        return "", ""
    from eigenlips.stimuli import read_stimulus

    try:
        frames, fps = read_stimulus(path)
    except InputError:
        return "", ""
    scale = 2 * -(-_WIDTH // (2 * frames.shape[2]))  # even, as 4:2:0 video needs
    frames = frames.repeat(scale, axis=1).repeat(scale, axis=2)
    Image.fromarray(frames[len(frames) // 2]).save(poster := io.BytesIO(), "PNG")
    return data_uri(_webm(frames, fps), "video/webm"), data_uri(poster.getvalue(), "image/png")


def _webm(frames: NDArray[np.uint8], fps: float) -> bytes:
    import av

    from eigenlips.stimuli.videos import frame_rate

    file = io.BytesIO()
    options = {
        "crf": "8",
        "b": "1M",
        "deadline": "realtime",
        "cpu-used": "-8",
        "flags": "+bitexact",
    }
    with av.open(file, "w", "webm", container_options={"fflags": "+bitexact"}) as container:
        video = container.add_stream("libvpx", frame_rate(fps), options)
        video.height, video.width = frames.shape[1:]
        video.codec_context.thread_count = 1
        for image in frames:
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "gray")))
        container.mux(video.encode())
    return file.getvalue()
