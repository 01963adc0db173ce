"""Each command in a process of its own, on every core: its time and its peak memory.

    python benchmarks/commands.py [demo-cold] [demo] [grid] [hd] [grid10]

By default it runs the first three. Cold is the first use after an install, when numba compiles;
the others have that done, and a new study. The last rows are limits: what a command that reads
the recordings, one that computes, and one that does neither cannot avoid.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import av
import psutil
from common import DATA, print_table, seconds
from recordings.importing import decode, film_hd, loop

from eigenlips import corpus
from eigenlips.vocabulary import DIGITS

COMMANDS = [
    "--help",
    "init study --recordings {}",
    "import study",
    "code study",
    "stimuli study",
    "simulate study",
    "recognize study",
    "analyze study",
    "build study",
    "status study",
    "export study",
    "power study --difference 0.1",
    "evaluate study -o lucey",
    "train study -o model",
    "transcribe model study -o words.csv",
    "track {} -o lips",
]
LIMITS = {
    "Loading PyAV, OpenCV, pandas, SciPy and Matplotlib": (
        "import av, cv2, pandas, scipy.linalg, matplotlib.figure"
    ),
    "Loading click and pydantic": "import click, pydantic",
}


def demo(folder):
    corpus.write_synthetic_talker(folder)
    return folder


def grid(folder):
    return DATA / "grid" / "s1"


def hd(folder):
    """Ten minutes of 1080p. It repeats three seconds, so its words are good for timing only."""
    loop(film_hd(folder.with_suffix(".mp4"), megabits=2), folder, 600)
    words = []
    for number in range(600):
        triple, position = divmod(number, 3)
        start = 3 * triple + 1 + 0.3 * position
        words.append(corpus.Word(DIGITS[number % 10], start, start + 0.3))
    corpus.write_textgrid(folder / "take.TextGrid", words, 600)
    return folder


def grid10(folder):
    """Ten of each GRID clip, each with one more closing frame, since exact copies count once."""
    folder.mkdir()
    for video in sorted((DATA / "grid" / "s1").glob("*.mp4")):
        for extra in range(10):
            copy = folder / f"{video.stem}{extra}.mp4"
            shutil.copy(video.with_suffix(".align"), copy.with_suffix(".align"))
            lengthen(video, copy, extra)
    return folder


def lengthen(video, copy, extra):
    """Copy a video without encoding it, and show its first frame again `extra` frames later."""
    with av.open(video) as old, av.open(copy, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        packets = [packet for packet in old.demux(video=0) if packet.size]
        if extra:
            first = packets[0]
            last = av.Packet(bytes(first))
            last.time_base, last.is_keyframe = first.time_base, True
            last.pts = last.dts = max(packet.pts for packet in packets) + extra * first.duration
            packets.append(last)
        for packet in packets:
            packet.stream = stream
            new.mux(packet)


# Each column's heading, and what makes its recordings.
INPUTS = {
    "demo-cold": ("Demo, cold", demo),
    "demo": ("Demo: 160 triples", demo),
    "grid": ("GRID: 700 clips", grid),
    "hd": ("10 minutes of 1080p", hd),
    "grid10": ("7,000 clips", grid10),
}


def measure(arguments, folder, cache=None):
    """Return the seconds, and the most megabytes that the process and its workers held at once."""
    environment = dict(os.environ)
    if cache:
        environment["NUMBA_CACHE_DIR"] = str(cache)
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            [sys.executable, *arguments], cwd=folder, env=environment, stdout=output, stderr=output
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            pause = min(0.2, 0.005 + (time.perf_counter() - start) / 50)  # short for a quick one
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(pause)
        output.seek(0)
        assert process.returncode == 0, output.read().decode()
    return time.perf_counter() - start, peak / 1e6


def cell(time_taken, megabytes):
    time_text = f"{time_taken:.2g}" if time_taken < 10 else f"{time_taken:.0f}"
    return f"{time_text} ({megabytes:,.0f})"


def column(name, scratch):
    """Run every command on one input, and return each row's cell."""
    _, make_recordings = INPUTS[name]
    recordings = make_recordings(scratch / "recordings")
    lines = ["demo", *COMMANDS] if make_recordings is demo else COMMANDS
    cells = {}
    for line in lines:
        arguments = [word.format(recordings) for word in line.split()]
        command = arguments[0]
        cache = scratch / "numba" / command if name == "demo-cold" else None
        cells[f"`{command}`"] = cell(*measure(["-m", "eigenlips", *arguments], scratch, cache))
    decoding = seconds(lambda: decode(recordings), repeats=1)
    cells["Bare decoding, on one core"] = f"{decoding:.3g}"
    for limit, code in LIMITS.items():
        cells[limit] = cell(*measure(["-c", code], scratch))
    return cells


def main(names):
    columns = {}
    for name in names:
        heading, _ = INPUTS[name]
        with tempfile.TemporaryDirectory() as scratch:
            columns[heading] = column(name, Path(scratch))
    labels = max(columns.values(), key=len)
    print_table(
        ["Command", *columns],
        ([label, *(cells.get(label, "") for cells in columns.values())] for label in labels),
    )


if __name__ == "__main__":
    main(sys.argv[1:] or ["demo-cold", "demo", "grid"])
