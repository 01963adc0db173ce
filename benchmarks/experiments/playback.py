"""Showing a trial: eigenlips against PsychoPy's own ways, on the same files in the same window.

One peer decodes with PyAV into a pool of ImageStim, which it makes once and uses for every
trial. The other is MovieStim, which decodes as it plays. Each watches for Escape.

Needs a display: without one, run it under ``xvfb-run``. Costs are this process's CPU time with
the drawing finished, so that they include MovieStim's decoding threads. Flips are not counted.
Frames shown are counted in a second pass, by reading the buffer back: each frame of a clip
carries its number as a grey level in one corner.
"""

import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median

import av
import numpy as np
from common import print_table
from PIL import Image

from eigenlips.experiments.psychopy.playback import play_clip
from eigenlips.experiments.psychopy.screen import open_screen
from eigenlips.experiments.settings import DisplaySettings
from eigenlips.stimuli import encode_stimulus, read_stimulus

FPS, FRAMES, CLIPS = 25.0, 50, 6
SIZES = ((32, 24), (96, 72), (384, 288))
STEP = 4  # grey levels between the frames' marks


def write_clip(path, width, height, seed):
    """A drifting pattern with a little noise, which compresses about as a mouth does."""
    t, y, x = np.ogrid[:FRAMES, 0 : 1 : height * 1j, 0 : 1 : width * 1j]
    noise = np.random.default_rng(seed).normal(0, 3, (FRAMES, height, width))
    frames = (128 + 80 * np.sin(9 * x + t / 4) * np.cos(7 * y) + noise).astype(np.uint8)
    frames[:, : height // 4, : width // 4] = STEP * (t + 1)
    path.write_bytes(encode_stimulus(frames, FPS))


class Flips:
    """Stands in for the window's flip, to keep its cost apart and to see what was drawn."""

    def __init__(self, screen, look):
        self.screen, self.look, self.cost, self.seen = screen, look, 0.0, set()

    def __call__(self):
        from pyglet import gl

        gl.glFinish()
        start, screen = time.process_time(), self.screen
        if self.look:
            width, height = screen.clip_size
            pixel = (gl.GLubyte * 4)()
            x, y = screen.width // 2 - width * 3 // 8, screen.height // 2 + height * 3 // 8
            gl.glReadBuffer(gl.GL_BACK)
            gl.glReadPixels(x, y, 1, 1, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixel)
            self.seen.add(round(pixel[0] / STEP))
        type(screen.window).flip(screen.window)
        self.cost += time.process_time() - start


def ours(screen, path, look):
    frames = screen.load_clip(read_stimulus(path)[0])
    yield
    play_clip(screen, frames, FPS)
    yield


@cache
def image_pool(screen):
    from psychopy.visual import ImageStim

    return [
        ImageStim(screen.window, size=screen.clip_size, interpolate=False) for _ in range(FRAMES)
    ]


def image_stims(screen, path, look):
    from psychopy import event

    pool = image_pool(screen)
    with av.open(path) as container:
        for stim, frame in zip(pool, container.decode(video=0), strict=True):
            stim.image = Image.fromarray(frame.to_ndarray())
    yield
    start = time.perf_counter()
    for number, stim in enumerate(pool):
        time.sleep(max(0, start + number / FPS - time.perf_counter()))
        stim.draw()
        screen.window.flip()
        event.getKeys(["escape"])
    yield


def movie_stim(screen, path, look):
    """At its best: drawn once a frame for its cost, and at 100 Hz for its frames shown."""
    from psychopy import event
    from psychopy.visual import MovieStim

    movie = MovieStim(
        screen.window, str(path), size=screen.clip_size, noAudio=True, interpolate=False
    )
    yield
    movie.play()
    start = time.perf_counter()
    rate = 100 if look else FPS
    for draw in range(int(2 * FRAMES / FPS * rate)):
        if movie.isFinished:
            break
        time.sleep(max(0, start + (draw + 0.25) / rate - time.perf_counter()))
        movie.draw()
        screen.window.flip()
        event.getKeys(["escape"])
    yield
    movie.unload()


def trial(player, screen, path, look):
    """Return the milliseconds to load, those to draw a frame, and the frames seen."""
    screen.window.flip = flips = Flips(screen, look)
    stages = player(screen, path, look)
    start = time.process_time()
    next(stages)
    loaded = time.process_time()
    next(stages)
    drawing = time.process_time() - loaded - flips.cost
    next(stages, None)
    return 1000 * (loaded - start), 1000 * drawing / FRAMES, flips.seen


PLAYERS = {"eigenlips": ours, "ImageStim pool": image_stims, "MovieStim": movie_stim}


def compare(screen, folder, width, height):
    """Yield a row for each player. They take turns, so that a busy machine slows all alike."""
    first, *paths = [folder / f"{width}-{seed}.mkv" for seed in range(CLIPS)]
    for seed, path in enumerate([first, *paths]):
        write_clip(path, width, height, seed)
    seen = {name: trial(player, screen, first, look=True)[2] for name, player in PLAYERS.items()}
    runs = {name: [] for name in PLAYERS}
    for path in paths:
        for name, player in PLAYERS.items():
            runs[name].append(trial(player, screen, path, look=False))
    loads = {name: median(run[0] for run in runs[name]) for name in PLAYERS}
    draws = {name: median(run[1] for run in runs[name]) for name in PLAYERS}
    for name in PLAYERS:
        shown = len(seen[name] & set(range(1, FRAMES + 1)))
        yield (
            f"{width}×{height}",
            name,
            loads[name],
            loads[name] / loads["eigenlips"],
            draws[name],
            draws[name] / draws["eigenlips"],
            f"{shown}/{FRAMES}",
        )


def main():
    settings = DisplaySettings(background=255)  # no frame's mark
    header = ("Clip", "Player", "Load, ms", "Ratio", "Draw, ms a frame", "Ratio", "Frames shown")
    with tempfile.TemporaryDirectory() as folder, open_screen(settings, windowed=True) as screen:
        print_table(header, (row for size in SIZES for row in compare(screen, Path(folder), *size)))


if __name__ == "__main__":
    main()
