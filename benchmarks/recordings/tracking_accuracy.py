"""The lip tracker against reference contours, through the function behind ``eigenlips track``.

    python benchmarks/run.py tracking_accuracy -- [--tuning]

The faces' reference is their authors', and the synthetic talker's is exact. For real video there
is only the mesh, run on every frame of the clip as it was filmed. That shows what key frames,
edges and a harder copy change, and not what the mesh itself gets wrong.
"""

import argparse
import tempfile
from functools import lru_cache
from pathlib import Path

import footage
import numpy as np
from common import one_core, print_table
from PIL import Image

from eigenlips import corpus, study
from eigenlips.corpus.faces.detector import faces_in
from eigenlips.corpus.faces.mesh import OUTER_LIP, fit_mesh
from eigenlips.corpus.windows import as_xy


def to_outline(points, outlines):
    """The mean distance from each frame's points to its closed outline."""
    start = outlines[:, None]
    side, offset = np.roll(start, -1, axis=2) - start, points[:, :, None] - start
    along = ((offset * side).sum(-1) / (side**2).sum(-1).clip(1e-9)).clip(0, 1)
    return np.linalg.norm(offset - along[..., None] * side, axis=-1).min(axis=2).mean(axis=1)


def errors(found, reference):
    """The distance both ways as a percentage of the mouth's width, or NaN for an empty frame."""
    width = np.linalg.norm(reference[:, 0] - reference[:, reference.shape[1] // 2], axis=-1)
    return 50 * (to_outline(found, reference) + to_outline(reference, found)) / width


def measure(folder, references, preset):
    """Track `folder`, and compare its tables with `references`."""
    output = folder.with_name(f"{folder.name}-{preset}")
    study.track(folder, output, preset=preset)
    tables = (np.genfromtxt(output / f"{n}.csv", delimiter=",", ndmin=2) for n in references)
    found = np.concatenate([table[1:, 1:41].reshape(-1, 20, 2) for table in tables])
    error = errors(found, np.concatenate(list(references.values())))
    figures = (np.nanmean(error), np.nanmedian(error), 100 * np.mean(~(error <= 6)))
    return len(error), int(np.isnan(error).sum()), *(f"{figure:.1f}%" for figure in figures)


def moved(contours, move):
    """Contours in a table's pixels, whose centres are halves, after an affine map."""
    return (contours - 0.5) @ move[:, :2].T + move[:, 2] + 0.5


def skin_level(path, pupils):
    """The grey level of the bridge of the nose, just under the pupils."""
    x, y = pupils.mean(axis=0)
    return np.mean(Image.open(path).crop((x - 40, y, x + 40, y + 80)))


def faces(folder, tuning, kind, darkest=None):
    references = {}
    chosen = sorted(footage.faces(tuning), key=lambda face: skin_level(*face[:2]))[:darkest]
    for path, pupils, lips in chosen:
        eyes = np.linalg.norm(pupils[1] - pupils[0])
        [image], move = footage.harder(kind, corpus.read_video(path)[0], lips.mean(axis=0), eyes)
        Image.fromarray(image).save(folder / f"{path.stem}-face.bmp")
        references[f"{path.stem}-face"] = moved(lips[None], move)
    return references


@lru_cache(13)
def meshed(path, reduced):
    """A talker's frames, their rate, and the mesh of each. The harder copies are `reduced`."""
    frames, fps = footage.head_and_shoulders(path) if reduced else footage.opening(path)
    found = [max(faces_in(frames[0]), key=lambda mesh: mesh.presence)]
    for frame in frames:
        found.append(fit_mesh(frame, found[-1].square))
    return frames, fps, found[1:]


def talkers(folder, tuning, kind):
    references = {}
    for path in footage.talkers(tuning):
        frames, fps, meshes = meshed(path, reduced=kind != "as filmed")
        centre, eyes = meshes[0].lips
        copy, move = footage.harder(kind, frames, (centre.real, centre.imag), abs(eyes))
        footage.film(folder / f"{path.stem}.mp4", copy, fps)
        outlines = as_xy(np.array([mesh.points[OUTER_LIP] for mesh in meshes]))
        references[path.stem] = moved(outlines + 0.5, move)
    return references


def synthetic(folder):
    return {
        f"{seed}/{name}": contours + 0.5
        for seed in range(100, 110)
        for name, contours in corpus.write_synthetic_talker(folder / str(seed), 1, seed).items()
    }


def rows(scratch, tuning):
    sets = [(f"Faces, {kind}", faces, (tuning, kind)) for kind in footage.KINDS]
    sets.append(("The darkest five faces", faces, (tuning, "as filmed", 5)))
    sets += [(f"Talkers, {kind}", talkers, (tuning, kind)) for kind in footage.KINDS]
    sets.append(("Ten synthetic talkers", synthetic, ()))
    for number, (title, make, arguments) in enumerate(sets):
        folder = scratch / str(number)
        folder.mkdir()
        references = make(folder, *arguments)
        yield title, "best", *measure(folder, references, "best")
        if "," not in title or title.endswith(("as filmed", "grey")):
            yield "", "lucey", *measure(folder, references, "lucey")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    header = ("Data", "Preset", "Frames", "Empty", "Mean", "Median", "Empty or over 6%")
    with tempfile.TemporaryDirectory() as temporary, one_core():
        print_table(header, rows(Path(temporary), parser.parse_args().tuning))
