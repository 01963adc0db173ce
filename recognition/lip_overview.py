"""One picture of many tracked mouths, for checking by eye."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from eigenlips.files import StrPath, atomic

_TILE = (192, 144)
_COLUMNS = 8
_CAPTION = 14  # pixels


def draw_overview(
    path: StrPath, tiles: Sequence[tuple[str, NDArray[np.uint8], NDArray[np.float32]]]
) -> None:
    """Save a sheet of (caption, grey mouth, contour in that picture's pixels)."""
    width, height = _TILE[0], _TILE[1] + _CAPTION
    rows = -(-len(tiles) // _COLUMNS)
    sheet = Image.new("RGB", (width * min(len(tiles), _COLUMNS), height * rows))
    for index, (caption, grey, contour) in enumerate(tiles):
        pixels = cv2.cvtColor(cv2.resize(grey, _TILE), cv2.COLOR_GRAY2RGB)
        points = (contour + 0.5) * width / grey.shape[1] - 0.5
        cv2.polylines(
            pixels, [(16 * points).astype(np.int32)], True, (0, 255, 255), 1, cv2.LINE_AA, 4
        )
        tile = Image.new("RGB", (width, height))
        tile.paste(Image.fromarray(pixels))
        ImageDraw.Draw(tile).text((2, _TILE[1]), caption)
        sheet.paste(tile, (width * (index % _COLUMNS), height * (index // _COLUMNS)))
    with atomic(path) as partial:
        sheet.save(partial, compress_level=1)
