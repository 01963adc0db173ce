"""The lip tracker against reference landmarks, through the ``eigenlips track`` command.

    python benchmarks/tracking_accuracy.py [--tuning] [--clips 100]

The tracker's constants were chosen on the first, third, fifth, … of the faces and of the GRID
clips in name order. This measures the others, unless ``--tuning`` is given.
"""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import av
import numpy as np
from common import DATA, print_table
from PIL import Image

from eigenlips.corpus import read_video, write_synthetic_talker


def to_outline(points, outlines):
    """The mean distance from each frame's points to its closed outline."""
    start = outlines[:, None]
    side, offset = np.roll(start, -1, axis=2) - start, points[:, :, None] - start
    along = ((offset * side).sum(-1) / (side**2).sum(-1).clip(1e-9)).clip(0, 1)
    return np.linalg.norm(offset - along[..., None] * side, axis=-1).min(axis=2).mean(axis=1)


def errors(found, reference):
    """The distance both ways as a percentage of the mouth's width. A lost frame counts as 100."""
    width = np.linalg.norm(reference[:, 0] - reference[:, reference.shape[1] // 2], axis=-1)
    both = to_outline(found, reference) + to_outline(reference, found)
    return np.nan_to_num(50 * both / width, nan=100)


def measure(folder, references, preset):
    """Run the command on `folder`, and compare its tables with `references`."""
    output = folder.with_name(f"{folder.name}-{preset}")
    command = [sys.executable, "-m", "eigenlips", "track", folder, "-o", output, "--preset", preset]
    subprocess.run(command, check=True, capture_output=True)
    tables = (np.genfromtxt(output / f"{n}.csv", delimiter=",", ndmin=2) for n in references)
    found = np.concatenate([table[1:, 1:].reshape(-1, 20, 2) for table in tables])
    reference = np.concatenate(list(references.values()))
    known = np.isfinite(reference).all(axis=(1, 2))
    found, reference = found[known], reference[known]
    error, kept = errors(found, reference), np.isfinite(found[:, 0, 0])
    sizes = np.array([np.ptp(contours[kept], axis=1) for contours in (found, reference)])
    return (
        *(len(error), int((~kept).sum())),
        *(f"{value:.1f}%" for value in (error[kept].mean(), np.median(error))),
        f"{(error < 8).mean():.1%}",
        *(f"{np.corrcoef(sizes[..., axis])[0, 1]:.2f}" for axis in (1, 0)),
    )


def skin_level(row):
    """The grey level of the bridge of the nose, just under the pupils."""
    x, y = np.array(row[1:5], float).reshape(2, 2).mean(axis=0)
    return np.mean(Image.open(DATA / "faces" / row[0]).crop((x - 40, y, x + 40, y + 80)))


def faces(folder, first, *, grey=False, darkest=None):
    with (DATA / "faces" / "outer-lips.csv").open() as file:
        rows = sorted(list(csv.reader(file))[1:])[first::2]
    rows = sorted(rows, key=skin_level)[:darkest] if darkest else rows
    for name, *_ in rows:
        if grey:
            Image.open(DATA / "faces" / name).convert("L").save(folder / name, quality=95)
        else:
            shutil.copy(DATA / "faces" / name, folder)
    return {Path(row[0]).stem: np.array(row[5:], float).reshape(1, -1, 2) for row in rows}


def grid(folder, first, count, *, grey):
    landmarks = np.load(DATA / "grid" / "s1-landmarks.npz")
    names = sorted(landmarks.files)[first::2]
    names = [names[index] for index in np.linspace(0, len(names) - 1, count, dtype=int)]
    for name in names:
        source = DATA / "grid" / "s1" / f"{name}.mp4"
        if not grey:
            shutil.copy(source, folder)
        else:
            write_grey(folder / f"{name}.mkv", read_video(source)[0])
    return {name: landmarks[name][:, :20] for name in names}


def write_grey(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("rawvideo", rate=25, pix_fmt="gray")
        stream.height, stream.width = frames.shape[1:3]
        for frame in [*(av.VideoFrame.from_ndarray(rgb) for rgb in frames), None]:
            container.mux(stream.encode(frame))


def synthetic(folder):
    return {
        f"{seed}/{name}": contours + 0.5
        for seed in range(100, 110)
        for name, contours in write_synthetic_talker(folder / str(seed), 2, seed).items()
    }


def rows(scratch, first, clips):
    sets = {
        "Faces": lambda folder: faces(folder, first),
        "The darkest five of them": lambda folder: faces(folder, first, darkest=5),
        "GRID": lambda folder: grid(folder, first, clips, grey=False),
        "Synthetic talkers": synthetic,
        "Faces, grey": lambda folder: faces(folder, first, grey=True),
        "GRID, grey": lambda folder: grid(folder, first, max(1, clips // 10), grey=True),
    }
    for number, (title, make) in enumerate(sets.items()):
        folder = scratch / str(number)
        folder.mkdir()
        references = make(folder)
        for preset in ("best", "lucey"):
            yield title, preset, *measure(folder, references, preset)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--clips", type=int, default=100, choices=range(1, 351), metavar="1-350")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            (
                "Data",
                "Preset",
                "Frames",
                "Empty",
                "Mean",
                "Median",
                "Under 8%",
                "Height r",
                "Width r",
            ),
            rows(Path(scratch), int(not options.tuning), options.clips),
        )
