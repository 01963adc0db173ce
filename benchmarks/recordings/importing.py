"""The cost of an import, against bare decoding of the same files with PyAV.

With ``--again``, it measures instead the command on a corpus in which little has changed, and with
``--long``, the time and peak memory for a 30-minute 1080p take.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
import psutil
from common import DATA, one_core, print_table, race, seconds
from grid import many_talkers

from eigenlips import corpus
from eigenlips.corpus.review.marks import save_marks
from eigenlips.study import load_clips

FPS = 25


def decode(folder):
    for path in corpus.find_recordings(folder):
        with av.open(str(path)) as container:
            container.streams.video[0].thread_count = 1
            for _ in container.decode(video=0):
                pass


def import_afresh(folder, scratch):
    made = corpus.import_recordings(folder, tempfile.mkdtemp(dir=scratch), need_words=False)
    assert len(made.left_out) == len(made.held), made.left_out


def film_hd(path, *, portrait=False, interlaced=False, megabits=16):
    """Three seconds of GRID at 1080 lines, with a sensor's noise if the bit rate allows."""
    frames, _ = corpus.read_video(DATA / "grid/s1/bbaf2n.mp4")
    noise = np.random.default_rng(0).integers(0, 1 + megabits // 3, (1200, 1920, 3), np.uint8)
    options = {"preset": "veryfast", "b": f"{megabits}M", "g": "25"}
    with av.open(str(path), "w") as container:
        flags = {"flags": "+ilme+ildct"} if interlaced else {}
        stream = container.add_stream("libx264", FPS, options | flags, width=1920, height=1080)
        if portrait:
            stream.set_display_rotation(-90)
        zoom = [[0, 4, 400], [-4, 0, 1180]] if portrait else [[4, 0, 320], [0, 4, -100]]
        for number, frame in enumerate(frames):
            large = cv2.warpAffine(frame, np.float32(zoom), (1920, 1080), borderMode=1)
            large = cv2.add(large, noise[number * 37 % 120 :][:1080])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(large, "rgb24")))
        container.mux(stream.encode())
    return path


def loop(short, folder, length):
    """Repeat the three seconds, with no encoding, until they last `length` seconds."""
    folder.mkdir()
    with av.open(str(folder / "take.mp4"), "w") as new:
        stream = None
        for start in range(0, length, 3):
            with av.open(str(short)) as old:
                stream = stream or new.add_stream_from_template(old.streams.video[0])
                for packet in (packet for packet in old.demux(video=0) if packet.size):
                    shift = int(Fraction(start) / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    new.mux(packet)
    return folder


def copy_grid(folder, count):
    folder.mkdir()
    for video in sorted((DATA / "grid/s1").glob("*.mp4"))[:count]:
        shutil.copy(video, folder)
        shutil.copy(video.with_suffix(".align"), folder)
    return folder


def against_decoding(name, folder, scratch):
    works = partial(decode, folder), partial(import_afresh, folder, scratch)
    bare, ours = race(*works, repeats=2)
    return name, bare, ours, ours / bare


def command(*arguments):
    subprocess.run([sys.executable, "-m", "eigenlips", *arguments], check=True, capture_output=True)


def import_seconds(study):
    """Return the CPU time of the command, with its start-up."""
    before = os.times()
    command("import", study.root, "--jobs", "1")
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])  # the children's user and system time


def again(scratch, n_talkers):
    study = many_talkers(scratch / str(n_talkers), n_talkers)
    last = max(study.recordings.glob("talker0/*.mp4"))
    last.rename(scratch / last.name)
    import_seconds(study)
    times = [import_seconds(study)]
    (scratch / last.name).rename(last)
    times.append(import_seconds(study))
    save_marks(study.marks, {"talker0/pbio7a": corpus.Mark(accepted=["covered", "lost"])})
    times.append(import_seconds(study))
    return f"{700 * n_talkers:,}", *times, seconds(lambda: load_clips(study), cpu=True)


def long_take(scratch):
    folder = loop(film_hd(scratch / "hd.mp4", megabits=2), scratch / "long", 1800)
    words = [corpus.Word("two", start + 1.64, start + 1.89) for start in range(0, 1800, 3)]
    corpus.write_textgrid(folder / "take.TextGrid", words, 1800)
    command("init", scratch / "study", "--recordings", folder)
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "eigenlips", "import", scratch / "study"])
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    row = ("30 minutes of 1080p", time.perf_counter() - start, peak / 1e6)
    print_table(("eigenlips import", "Seconds", "Peak memory, MB"), [row])


def inputs(scratch):
    def hd(name, **options):
        short = film_hd(scratch / "short.mp4", **options)
        return f"{name}, 9 s", loop(short, scratch / name.replace("/", ""), 9)

    yield "60 GRID clips, H.264", copy_grid(scratch / "grid", 60)
    yield "14 clips of other talkers, H.264", DATA / "talkers"
    yield "12 GRID originals, MPEG-1", DATA / "grid/s1-original"
    yield "52 AVLetters clips, 80×60", DATA / "avletters/yi"
    yield hd("1080p at 2 Mbit/s", megabits=2)
    yield hd("1080p at 16 Mbit/s")
    yield hd("1080p rotated", portrait=True)
    yield hd("1080i", interlaced=True)


def main(scratch):
    with one_core():
        import_afresh(DATA / "grid/s1/bbaf2n.mp4", scratch)  # loads the networks
        print_table(
            ("Input", "Decoding, s", "Import, s", "Ratio"),
            (against_decoding(*row, scratch) for row in inputs(scratch)),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        if "--long" in sys.argv:
            long_take(Path(temporary))
        elif "--again" in sys.argv:
            print_table(
                ("Recordings", "Nothing changed", "One new", "One accepted", "`load_clips`"),
                (again(Path(temporary), n_talkers) for n_talkers in (1, 10)),
            )
        else:
            main(Path(temporary))
