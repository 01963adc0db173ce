"""Keys and clicks, the same on every keyboard.

PsychoPy's key names depend on the layout and on NumLock, and it reports no releases, so these
come from the window that it opened.
"""

import sys
from collections import deque
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from eigenlips.experiments.trials import Stopped

_X_TOP_ROW = dict(zip(range(10, 20), "1234567890", strict=True))  # by key code
_WINDOWS_CLEAR = 0x0C  # the keypad's 5 without NumLock
_KEYPAD = ("INSERT", "END", "DOWN", "PAGE_DOWN", "LEFT", "BEGIN", "RIGHT", "HOME", "UP", "PAGE_UP")


@dataclass(frozen=True)
class Press:
    """A key or a click, and when it came."""

    name: str
    """A digit, "space", "enter", "backspace" or "click"."""
    time: float
    position: tuple[float, float] = (0, 0)
    """Of a click, in the screen's pixels from the window's bottom left."""


class Inputs:
    """The presses on a pyglet `window`, whose points are `scale` pixels each."""

    def __init__(self, window: Any, scale: float) -> None:
        self._window, self._scale = window, scale
        self._names = _key_names()
        self._presses: deque[Press] = deque()
        self._held: set[int] = set()
        self._stopped = False
        if sys.platform == "linux":
            _read_keys_by_place(window)
            _tell_repeats_from_presses(window)
        window.push_handlers(self)

    def next(self) -> Press | None:
        """Return the oldest press not yet taken, and raise `Stopped` after Escape."""
        self._window.dispatch_events()
        if self._presses:  # an answer given just before Escape still counts
            return self._presses.popleft()
        if self._stopped:
            raise Stopped
        return None

    def forget(self) -> None:
        """Drop the presses so far. Escape is never dropped."""
        while self.next():
            pass

    # pyglet calls these. True keeps an event from PsychoPy's buffers, which nothing would empty.

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        name = self._names.get(symbol)
        self._stopped |= name == "escape"
        if name and symbol not in self._held and not self._stopped:
            self._presses.append(Press(name, perf_counter()))
        self._held.add(symbol)
        return True

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._held.discard(symbol)

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> bool:
        self._presses.append(Press("click", perf_counter(), (x * self._scale, y * self._scale)))
        return True

    def on_close(self) -> bool:
        self._stopped = True
        return True


def _key_names() -> dict[int, str]:
    from pyglet.window import key

    names = {key.RETURN: "enter", key.NUM_ENTER: "enter", key.SPACE: "space"}
    names |= {key.BACKSPACE: "backspace", key.ESCAPE: "escape"}
    for digit, unlocked in enumerate(_KEYPAD):
        spellings = [f"_{digit}", f"NUM_{digit}", f"NUM_{unlocked}"]
        names |= {getattr(key, spelling): str(digit) for spelling in spellings}
        if sys.platform == "win32":  # without NumLock, its keypad is the arrows and their kin
            symbol = getattr(key, unlocked.replace("_", ""), key.user_key(_WINDOWS_CLEAR))
            names[symbol] = str(digit)
    return names


def _read_keys_by_place(window: Any) -> None:
    """Make X11 name the top row by its digits in any layout, as Windows and macOS do.

    Shift no longer changes a key's name, or a key let go after Shift would count as still held.
    """
    from pyglet.libs.x11 import xlib

    def text_and_symbol(event: Any) -> tuple[None, int]:
        code = event.xkey.keycode
        if code in _X_TOP_ROW:
            return None, ord(_X_TOP_ROW[code])
        return None, xlib.XKeycodeToKeysym(event.xkey.display, code, 0)

    window._event_text_symbol = text_and_symbol


def _tell_repeats_from_presses(window: Any) -> None:
    """Stop X11 from sending a release before each repeat of a held key.

    pyglet asks for this on its first connection alone, and PsychoPy's window has another.
    """
    from pyglet.window.xlib import XkbSetDetectableAutoRepeat

    XkbSetDetectableAutoRepeat(window._x_display, 1, None)
