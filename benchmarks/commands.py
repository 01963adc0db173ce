"""Each command in a process of its own, on every core: its time and its peak memory.

    python benchmarks/commands.py [demo] [grid] [hd] [grid10]

Cold is the first use after an install, when numba compiles. Warm is with that done, on a new
study. The baseline is what no such command can avoid: decoding the recordings with PyAV on one
core for those that read video, and starting Python with its libraries for the rest.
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
from importing import decode, film_hd, loop

from eigenlips import corpus
from eigenlips.vocabulary import DIGITS

LIGHT, HEAVY = "import click, pydantic", "import av, cv2, pandas, scipy.linalg, matplotlib.figure"
COMMANDS = [
    ("--help", LIGHT),
    ("init study --recordings {}", LIGHT),
    ("import study", None),
    ("code study", HEAVY),
    ("stimuli study", HEAVY),
    ("simulate study", HEAVY),
    ("recognize study", HEAVY),
    ("analyze study", HEAVY),
    ("build study", LIGHT),
    ("status study", LIGHT),
    ("export study", HEAVY),
    ("power study --difference 0.1", HEAVY),
    ("evaluate study -o lucey", HEAVY),
    ("train study -o model", HEAVY),
    ("transcribe model study -o words.csv", HEAVY),
    ("track {} -o lips", None),
]


def demo(folder):
    corpus.write_synthetic_talker(folder)
    return folder


def hd(folder):
    """Ten minutes of 1080p. It repeats three seconds, so its words are good for timing only."""
    loop(film_hd(folder.with_suffix(".mp4"), megabits=2), folder, 600)
    times = [(n, 3 * (n // 3) + 1 + 0.3 * (n % 3)) for n in range(600)]
    words = [corpus.Word(DIGITS[n % 10], start, start + 0.3) for n, start in times]
    corpus.write_textgrid(folder / "take.TextGrid", words, 600)
    return folder


def grid10(folder):
    """Ten of each GRID clip, each with one more closing frame, since exact copies count once."""
    folder.mkdir()
    for video in sorted((DATA / "grid" / "s1").glob("*.mp4")):
        for extra in range(10):
            copy = folder / f"{video.stem}{extra}.mp4"
            shutil.copy(video.with_suffix(".align"), copy.with_suffix(".align"))
            with av.open(str(video)) as old, av.open(str(copy), "w") as new:
                stream = new.add_stream_from_template(old.streams.video[0])
                packets = [packet for packet in old.demux(video=0) if packet.size]
                last = av.Packet(bytes(packets[0]))
                last.time_base, last.is_keyframe = packets[0].time_base, True
                last.pts = last.dts = max(p.pts for p in packets) + extra * packets[0].duration
                for packet in packets + [last] * (extra > 0):
                    packet.stream = stream
                    new.mux(packet)
    return folder


INPUTS = {"demo": demo, "grid": lambda _: DATA / "grid" / "s1", "hd": hd, "grid10": grid10}


def measure(arguments, folder, cache=None):
    """Return the seconds, and the most megabytes that the process and its workers held at once."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            [sys.executable, *arguments], cwd=folder, env=environment, stdout=output, stderr=output
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(min(0.2, 0.005 + (time.perf_counter() - start) / 50))
        output.seek(0)
        assert process.returncode == 0, output.read().decode()
    return time.perf_counter() - start, peak / 1e6


def one_pass(name, recordings, scratch, *, cold=False):
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        for line, _ in [*[("demo", HEAVY)] * (name == "demo"), *COMMANDS]:
            arguments = [word.format(recordings) for word in line.split()]
            cache = Path(folder, "numba", arguments[0]) if cold else None
            yield arguments[0], measure(["-m", "eigenlips", *arguments], folder, cache)


def rows(name, scratch, *, cold):
    recordings = INPUTS[name](scratch / name)
    floors = {code: measure(["-c", code], scratch)[0] for code in (LIGHT, HEAVY)}
    floors[None] = seconds(lambda: decode(recordings), repeats=1)
    baselines = {line.split()[0]: floors[code] for line, code in [("demo", HEAVY), *COMMANDS]}
    first = dict(one_pass(name, recordings, scratch, cold=True)) if cold else {}
    for command, (warm, peak) in one_pass(name, recordings, scratch):
        floor = baselines[command]
        yield command, first[command][0] if cold else "", warm, peak, floor, warm / floor


def main(names):
    header = ("Cold, s", "Warm, s", "Peak, MB", "Baseline, s", "Warm / baseline")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            print_table((name, *header), rows(name, Path(scratch), cold=name in ("demo", "grid")))


if __name__ == "__main__":
    main(sys.argv[1:] or INPUTS)
