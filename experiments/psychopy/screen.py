"""The PsychoPy window, and images drawn in it pixel for pixel."""

import math
import os
import platform
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips import __version__
from eigenlips.errors import InputError
from eigenlips.experiments.psychopy.availability import require_psychopy
from eigenlips.experiments.psychopy.inputs import Inputs
from eigenlips.experiments.psychopy.timing import measure_refresh
from eigenlips.experiments.settings import DisplaySettings
from eigenlips.stimuli.export.copies import smoothed

_ASPECT = 3 / 4  # of every picture's window, whatever the resolution that it was made at
_WINDOWED = 0.8  # of the screen


@dataclass(frozen=True)
class Sprite:
    """An image on the graphics card, and its place in pixels from the window's bottom left."""

    texture: Any
    left: int
    bottom: int
    width: int
    height: int

    def contains(self, x: float, y: float) -> bool:
        """Whether a point of the window lies on the image."""
        return 0 <= x - self.left < self.width and 0 <= y - self.bottom < self.height


def clip_size(settings: DisplaySettings, screen_pixels: int) -> tuple[int, int]:
    """Return a clip's width and height on a screen that is `screen_pixels` wide."""
    width = settings.width_pixels
    if settings.width_cm and settings.screen_width_cm:
        width = max(2, round(settings.width_cm / settings.screen_width_cm * screen_pixels))
    return width, round(width * _ASPECT)


class Screen:
    """An open window. Get one from `open_screen`."""

    def __init__(self, window: Any, settings: DisplaySettings) -> None:
        from pyglet import gl

        self.window = window
        self.settings = settings
        self._framebuffer = gl.GLuint()
        gl.glGenFramebuffers(1, self._framebuffer)
        self.width, self.height = map(int, window.frameBufferSize)
        self.scale = self.width / int(window.clientSize[0])
        """Pixels to a point: 2 on a Retina screen."""
        self.monitor_width = round(window.winHandle.screen.width * self.scale)
        self.clip_size = clip_size(settings, self.monitor_width)
        clip_width, clip_height = self.clip_size
        if clip_width > self.width or clip_height > self.height:
            raise InputError(
                f"The clips would be {clip_width}×{clip_height} pixels, and the window is only "
                f"{self.width}×{self.height}. Use a larger screen, or lower the width under "
                "[sitting.display] in study.toml."
            )
        self.inputs = Inputs(window.winHandle, self.scale)
        exponent = 1 / (settings.gamma or 1)
        self._gamma_table = np.rint(255 * np.linspace(0, 1, 256) ** exponent).astype(np.uint8)
        self._white_patch = self._photodiode_patch(255)
        self._black_patch = self._photodiode_patch(0)
        self.refresh = measure_refresh(self.show)
        """In Hz, or None where flips do not wait for the screen."""

    def sprite(
        self,
        image: NDArray[np.uint8],
        centre: tuple[float, float] = (0, 0),
        size: tuple[int, int] | None = None,
    ) -> Sprite:
        """Load a grey or RGB `image`, to be drawn `centre` pixels right of and above the middle."""
        rows, columns = image.shape[:2]
        width, height = size or (columns, rows)
        left = (self.width - width) / 2 + centre[0]
        bottom = (self.height - height) / 2 + centre[1]
        return Sprite(_texture(image), math.floor(left), math.ceil(bottom), width, height)

    def load_clip(self, frames: NDArray[np.uint8]) -> list[Sprite]:
        """Put every frame on the graphics card, so that showing one costs next to nothing."""
        images = smoothed(frames, self.clip_size, self.settings.filter)
        return [self.sprite(self._gamma_table[image], size=self.clip_size) for image in images]

    def _draw(self, sprites: Iterable[Sprite]) -> None:
        """Copy into the back buffer. No shader, blending or matrix comes in between."""
        from pyglet import gl

        source = gl.GL_READ_FRAMEBUFFER
        gl.glBindFramebuffer(source, self._framebuffer)
        for sprite in sprites:
            texture = sprite.texture
            gl.glFramebufferTexture2D(
                source, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, texture.id, 0
            )
            whole = (0, 0, texture.width, texture.height)
            right, top = sprite.left + sprite.width, sprite.bottom + sprite.height
            place = (sprite.left, sprite.bottom, right, top)
            gl.glBlitFramebuffer(*whole, *place, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
        gl.glBindFramebuffer(source, 0)

    def show(self, *sprites: Sprite, playing: bool = False) -> float:
        """Show `sprites` alone, and return the time at which they appeared."""
        patch = self._white_patch if playing else self._black_patch
        self._draw([*sprites, *patch])
        self.window.flip()
        return perf_counter()

    def describe(self) -> dict[str, Any]:
        """Return the facts about this booth that a methods section needs."""
        from pyglet import gl

        libraries = {"psychopy": "psychopy-lib", "pyglet": "pyglet", "av": "av", "numpy": "numpy"}
        return {
            "system": platform.platform(),
            "versions": {"eigenlips": __version__, "python": platform.python_version()}
            | {name: version(package) for name, package in libraries.items()},
            "renderer": gl.gl_info.get_renderer(),
            "full_screen": bool(self.window.winHandle.fullscreen),
            "window_pixels": [self.width, self.height],
            "clip_pixels": list(self.clip_size),
            "refresh_hz": round(self.refresh, 2) if self.refresh else None,
        }

    def _photodiode_patch(self, level: int) -> list[Sprite]:
        corner, side = self.settings.photodiode, self.settings.photodiode_pixels
        if corner == "none":
            return []
        x = (self.width - side) / 2 * (-1 if "left" in corner else 1)
        y = (self.height - side) / 2 * (1 if "top" in corner else -1)
        return [self.sprite(np.full((1, 1), level, np.uint8), (x, y), (side, side))]


def _texture(image: NDArray[np.uint8]) -> Any:
    """Put an image on the graphics card, bottom row first, until the result is let go."""
    import pyglet
    from pyglet import gl

    rows, columns = image.shape[:2]
    name = gl.GLuint()
    gl.glGenTextures(1, name)
    gl.glBindTexture(gl.GL_TEXTURE_2D, name)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, gl.GL_NEAREST)
    gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
    channels = gl.GL_RGB if image.ndim == 3 else gl.GL_LUMINANCE
    pixels = (channels, gl.GL_UNSIGNED_BYTE, image[::-1].tobytes())
    gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, columns, rows, 0, *pixels)
    return pyglet.image.Texture(columns, rows, gl.GL_TEXTURE_2D, name.value)


