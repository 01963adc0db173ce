"""Making every keyboard give the same keys, whatever its layout, NumLock or input method.

pyglet names keys in its own way on each system, and has no option for any of this. So these
functions reach into pyglet 1.5, and 1.4 on Windows, which PsychoPy pins.
"""

import ctypes
import sys
from typing import Any

_TOP_ROW = "1234567890"
_X11_TOP_ROW = dict(zip(range(10, 20), _TOP_ROW, strict=True))  # by key code
# What the keypad's 0 to 9 are without NumLock.
_X11_KEYPAD = (
    "INSERT",
    "END",
    "DOWN",
    "PAGE_DOWN",
    "LEFT",
    "BEGIN",
    "RIGHT",
    "HOME",
    "UP",
    "PAGE_UP",
)
_WINDOWS_KEYPAD = (0x2D, 0x23, 0x28, 0x22, 0x25, 0x0C, 0x27, 0x24, 0x26, 0x21)  # virtual keys
_VK_NUMPAD0 = 0x60
_WINDOWS_KEY_MESSAGES = (0x100, 0x101, 0x104, 0x105)  # WM_KEYDOWN, WM_KEYUP and their WM_SYS forms
_IACE_DEFAULT = 0x10  # gives a window its own input method back
_EXTENDED_KEY = 1 << 24  # in a key message, set for the arrows and their kin, and not the keypad


def key_names() -> dict[int, str]:
    """Return the name of each pyglet symbol that a sitting uses."""
    from pyglet.window import key

    names = {
        key.RETURN: "enter",
        key.NUM_ENTER: "enter",
        key.SPACE: "space",
        key.BACKSPACE: "backspace",
        key.ESCAPE: "escape",
        key.LEFT: "left",
        key.RIGHT: "right",
        key.UP: "up",
        key.DOWN: "down",
    }
    for digit, unlocked in enumerate(_X11_KEYPAD):
        for symbol in (f"_{digit}", f"NUM_{digit}", f"NUM_{unlocked}"):
            names[getattr(key, symbol)] = str(digit)
    return names


def standardise_keys(window: Any) -> None:
    """Make the top row and the keypad give digits in a pyglet `window`, once for each press."""
    if sys.platform == "win32":
        allow_input_method(window, allowed=False)
        _lock_windows_keypad(window)
    elif sys.platform == "darwin":
        _read_mac_top_row_by_place()
    else:
        _read_x11_top_row_by_place(window)
        _tell_x11_repeats_from_presses(window)


def allow_input_method(window: Any, *, allowed: bool) -> None:
    """Let a Chinese, Japanese or Korean input method take this window's keys, or keep it off.

    While one is on, Windows sends VK_PROCESSKEY in place of Space and the digits. Other systems
    pass the keys on either way.
    """
    if sys.platform == "win32":
        imm32 = ctypes.cdll.LoadLibrary("imm32")
        flags = _IACE_DEFAULT if allowed else 0
        for handle in (window._hwnd, window._view_hwnd):
            imm32.ImmAssociateContextEx(ctypes.c_void_p(handle), None, flags)


def _lock_windows_keypad(window: Any) -> None:
    """Make the keypad give digits without NumLock, when Windows sends it as the arrow keys."""
    handle_key = window._event_key

    def handle_as_locked(message: int, virtual_key: int, flags: int) -> Any:
        if virtual_key in _WINDOWS_KEYPAD and not flags & _EXTENDED_KEY:
            virtual_key = _VK_NUMPAD0 + _WINDOWS_KEYPAD.index(virtual_key)
        return handle_key(message, virtual_key, flags)

    for message in _WINDOWS_KEY_MESSAGES:
        window._event_handlers[message] = handle_as_locked


def _read_mac_top_row_by_place() -> None:
    """Name the top row by its digits. pyglet goes by the letter typed: é in French, ě in Czech."""
    from pyglet.libs.darwin import quartzkey

    for digit in _TOP_ROW:
        key_code = getattr(quartzkey, f"QZ_{digit}")
        quartzkey.keymap[key_code] = quartzkey.charmap[digit]


def _read_x11_top_row_by_place(window: Any) -> None:
    """Name the top row by its digits, and every other key as it is without Shift.

    If Shift changed a key's name, a key let go after Shift would count as still held.
    """
    from pyglet.libs.x11 import xlib

    as_typed = window._event_text_symbol

    def text_and_symbol(event: Any) -> tuple[str | None, int]:
        text, _ = as_typed(event)
        code = event.xkey.keycode
        if code in _X11_TOP_ROW:
            return text, ord(_X11_TOP_ROW[code])
        return text, xlib.XKeycodeToKeysym(event.xkey.display, code, 0)

    window._event_text_symbol = text_and_symbol


def _tell_x11_repeats_from_presses(window: Any) -> None:
    """Stop X11 from sending a release before each repeat of a held key.

    pyglet asks for this on its first connection alone, and PsychoPy's window has another.
    """
    from pyglet.window.xlib import XkbSetDetectableAutoRepeat

    XkbSetDetectableAutoRepeat(window._x_display, 1, None)
