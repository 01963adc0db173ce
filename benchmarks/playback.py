"""Showing a trial: eigenlips against PsychoPy's MovieStim, on the same files in the same window.

Needs a display: without one, run it under ``xvfb-run``. Costs are this process's CPU time with
the drawing finished, so that they include MovieStim's decoding threads. Flips are not counted.
Frames shown are counted in a second pass, by reading the buffer back: each frame of a clip
carries its number as a grey level in one corner.
"""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from common import print_table

from eigenlips.experiments.psychopy.playback import play_clip
from eigenlips.experiments.psychopy.screen import open_screen
from eigenlips.experiments.settings import DisplaySettings
from eigenlips.stimuli import encode_stimulus, read_stimulus

FPS, FRAMES, CLIPS = 25.0, 50, 4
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


def movie_stim(screen, path, look):
    """At its best: drawn once a frame for its cost, and at 100 Hz for its frames shown."""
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


def compare(screen, folder, width, height):
    paths = [folder / f"{width}-{seed}.mkv" for seed in range(CLIPS)]
    for seed, path in enumerate(paths):
        write_clip(path, width, height, seed)
    results = []
    for player in (ours, movie_stim):
        seen = trial(player, screen, paths[0], look=True)[2] & set(range(1, FRAMES + 1))
        runs = [trial(player, screen, path, look=False) for path in paths[1:]]
        results.append((median(r[0] for r in runs), median(r[1] for r in runs), len(seen)))
    (load, draw, shown), (their_load, their_draw, their_shown) = results
    return (
        f"{width}×{height}",
        *(load, their_load, their_load / load),
        *(draw, their_draw, their_draw / draw),
        *(f"{shown}/{FRAMES}", f"{their_shown}/{FRAMES}"),
    )


def main():
    settings = DisplaySettings(background=255)  # no frame's mark
    with tempfile.TemporaryDirectory() as folder, open_screen(settings, windowed=True) as screen:
        print_table(
            (
                *("Clip", "Load, ms", "MovieStim", "Ratio"),
                *("Draw, ms a frame", "MovieStim", "Ratio", "Frames shown", "MovieStim"),
            ),
            (compare(screen, Path(folder), *size) for size in SIZES),
        )


if __name__ == "__main__":
    main()
