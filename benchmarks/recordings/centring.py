"""How well the automatic window is centred.

The finder's constants were tuned on the even-numbered GRID clips and faces, counting from 0 in
the order of their names. Figures are given on odd-numbered ones. GRID's landmarks are from
the finder's own network, so they show its steadiness, and only the faces show its accuracy.
"""

import shutil
import tempfile
from pathlib import Path

import footage
import numpy as np
from common import DATA, one_core, print_table

from eigenlips import corpus
from eigenlips.corpus.mouth.views import DROP

WIDTH = corpus.MouthSettings().width


def complex_points(xy):
    return xy[..., 0] + 1j * xy[..., 1]


def median(points):
    return np.nanmedian(points.real, axis=0) + 1j * np.nanmedian(points.imag, axis=0)


def in_crop(clip, points):
    """The usable frames' (time, points) in the crop's pixels."""
    step, corner = (complex_points(clip.to_source[:, :, column]) for column in (0, 2))
    return ((points - corner[:, None]) / step[:, None])[clip.usable]


def grid_rows(clips, landmarks):
    usual, closed, widths, scales = [], [], [], []
    for clip in clips:
        points = in_crop(clip, landmarks[clip.name])
        lips = points[:, :20]
        shut = np.argsort(np.abs(lips[:, 15] - lips[:, 5]))[: max(1, len(lips) // 4)]
        usual.append(median(lips.mean(axis=1)))
        closed.append(median(lips[shut].mean(axis=1)))
        widths.append(np.nanmedian(np.abs(lips[:, 10] - lips[:, 0])))
        scales.append(np.nanmedian(np.abs(points[:, 23] - points[:, 20])))
    for name, centres in (("median of all frames", usual), ("most closed quarter", closed)):
        offsets = (np.array(centres) - np.mean(centres)) / np.mean(widths)
        yield row(f"GRID talker 1, {name}", offsets, np.array(scales) / np.mean(scales))


def face_row():
    offsets, scales = [], []
    for path, pupils, outline in footage.faces(tuning=False):
        (left, right), lips = complex_points(pupils), complex_points(outline)
        window = corpus.locate_mouth(corpus.read_video(path)[0][0])
        offsets.append((window.at(-DROP) - lips.mean()) / abs(lips[6] - lips[0]))
        scales.append(abs(window.across) / WIDTH / abs(right - left))
    return row("Faces", np.array(offsets), np.array(scales))


def row(name, offsets, scales):
    figures = (offsets.real.std(), offsets.imag.std(), offsets.std(), np.abs(offsets).max())
    return name, len(offsets), *(100 * float(figure) for figure in (*figures, scales.std()))


def main(scratch):
    landmarks = {k: complex_points(v) for k, v in np.load(DATA / "grid/s1-landmarks.npz").items()}
    for video in sorted((DATA / "grid/s1").glob("*.mp4"))[1::6]:
        shutil.copy(video, scratch)
    with tempfile.TemporaryDirectory() as store:
        clips = corpus.import_recordings(scratch, store, need_words=False).clips
        print_table(
            ("% of the mouth's width", "n", "SD across", "SD down", "SD", "Worst", "Scale SD %"),
            [*grid_rows(clips, landmarks), face_row()],
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, one_core():
        main(Path(temporary))
