"""Make ``0.1.0.tar.xz``: what a user of eigenlips 0.1.0 (commit 0166f31) has stored.

Run it with the Python of an install of that version, on Linux with Xvfb and xdotool::

    xvfb-run -a RELEASE/bin/python tests/release/make.py

The archive is never made again with a later version: it stands for users' files. It holds

``study/``
    A built study of the synthetic talker, with its recordings. Subject 01 has finished, and
    subject 02 pressed Escape after 5 of 12 trials. Both sat in a real window, where this script
    typed their answers, some of them wrong.
``best.model``, ``lucey.model``, ``coder.npz``
    A recogniser of each preset, and a coder that was saved from Python.
``expected/``
    What that version made of them.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import av
import numpy as np

import eigenlips
from eigenlips.coding import PCACoder
from eigenlips.vocabulary import DIGITS

ARCHIVE = Path(__file__).with_name("0.1.0.tar.xz").absolute()

SUBJECT = """
import subprocess

DIGITS = {digits}

def press(*keys):
    subprocess.Popen(["xdotool", "sleep", "0.3", "key", *keys])

def trigger(event, trial):
    if event in ("instructions", "rest"):
        press("space")
    if event == "offset" and not trial.practice and trial.number == {stop_at}:
        press("Escape")
    elif event == "offset":
        answer = [DIGITS.index(word) for word in trial.target.split()]
        if trial.number % {wrong_every} == 0:
            answer[1] = (answer[1] + 1) % 10
        press(*map(str, answer), "Return")
"""


def command(*arguments):
    subprocess.run([sys.executable, "-m", "eigenlips", *arguments], check=True)


def shrink(video):
    """Compress a video harder, which takes out the noise and most of the archive's size."""
    with av.open(video) as source:
        mark, frames = source.metadata["comment"], list(source.decode(video=0))
    with av.open(video, "w") as container:
        container.metadata["comment"] = mark
        size = {"width": frames[0].width, "height": frames[0].height}
        stream = container.add_stream("libx264", 25, {"crf": "28"}, **size)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(), "yuv420p")))
        container.mux(stream.encode())


def make_study():
    recordings = Path("study/sourcedata")
    eigenlips.corpus.write_synthetic_talker(recordings, 24)
    for video in recordings.glob("*.mp4"):
        shrink(video)
    eigenlips.study.init(
        "study",
        recordings,
        mouth={"size": [48, 36]},
        stimuli={
            "conditions": ["original", "pca5-train", "pca5-test"],
            "items_per_condition": 4,
            "practice_items": 1,
        },
        sitting={"pause_seconds": 0.05, "fixation_seconds": 0.05, "feedback_seconds": 0.05},
    )
    command("simulate", "study", "--subjects", "3", "--jobs", "1")
    for subject, stop_at, wrong_every in (("01", None, 3), ("02", 6, 2)):
        script = SUBJECT.format(digits=DIGITS, stop_at=stop_at, wrong_every=wrong_every)
        Path("subject.py").write_text(script)
        command("run", "study", "--subject", subject, "--trigger", "subject.py")
    Path("subject.py").unlink()
    command("build", "study", "--jobs", "1")


def record_outputs():
    study = eigenlips.study.Study("study")
    Path("expected").mkdir()
    for name in ("trials.csv", "accuracy.csv"):
        shutil.copyfile(study.results / name, f"expected/{name}")

    stimuli = eigenlips.stimuli.read_manifest(study.manifest)["stim_file"]
    images = np.concatenate(
        [eigenlips.stimuli.read_stimulus(study.stimuli / name)[0][::12] for name in stimuli]
    )
    PCACoder(n_channels=8).fit(images).save("coder.npz")
    outputs = {"images": images}
    for name, path in (("saved", "coder.npz"), ("study", study.coders / "32x24.npz")):
        coder = PCACoder.load(path)
        outputs[f"{name}_codes"] = coder.transform(images)
        outputs[f"{name}_rebuilt"] = coder.inverse_transform(outputs[f"{name}_codes"][:3])
    np.savez("expected/coders.npz", **outputs)

    found = {}
    for preset in ("best", "lucey"):
        command("train", "study", "-o", f"{preset}.model", "--preset", preset, "--jobs", "1")
        command("transcribe", f"{preset}.model", "study", "-o", f"expected/{preset}.csv")
        recogniser = eigenlips.study.Model.load(f"{preset}.model").recogniser
        takes = [eigenlips.recognition.Take.of(c) for c in eigenlips.study.load_clips(study)]
        found[preset] = [
            [[word.text, word.start, word.end] for word in words]
            for words in recogniser.read(takes, None, repeat=True)
        ]
    Path("expected/found.json").write_text(json.dumps(found))


def anonymous(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder), eigenlips.parallel.workers(1):
        make_study()
        record_outputs()
        with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
            for path in sorted(Path().iterdir()):
                archive.add(path, filter=anonymous)
