"""One picture of many tracked mouths, for checking by eye."""

import math
from collections.abc import Mapping

import cv2
import numpy as np
from PIL import Image, ImageDraw

from eigenlips.files import StrPath, atomic
from eigenlips.recognition.tracking.evidence import WINDOW
from eigenlips.recognition.tracking.video import Snapshot

_ZOOM = 2
_COLUMNS = 8
_CAPTION = 14  # pixels


def draw_overview(path: StrPath, examples: Mapping[str, Snapshot]) -> None:
    """Save a sheet of the least sure of the recordings' `examples`, with their names."""
    names = sorted(examples, key=lambda name: examples[name].confidence)[: _COLUMNS**2]
    width, height = _ZOOM * WINDOW[0], _ZOOM * WINDOW[1] + _CAPTION
    rows = math.ceil(len(names) / _COLUMNS)
    sheet = Image.new("RGB", (width * min(len(names), _COLUMNS), height * rows))
    for index, name in enumerate(names):
        confidence, frame, window, contour = examples[name]
        pixels = cv2.resize(window, None, fx=_ZOOM, fy=_ZOOM)
        sixteenths = (16 * ((contour + 0.5) * _ZOOM - 0.5)).astype(np.int32)
        cv2.polylines(pixels, [sixteenths], True, (0, 255, 255), 1, cv2.LINE_AA, 4)
        tile = Image.new("RGB", (width, height))
        tile.paste(Image.fromarray(pixels))
        caption = f"{confidence:.2f}  {name[-22:]}  #{frame}"
        ImageDraw.Draw(tile).text((2, height - _CAPTION), caption)
        sheet.paste(tile, (width * (index % _COLUMNS), height * (index // _COLUMNS)))
    with atomic(path) as partial:
        sheet.save(partial, compress_level=1)
