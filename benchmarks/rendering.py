"""The lab files and the MP4 export of GRID's second design. Add --cpu for CPU time.

The baseline rebuilds each item with PCA.inverse_transform, enlarges it, and writes it with
imageio's default writer. Ours is timed from the recordings' clips too: it renders the lab file,
then reads it back and exports it. The error is the RMS difference from the enlarged lab file.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import imageio.v2 as imageio
import numpy as np
from common import print_table
from grid import grid_study
from sklearn.decomposition import PCA

from eigenlips.coding import Reduction
from eigenlips.conditions import Condition
from eigenlips.corpus.media.writing import enlarge
from eigenlips.stimuli import read_manifest, read_stimulus
from eigenlips.stimuli.export.programs import export_set
from eigenlips.study import load_clips, load_coders
from eigenlips.study.steps.stimuli import render_study

HOLD = 4  # frames


def timed(work, *arguments, **options):
    """Seconds by the clock, or of CPU in this process and in the FFmpeg that imageio starts."""
    clock = (lambda: sum(os.times()[:4])) if "--cpu" in sys.argv else time.perf_counter
    start = clock()
    work(*arguments, **options)
    return clock() - start


def baseline_inputs(study, manifest):
    """Each item's images or codes, with a scikit-learn PCA that holds the study's eigenlips."""
    clips = {clip.name: clip for clip in load_clips(study)}
    coding = load_coders(study).codings[None, (32, 24)]
    reduce = Reduction((32, 24), coding.reduction.grey_range)
    for row in manifest.itertuples():
        parts = zip(json.loads(row.recordings), json.loads(row.source_frames), strict=True)
        held = [
            np.pad(reduce(clips[name].frames[a:b]), ((HOLD, HOLD), (0, 0), (0, 0)), "edge")
            for name, (a, b) in parts
        ]
        images, channels = np.concatenate(held), Condition.parse(row.condition).channels
        if channels is None:
            yield row, None, images
        else:
            pca, eigenlips = PCA(channels), coding.eigenlips.first(channels)
            pca.components_, pca.mean_ = eigenlips.components, eigenlips.mean.ravel()
            yield row, pca, eigenlips.encode(images)


def baseline(inputs, folder, size):
    for row, pca, values in inputs:
        images = values if pca is None else pca.inverse_transform(values).reshape(-1, 24, 32)
        with imageio.get_writer(folder / f"{Path(row.stim_file).stem}.mp4", fps=row.fps) as writer:
            for image in np.rint(images).clip(0, 255).astype(np.uint8):
                writer.append_data(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT))


def quality(study, manifest, folder, size):
    """RMS error and mean kilobytes of the first files."""
    squares, sizes = [], []
    for name in manifest["stim_file"][:25]:
        path = folder / f"{Path(name).stem}.mp4"
        with av.open(path) as container:
            decoded = np.array([f.to_ndarray(format="gray") for f in container.decode(video=0)])
        meant = enlarge(read_stimulus(study.stimuli / name)[0], size)
        squares.append(np.square(decoded - meant.astype(np.float32)).mean())
        sizes.append(path.stat().st_size / 1e3)
    return float(np.sqrt(np.mean(squares))), float(np.mean(sizes))


def compare(study, manifest, size, render_seconds):
    inputs = list(baseline_inputs(study, manifest))
    with tempfile.TemporaryDirectory() as a, tempfile.TemporaryDirectory() as b:
        theirs = timed(baseline, inputs, Path(a), size)
        ours = timed(export_set, study.stimuli, manifest, manifest[:0], Path(b), width=size[0])
        ours += render_seconds * len(manifest)
        return (
            f"{len(manifest)} at {size[0]}×{size[1]}",
            *(theirs, ours, theirs / ours),
            *quality(study, manifest, Path(a), size),
            *quality(study, manifest, Path(b) / "movies", size),
        )


if __name__ == "__main__":
    study = grid_study()
    manifest = read_manifest(study.manifest)
    times = []
    for _ in range(3):
        for path in study.stimuli.glob("*.mkv"):
            path.unlink()
        times.append(timed(render_study, study))
    print(f"The {len(manifest)} lab files, with their items and manifest: {min(times):.2f} s")
    cases = ((10, (384, 288)), (150, (384, 288)), (25, (960, 720)))
    print_table(
        ["MP4 files", "imageio s", "Our s", "Ratio", "Its error", "Its kB", "Our error", "Our kB"],
        (compare(study, manifest[:n], size, min(times) / len(manifest)) for n, size in cases),
    )