@contextmanager
def open_screen(settings: DisplaySettings, *, windowed: bool = False) -> Iterator[Screen]:
    """Open the window for the length of the block."""
    require_psychopy()
    try:
        window = _open_window(settings, windowed)
    except InputError:
        raise
    except Exception as error:  # each system and driver fails in its own way
        raise InputError(
            f"No window can be opened on a display ({error}). Run this at the booth's own screen, "
            "which needs OpenGL (and libGLU on Linux)."
        ) from error
    try:
        yield Screen(window, settings)
    finally:
        window.close()


def _open_window(settings: DisplaySettings, windowed: bool) -> Any:
    if sys.platform == "win32":  # or Windows stretches and blurs the window on a dense screen
        import ctypes

        with suppress(OSError):
            ctypes.windll.shcore.SetProcessDpiAwareness(2)
    import pyglet

    pyglet.options["debug_gl"] = False
    monitors = pyglet.canvas.get_display().get_screens()  # fails sooner than PsychoPy loads
    if settings.screen >= len(monitors):
        raise InputError(
            f"[sitting.display] screen is {settings.screen}, but this computer has "
            f"{len(monitors)}, counted from 0. Connect the monitor, or change study.toml."
        )
    monitor = monitors[settings.screen]

    os.environ["PSYCHOPYNOPACKAGES"] = "1"  # no plug-ins from another PsychoPy's folders
    from psychopy import logging, prefs

    for use_of_network in ("allowUsageStats", "checkForUpdates", "autoProxy"):
        prefs.connections[use_of_network] = False
    logging.console.setLevel(logging.ERROR)
    from psychopy import visual

    part = _WINDOWED if windowed else 1
    window = visual.Window(
        size=(2 * round(monitor.width * part / 2), 2 * round(monitor.height * part / 2)),
        screen=settings.screen,
        fullscr=not windowed,
        allowGUI=windowed,
        color=[settings.background] * 3,
        colorSpace="rgb255",
        units="pix",
        title="eigenlips",
        checkTiming=False,
        autoLog=False,
        gammaErrorPolicy="ignore",
    )
    window.mouseVisible = False
    window.winHandle.activate()
    return window
