"""One picture of many tracked mouths, for checking by eye."""

import math
from collections.abc import Mapping

import cv2
import numpy as np
from PIL import Image, ImageDraw

from eigenlips.recognition.tracking.video import SNAPSHOT, Snapshot
from eigenlips.storage.files import StrPath, atomic

_COLUMNS = 8
_CAPTION = 14  # pixels
_COLOURS = ((0, 255, 255), (255, 255, 0))  # of the outer and the inner lip


def draw_overview(path: StrPath, snapshots: Mapping[str, Snapshot]) -> None:
    """Save a sheet of the least sure of the recordings' `snapshots`, with their names."""
    names = sorted(snapshots, key=lambda name: snapshots[name].confidence)[: _COLUMNS**2]
    width, height = SNAPSHOT[0], SNAPSHOT[1] + _CAPTION
    rows = math.ceil(len(names) / _COLUMNS)
    sheet = Image.new("RGB", (width * min(len(names), _COLUMNS), height * rows))
    for index, name in enumerate(names):
        confidence, frame, picture, contours = snapshots[name]
        pixels = picture.copy()
        for contour, colour in zip(contours, _COLOURS, strict=True):
            if np.isfinite(contour).all():
                sixteenths = (16 * contour).astype(np.int32)
                cv2.polylines(pixels, [sixteenths], True, colour, 1, cv2.LINE_AA, shift=4)
        tile = Image.new("RGB", (width, height))
        tile.paste(Image.fromarray(pixels))
        caption = f"{confidence:.2f}  {name[-22:]}  #{frame}"
        ImageDraw.Draw(tile).text((2, height - _CAPTION), caption)
        sheet.paste(tile, (width * (index % _COLUMNS), height * (index // _COLUMNS)))
    with atomic(path) as partial:
        sheet.save(partial, compress_level=1)
