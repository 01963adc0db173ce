"""Putting each frame on the nearest refresh, and telling when one missed it."""

import math
from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter, sleep

from eigenlips.experiments.trials import Playback

Flip = Callable[[], float]
"""Draws something, shows it, and returns the time at which it appeared."""

_FASTEST = 520  # Hz
_SAME_RATE = 0.01  # 59.94 Hz does for 60
_CLOCK_SLACK = 1 / 120  # seconds: half a refresh of an ordinary monitor


def measure_refresh(flip: Flip) -> float | None:
    """Return the refresh rate in Hz, or None if flips do not wait for the screen."""
    period = median(_intervals(flip, 40, pause=0)[10:])  # the first flips are unsteady
    if period < 1 / _FASTEST:
        return None
    # Slow drawing looks like a refresh too, but only a refresh absorbs a pause between flips.
    paused = _intervals(flip, 20, pause=period / 3)
    steady = sum(abs(interval / period - 1) < 0.15 for interval in paused)
    return 1 / period if steady >= 0.75 * len(paused) else None


def too_slow(fps: float, refresh: float | None) -> bool:
    """Whether a screen cannot show every frame."""
    return refresh is not None and fps > refresh * (1 + _SAME_RATE)


def refreshes_per_frame(fps: float, refresh: float) -> float:
    """Return how many refreshes a frame lasts: a whole number if the two rates suit."""
    ratio = refresh / fps
    return round(ratio) if abs(round(ratio) / ratio - 1) < _SAME_RATE else ratio


def count_down(
    flip: Flip, refresh: float | None, notice: float, on_due: Callable[[float], object]
) -> None:
    """Keep showing `flip` for `notice` seconds, and return just in time for a first frame.

    `on_due` is told at the outset when that frame will appear, so that a sound can start with it.
    """
    asked = perf_counter()
    last = flip()
    if refresh is None:
        drawing, due = last - asked, last + notice
        on_due(due)
        sleep(max(0, due - min(drawing, _CLOCK_SLACK) - perf_counter()))
        return
    last = flip()  # after a pause, a driver may let one flip through without waiting
    due = last + math.ceil(notice * refresh) / refresh
    on_due(due)
    while last < due - 1.5 / refresh:
        last = flip()


def play(
    flips: Sequence[Flip], fps: float, refresh: float | None, on_start: Callable[[], object]
) -> Playback:
    """Show the frames, and then the blank that is the last of `flips`. None is ever skipped."""
    times = [flips[0]()]
    on_start()
    if refresh is None:
        late = [delay for delay in _by_clock(flips, fps, times) if delay > _CLOCK_SLACK]
    else:
        late = [delay for delay in _by_refresh(flips, fps, refresh, times) if delay > 0]
    dropped = [delay for delay in late if delay * fps > 1 - _SAME_RATE]
    return Playback(tuple(times), len(late), len(dropped))


def _by_refresh(
    flips: Sequence[Flip], fps: float, refresh: float, times: list[float]
) -> list[float]:
    """Flip on every refresh, and count refreshes, so that an error in the rate cannot add up.

    Each later frame's time is added to `times`, and its delay in seconds is returned.
    """
    step = refreshes_per_frame(fps, refresh)
    count, last = 0, times[0]
    delays = []
    for frame in range(1, len(flips)):
        due = math.floor(frame * step + 0.5)
        shown = False
        while not shown:
            shown = count + 1 >= due
            now = flips[frame if shown else frame - 1]()
            refreshes = round((now - last) * refresh)
            if refreshes:
                count, last = count + refreshes, now
            else:  # the flip did not wait, as in a covered window: the clip must not race ahead
                count, last = count + 1, last + 1 / refresh
                sleep(max(0, last - perf_counter()))
        times.append(now)
        delays.append((count - due) / refresh)
    return delays


def _by_clock(flips: Sequence[Flip], fps: float, times: list[float]) -> list[float]:
    """Sleep until each frame is due. `times` and the result are as in `_by_refresh`."""
    delays = []
    for frame in range(1, len(flips)):
        due = times[0] + frame / fps
        # After a delay, frames catch up, but each is still seen for half its time.
        sleep(max(0, max(due, times[-1] + 0.5 / fps) - perf_counter()))
        times.append(flips[frame]())
        delays.append(times[-1] - due)
    return delays


def _intervals(flip: Flip, count: int, pause: float) -> list[float]:
    intervals, last = [], flip()
    for _ in range(count):
        sleep(pause)
        now = flip()
        intervals.append(now - last)
        last = now
    return intervals
