"""How much of a mouth image the paper's contrast stretch clips, and how much the default does."""

import cv2
import numpy as np
from common import DATA, print_table
from grid import grid_study

from eigenlips.coding import Reduction, fit_grey_range
from eigenlips.coding.images import PAPER_RANGE
from eigenlips.corpus import locate_mouth
from eigenlips.study import load_clips

SIZE = (32, 24)


def clipped(frames):
    """The shares of the middle three quarters that are black or white, and the fitted range."""
    fitted = fit_grey_range([Reduction(SIZE, (0, 255))(frames)])
    middles = [Reduction(SIZE, limits)(frames)[..., 4:-4] for limits in (PAPER_RANGE, fitted)]
    return *(np.isin(middle, (0, 255)).mean() for middle in middles), fitted


def faces():
    for path in sorted((DATA / "faces").glob("*.jpg")):
        rgb = cv2.cvtColor(cv2.imread(path), cv2.COLOR_BGR2RGB)
        if window := locate_mouth(rgb):
            yield cv2.cvtColor(window.crop(rgb, (96, 72)), cv2.COLOR_RGB2GRAY)[None]


if __name__ == "__main__":
    grid = np.concatenate([clip.frames[clip.usable][::10] for clip in load_clips(grid_study())])
    found = sorted(map(clipped, faces()))
    rows = {
        "GRID talker 1": clipped(grid),
        f"Median of {len(found)} faces": found[len(found) // 2],
        "The face that the paper's range clips most": found[-1],
        "The face that the default clips most": max(found, key=lambda row: row[1]),
    }
    print_table(
        ["Talker", "Clipped by 48 to 208", "Clipped by default", "Default range"],
        ((name, f"{a:.1%}", f"{b:.1%}", "{} to {}".format(*r)) for name, (a, b, r) in rows.items()),
    )
