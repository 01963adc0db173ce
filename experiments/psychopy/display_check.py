"""A trial run of a booth's screen, and what it means for a study."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from eigenlips.experiments.psychopy.playback import play_clip
from eigenlips.experiments.psychopy.screen import Screen
from eigenlips.experiments.psychopy.timing import count_down, refreshes_per_frame, too_slow
from eigenlips.experiments.sound.speaker import TOLERANCE, Speaker

_COMMON_RATES = (50, 60, 75, 100, 120, 144, 150, 200, 240)
_CLIP_SECONDS = 2.5
_SOUND_CLIPS, _SOUND_FPS = 4, 25.0


def try_screen(screen: Screen, rates: Iterable[float], *, clips: int = 4) -> str:
    """Play `clips` test clips at each frame rate, as a trial would, and report on them."""
    lines = [_size(screen)]
    if screen.refresh:
        lines.append(f"Refresh rate: {screen.refresh:.2f} Hz.")
    else:
        lines.append(
            "Refresh rate: unknown. Drawing does not wait for the screen (no vsync), so frames are "
            "timed by the clock, and may tear. Turn vsync on in the graphics driver, and do not "
            "use a remote desktop or a virtual machine."
        )
    for fps in rates:
        lines.append(suitability(fps, screen.refresh))
        if not too_slow(fps, screen.refresh):
            lines.append(_trial_run(screen, fps, clips))
    return "\n".join(lines)


def try_sound(screen: Screen, speaker: Speaker, sound: NDArray[np.float32], rate: int) -> str:
    """Play `sound` with a few test clips, as a trial would, and report on its timing."""
    fps = min(_SOUND_FPS, screen.refresh or _SOUND_FPS)
    frames = screen.load_clip(_moving_bar(round(len(sound) / rate * fps)))
    runs = []
    for _ in range(_SOUND_CLIPS):
        speaker.load(sound, rate)
        count_down(screen.show, screen.refresh, speaker.lead, speaker.start)
        runs.append(speaker.finish(play_clip(screen, frames, fps).flips[0]))
    lags = [1000 * run.lag for run in runs]
    late = sum(abs(run.lag) > TOLERANCE for run in runs)
    ears = "both ears" if speaker.settings.ear == "both" else f"the {speaker.settings.ear} ear"
    report = (
        f"Sound: {speaker.name}, at {speaker.rate} Hz, to {ears}.\n"
        f"Trial run with sound: {len(runs)} clips, {late} out of step, "
        f"{sum(run.dropouts for run in runs)} dropouts."
    )
    if speaker.has_clock:
        report += (
            f" By the driver's clock, the sound began {min(lags):+.1f} to {max(lags):+.1f} ms from "
            "the first frame."
        )
    else:
        report += (
            " But this driver does not say when a sound is played, so one that is out of step can "
            "go unnoticed. Choose another device: on Windows, a WASAPI one."
        )
    if any(run.is_faulty for run in runs):
        report += " Close other programs, use the full screen, or try another device."
    return report


def suitability(fps: float, refresh: float | None) -> str:
    """Say whether a refresh rate suits a frame rate, and which rates would."""
    even_rates = [str(rate) for rate in _COMMON_RATES if refreshes_per_frame(fps, rate) % 1 == 0]
    if even_rates:
        advice = f"{' or '.join(even_rates[:3])} Hz would suit."
    else:
        advice = f"A multiple of {fps:g} Hz would suit."
    if refresh is None:
        return f"{fps:g} frames a second: {advice}"
    if too_slow(fps, refresh):
        return f"{fps:g} frames a second: this screen is too slow to show them. {advice}"
    step = refreshes_per_frame(fps, refresh)
    if step % 1 == 0:
        return f"{fps:g} frames a second: this screen suits. A frame lasts {step:g} × its refresh."
    half_refresh_ms = 1000 / refresh / 2
    return (
        f"{fps:g} frames a second: uneven on this screen. A frame lasts {math.floor(step)} or "
        f"{math.ceil(step)} refreshes, and begins within {half_refresh_ms:.0f} ms of its time. "
        + advice
    )


def _size(screen: Screen) -> str:
    width, height = screen.clip_size
    size = f"Window: {screen.width}×{screen.height} pixels. Clips: {width}×{height} pixels"
    settings = screen.settings
    if settings.screen_width_cm and settings.distance_cm:
        cm = width / screen.monitor_width * settings.screen_width_cm
        degrees = math.degrees(2 * math.atan(cm / 2 / settings.distance_cm))
        size += f", {cm:.1f} cm or {degrees:.2f}° wide"
    return size + "."


def _trial_run(screen: Screen, fps: float, clips: int) -> str:
    frames = _moving_bar(max(2, round(_CLIP_SECONDS * fps)))
    runs = [play_clip(screen, screen.load_clip(frames), fps) for _ in range(clips)]
    late = sum(run.late for run in runs)
    dropped = sum(run.dropped for run in runs)
    result = f"Trial run: {clips * len(frames)} frames, {late} late, {dropped} dropped."
    if late:
        result += " Close other programs, and use the full screen."
    return result


def _moving_bar(n_frames: int) -> NDArray[np.uint8]:
    """Return a clip in which a stutter or a tear is easy to see."""
    columns = (np.arange(32) - np.arange(n_frames)[:, None, None]) % 32
    return np.where(columns < 3, 230, 40).repeat(24, axis=1).astype(np.uint8)
