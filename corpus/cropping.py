"""One recording's steady mouth crop, made in one pass."""

from collections.abc import Iterator

import cv2
import numpy as np

from eigenlips.corpus.mouth import find_talker, mouth_window
from eigenlips.corpus.pictures import Image
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.video import Video
from eigenlips.corpus.windows import Window

_FULL = np.clip((np.arange(256) - 16) * 255 / 219, 0, 255).round().astype(np.uint8)


def crop_video(video: Video, mouth: MouthSettings) -> Iterator[tuple[Image, Window, bool]]:
    """Yield each frame's crop, its window and whether it is usable."""
    sample = video.sample(12)
    talker = find_talker([p.luma() for p in sample], [p.rgb() for p in sample])
    width, height = video.size
    window = Window(complex(width - 1, height - 1) / 2, min(width, height * 4 / 3) * 0.75)
    face = talker.face if talker else window
    for picture in video:
        grey, usable = picture.luma(), not picture.damaged
        if talker:
            found = talker.head.find(grey, face, far=False)
            face, usable = found or face, usable and found is not None
            window = face.part(mouth_window(talker.lips, mouth.width))
        crop = window.crop(grey, mouth.size)
        yield (cv2.LUT(crop, _FULL) if picture.limited else crop), window, usable
