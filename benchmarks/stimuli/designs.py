"""`stimuli`, `simulate` and `export` on GRID in several designs, small and at ten times the size.

    python benchmarks/run.py designs -- [NAME...]

Each command has a process of its own and one core, and its time is CPU time, start-up included.
Each size starts from the mouth clips and the coders, so `stimuli` also tracks the lips, cuts the
faces or reads the sound that it needs. Ten times the size is ten times the items and the observers.
"""

import os
import subprocess
import sys
import tempfile
from itertools import cycle, product
from pathlib import Path

from common import print_table
from grid import grid_study

from eigenlips.study import Study, run_step

ITEMS, OBSERVERS = 5, 10
SNRS = list(range(-20, 5, 4))
WORDS = ["".join(letters) for letters in product("bdfgklmnps", "aeiou", "bdfgklmpsz")]


def crossed(**factors):
    return {"conditions": [], "cross": [factors], "assignment": "same"}


DESIGNS = {
    "blur": {"stimuli": crossed(blur=[1, 2, 3, 4], resolution="96x72")},
    "outline": {"stimuli": crossed(picture=["outline", "points"])},
    "face": {"stimuli": crossed(region="face")},
    "colour": {"stimuli": crossed(colour=True)},
    "noise": {
        "stimuli": crossed(picture=["none", "pca"], channels=5, snr=SNRS),
        "sitting": {"adaptive": {"factor": "snr", "start": -4}},
    },
    "500-words": {"stimuli": {}, "vocabulary": {"words": WORDS}},
}


def relabelled(study, folder):
    """Return a study of the same videos, whose labels go round 500 made-up words."""
    words = cycle(WORDS)
    (folder / "videos").mkdir()
    for video in sorted(study.recordings.glob("*.mp4")):
        lines = []
        for start, end, word in map(
            str.split, video.with_suffix(".align").read_text().splitlines()
        ):
            lines.append(f"{start} {end} {word if word in ('sil', 'sp') else next(words)}\n")
        (folder / "videos" / video.name).symlink_to(video)
        (folder / "videos" / f"{video.stem}.align").write_text("".join(lines))
    root = study.variant(folder / "relabelled", vocabulary={"words": WORDS}).root
    settings = (root / "study.toml").read_text(encoding="utf-8")
    settings = settings.replace(study.recordings.as_posix(), (folder / "videos").as_posix())
    (root / "study.toml").write_text(settings, encoding="utf-8")
    run_step(root, "import")
    return Study(root)


def cpu_seconds(*arguments):
    before = os.times()
    command = [sys.executable, "-m", "eigenlips", *map(str, arguments), "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])  # the children's user and system time


def measure(study, design, times, folder):
    """Return the number of stimuli, and each command's seconds."""
    stimuli = design["stimuli"] | {"items_per_condition": times * ITEMS}
    variant = study.variant(folder, **design | {"stimuli": stimuli})
    (folder / "derivatives" / "steps" / "stimuli.json").unlink()  # or it might count as grown
    run_step(variant, "code")
    seconds = [
        cpu_seconds("stimuli", folder),
        cpu_seconds("simulate", folder, "--subjects", times * OBSERVERS),
        cpu_seconds("export", folder),
    ]
    return len(variant.load_manifest()), *(f"{each:.1f}" for each in seconds)


def row(name):
    study = grid_study()
    with tempfile.TemporaryDirectory() as scratch:
        if "vocabulary" in DESIGNS[name]:
            study = relabelled(study, Path(scratch))
        sizes = [measure(study, DESIGNS[name], n, Path(scratch) / str(n)) for n in (1, 10)]
    return name, *(f"{small}, {large}" for small, large in zip(*sizes, strict=True))


if __name__ == "__main__":
    header = ["Design", "Stimuli", "`stimuli`, s", "`simulate`, s", "`export`, s"]
    print_table(header, map(row, sys.argv[1:] or DESIGNS))
