"""GRID's 150 stimuli as lab files and as MP4 copies, against the same done with PyAV and OpenCV.

Both sides start from the stored clips for the lab files, and from the lab files for the copies.
The script is told which frames each item has. So is `render_set`; the whole step also opens the 700
clips, and draws and balances the items. The script's H.264 is x264's fastest preset at our
quantiser. The limit is the bare codecs, on frames that are in memory. Errors are RMS differences
from the enlarged lab files. Times are CPU time on one core.
"""

import json
import tempfile
from fractions import Fraction
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import plain
from av.video.frame import PictureType
from common import one_core, print_table, race
from grid import grid_study

from eigenlips.conditions import Condition
from eigenlips.corpus.media.writing import LOSSLESS, MP4, enlarge
from eigenlips.stimuli import read_manifest, read_stimulus
from eigenlips.stimuli.export.programs import export_set
from eigenlips.stimuli.sets import render_set
from eigenlips.study import load_clips, load_coders
from eigenlips.study.steps.coders import gather_pool
from eigenlips.study.steps.stimuli import draw_study_items, make_renderer, render_study

COPIES = ((10, (384, 288)), (150, (384, 288)), (25, (960, 720)))
N_FOR_LIMIT = 10
LIMITED_LUMA = np.rint(16 + np.arange(256) * 219 / 255).astype(np.uint8)


def plain_lab_files(manifest, stores, pca, folder):
    for row in manifest.itertuples():
        spans = zip(json.loads(row.recordings), json.loads(row.source_frames), strict=True)
        excerpts = [
            plain.reduced(np.load(stores[name], mmap_mode="r")[first:stop])
            for name, (first, stop) in spans
        ]
        frames = plain.splice(pca, excerpts, Condition.parse(row.condition).channels)
        plain.write_lossless(folder / row.stim_file, frames)


def our_lab_files(study):
    for path in study.stimuli.glob("*.mkv"):
        path.unlink()
    render_study(study)


def bare_encoding(pictures, encoding, size, layout):
    """Encode each list of PyAV's frames, and write nothing."""
    for frames in pictures:
        codec = av.CodecContext.create(encoding.video_codec, "w")
        codec.width, codec.height = size
        codec.pix_fmt, codec.thread_count, codec.time_base = layout, 1, Fraction(1, 25)
        codec.options, codec.gop_size = dict(encoding.video_options), len(frames)
        for number, frame in enumerate(frames):
            frame.pts, frame.time_base, frame.pict_type = number, codec.time_base, PictureType.NONE
            codec.encode(frame)
        codec.encode()


def decoded(lab_file):
    with av.open(lab_file) as container:
        container.streams.video[0].thread_count = 1
        return list(container.decode(video=0))


def lab_files_rows(study, manifest, folder):
    stores = {clip.name: clip.store for clip in load_clips(study)}
    eigenlips = load_coders(study).codings[None, plain.CODED_SIZE].eigenlips
    pca = SimpleNamespace(
        mean_=eigenlips.mean.ravel().astype(np.float32),
        components_=eigenlips.components.astype(np.float32),
    )
    script = partial(plain_lab_files, manifest, stores, pca, folder)
    pool, coders = gather_pool(study), load_coders(study)
    item_sets, _ = draw_study_items(study, pool, coders)
    renderer, settings = make_renderer(study, pool, coders), study.settings.stimuli
    pictures = [decoded(study.stimuli / name) for name in manifest["stim_file"]]
    theirs, least, *ours = race(
        script,
        partial(bare_encoding, pictures, LOSSLESS, plain.CODED_SIZE, "gray"),
        partial(render_set, item_sets, [], renderer, settings, folder),
        partial(our_lab_files, study),
    )
    for name, own in zip((f"{len(manifest)} lab files", "The whole step"), ours, strict=True):
        yield name, theirs, own, theirs / own, own / least, "Lossless", "Lossless"


def plain_copy(source, target, size):
    width, height = size
    planes = np.full((height * 3 // 2, width), 128, np.uint8)
    with av.open(source) as old, av.open(target, "w") as new:
        options = {"preset": "ultrafast", "qp": "20"}
        stream = new.add_stream("libx264", 25, options, width=width, height=height)
        stream.thread_count = old.streams.video[0].thread_count = 1
        for frame in old.decode(video=0):
            image = cv2.LUT(frame.to_ndarray(), LIMITED_LUMA)
            cv2.resize(image, size, planes[:height], interpolation=cv2.INTER_NEAREST)
            new.mux(stream.encode(av.VideoFrame.from_numpy_buffer(planes, "yuv420p")))
        new.mux(stream.encode())


def plain_copies(lab_files, folder, size):
    for path in lab_files:
        plain_copy(path, folder / f"{path.stem}.mp4", size)


def quality(lab_files, folder, size):
    """Describe the copies in `folder` by their error in grey levels and their mean size."""
    squares, kilobytes = [], []
    for lab_file in lab_files:
        copy = folder / f"{lab_file.stem}.mp4"
        kilobytes.append(copy.stat().st_size / 1e3)
        meant, _ = read_stimulus(lab_file)
        with av.open(copy) as container:
            for frame, image in zip(container.decode(video=0), meant, strict=True):
                error = frame.to_ndarray(format="gray") - enlarge(image, size).astype(np.float32)
                squares.append(np.square(error).mean())
    return f"{np.sqrt(np.mean(squares)):.2f}, {np.mean(kilobytes):.0f} kB"


def enlarged(lab_file, size):
    """Return a stimulus's frames as x264 takes them."""
    images = [enlarge(LIMITED_LUMA[image], size) for image in read_stimulus(lab_file).frames]
    chroma = np.full((size[1] // 2, size[0]), 128, np.uint8)
    return [av.VideoFrame.from_ndarray(np.vstack([luma, chroma]), "yuv420p") for luma in images]


def copies_row(study, manifest, size, folder):
    lab_files = [study.stimuli / name for name in manifest["stim_file"]]
    export = folder / "export"
    sample = [enlarged(path, size) for path in lab_files[:N_FOR_LIMIT]]  # all would fill the memory

    def limit():
        for path in lab_files[:N_FOR_LIMIT]:
            decoded(path)
        bare_encoding(sample, MP4, size, "yuv420p")

    theirs, ours, for_sample = race(
        partial(plain_copies, lab_files, folder, size),
        partial(export_set, study.stimuli, manifest, manifest[:0], export, width=size[0]),
        limit,
        repeats=2,
    )
    least = for_sample * manifest["frames"].sum() / sum(map(len, sample))
    qualities = [quality(lab_files[:5], where, size) for where in (folder, export / "movies")]
    name = f"{len(manifest)} MP4 at {size[0]}×{size[1]}"
    return name, theirs, ours, theirs / ours, ours / least, *qualities


def rows(study, folder):
    manifest = read_manifest(study.manifest)
    yield from lab_files_rows(study, manifest, folder)
    for count, size in COPIES:
        yield copies_row(study, manifest[:count], size, folder)


if __name__ == "__main__":
    header = ["Files", "Script, s", "eigenlips, s", "Times as fast", "Ours over the limit"]
    header += ["Its error and size", "Ours"]
    with tempfile.TemporaryDirectory() as scratch, one_core():
        print_table(header, rows(grid_study(), Path(scratch)))
