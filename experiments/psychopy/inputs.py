"""Keys and clicks, the same on every keyboard.

PsychoPy's key names depend on the layout and on NumLock, and it reports no releases, so these
come from the window that it opened.
"""

import unicodedata
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from eigenlips.experiments.psychopy.keyboards import allow_input_method, key_names, standardise_keys
from eigenlips.experiments.trials import Stopped

_ENTER = "\r\n\x03"  # the last is a Mac's keypad


@dataclass(frozen=True)
class Press:
    """A key or a click.

    Attributes
    ----------
    name : str
        A typed letter or digit; a key such as "space", "enter" or "left"; or "click".
    time : float
        When it came, by `time.perf_counter`.
    position : tuple of float
        Of a click, in the screen's pixels from the window's bottom left.
    """

    name: str
    time: float
    position: tuple[float, float] = (0, 0)


class Inputs:
    """The presses on a pyglet `window`, whose points are `scale` pixels each.

    Digits go by their keys' places, and a held key counts once, except during `free_text`.
    """

    def __init__(self, window: Any, scale: float) -> None:
        self._window = window
        self._scale = scale
        self._names = key_names()
        self._presses: deque[Press] = deque()
        self._held: set[int] = set()
        self._stopped = False
        self._free_text = False
        self._fresh_key = False  # one has been pressed, and has given no letter yet
        standardise_keys(window)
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

    @contextmanager
    def free_text(self) -> Iterator[None]:
        """Take what the keyboard's layout or input method types, for the length of the block."""
        self._free_text = True
        allow_input_method(self._window, allowed=True)
        try:
            yield
        finally:
            self._free_text = False
            allow_input_method(self._window, allowed=False)

    def _add(self, name: str) -> None:
        if not self._stopped:
            self._presses.append(Press(name, perf_counter()))

    # pyglet calls these. True keeps an event from PsychoPy's buffers, which nothing would empty.

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        name = self._names.get(symbol)
        if name == "escape":
            self._stopped = True
        if symbol not in self._held:
            self._fresh_key = True
            if name and (name == "backspace" or not self._free_text):
                self._add(name)
                self._fresh_key = name.isdecimal()  # a digit's key may also type é or @
        self._held.add(symbol)
        return True

    def on_text(self, text: str) -> bool:
        fresh, self._fresh_key = self._fresh_key, False
        for letter in text:
            if letter in _ENTER:  # as text, it is not the Enter that an input method took
                if fresh and self._free_text:
                    self._add("enter")
            elif unicodedata.category(letter) == "Cc":
                continue
            elif self._free_text or (fresh and not letter.isdecimal()):
                self._add(letter)
        return True

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._held.discard(symbol)

    def on_deactivate(self) -> None:
        self._held.clear()  # their releases will go to another window

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> bool:
        self._presses.append(Press("click", perf_counter(), (x * self._scale, y * self._scale)))
        return True

    def on_close(self) -> bool:
        self._stopped = True
        return True
