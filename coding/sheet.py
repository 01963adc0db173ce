"""The mean image and the first eigenlips, side by side in one picture."""

import numpy as np
from PIL import Image

from eigenlips.coding.images import to_grey
from eigenlips.numerics.arrays import Floats

_COLUMNS, _ROWS = 8, 2
_TILE_WIDTH, _GAP = 160, 4  # pixels
MOST_EIGENLIPS = _COLUMNS * _ROWS - 1


def draw_sheet(mean: Floats, components: Floats) -> Image.Image:
    """Draw a (height, width) mean, then (channels, pixels) eigenlips at their full contrast."""
    height, width = mean.shape
    components = components[:MOST_EIGENLIPS]
    about_grey = 127.5 + 127.5 * components / np.abs(components).max(axis=1, keepdims=True)
    images = to_grey([mean, *about_grey.reshape(-1, height, width)])

    zoom = max(1, _TILE_WIDTH // width)
    across, down = zoom * width + _GAP, zoom * height + _GAP
    sheet = Image.new("L", (across * _COLUMNS - _GAP, down * _ROWS - _GAP), 255)
    for number, image in enumerate(images):
        row, column = divmod(number, _COLUMNS)
        tile = Image.fromarray(image.repeat(zoom, axis=0).repeat(zoom, axis=1))
        sheet.paste(tile, (column * across, row * down))
    return sheet
