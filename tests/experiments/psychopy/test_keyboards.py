"""Keys on Windows and macOS: pyglet's own code for each, over a stand-in for the system."""

import ast
import ctypes
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from eigenlips.experiments.psychopy import inputs, keyboards

WM_KEYDOWN, WM_KEYUP = 0x100, 0x101
EXTENDED, WAS_DOWN = 1 << 24, 1 << 30
MAC_TOP_ROW = (18, 19, 20, 21, 23, 22, 26, 28, 25, 29)  # kVK_ANSI_1 to kVK_ANSI_0


@pytest.fixture
def pyglet_folder(need, monkeypatch):
    """pyglet's source. Its table of keys is loaded without the window, which needs a display."""
    folder = Path(need(find_spec("pyglet"), "pyglet, which comes with PsychoPy").origin).parent
    key = SimpleNamespace(**runpy.run_path(str(folder / "window/key.py")))
    monkeypatch.setitem(sys.modules, "pyglet.window", SimpleNamespace(key=key))
    return folder


def function(path, name, names):
    """One function from a module of pyglet's that cannot be imported on this system."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    node = next(n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef) and n.name == name)
    node.decorator_list = []
    exec(compile(ast.Module([node], []), path, "exec"), names)
    return names[name]


def listen(window, system, monkeypatch):
    monkeypatch.setattr(keyboards, "sys", SimpleNamespace(platform=system))
    return inputs.Inputs(window, 1)


def typed(listener):
    return "".join(press.name for press in iter(listener.next, None))


@pytest.mark.parametrize("top_row", ["1234567890", "&é\"'(§è!çà", "+ěščřžýáíé"])
def test_the_top_row_of_a_mac_gives_digits_in_any_layout(top_row, pyglet_folder, monkeypatch):
    tables = runpy.run_path(str(pyglet_folder / "libs/darwin/quartzkey.py"))
    darwin = SimpleNamespace(quartzkey=SimpleNamespace(**tables))
    monkeypatch.setitem(sys.modules, "pyglet.libs.darwin", darwin)
    names = tables | {"cocoapy": SimpleNamespace(cfstring_to_string=str)}
    get_symbol = function(pyglet_folder / "window/cocoa/pyglet_view.py", "getSymbol", names)

    listener = listen(MagicMock(), "darwin", monkeypatch)
    for code, letter in zip(MAC_TOP_ROW, top_row, strict=True):
        event = MagicMock()
        event.keyCode.return_value = code
        event.charactersIgnoringModifiers.return_value = letter
        listener.on_key_press(get_symbol(event), 0)
        listener.on_key_release(get_symbol(event), 0)
    assert typed(listener) == "1234567890"


@pytest.fixture
def windows(pyglet_folder, monkeypatch):
    """A window on Windows, whose key messages go through pyglet's handler."""
    source = pyglet_folder / "libs/win32"
    monkeypatch.setattr(sys, "getwindowsversion", lambda: (10, 0, 22621), raising=False)
    constants = runpy.run_path(str(source / "constants.py"))
    monkeypatch.setitem(sys.modules, "win32.constants", SimpleNamespace(**constants))
    names = constants | runpy.run_path(str(source / "winkey.py"), run_name="win32.winkey")
    names |= {"constants": SimpleNamespace(**constants), "_user32": MagicMock(), "_motion_map": {}}
    event_key = function(pyglet_folder / "window/win32/__init__.py", "_event_key", names)

    window = MagicMock(_hwnd=0x1_0000_0001, _view_hwnd=2, _event_handlers={})
    window._event_key = lambda *message: event_key(window, *message)
    window.dispatch_event = lambda name, *values: getattr(window.listener, name)(*values)
    window.imm32 = MagicMock()
    monkeypatch.setattr(ctypes.cdll, "LoadLibrary", {"imm32": window.imm32}.get)
    window.listener = listen(window, "win32", monkeypatch)

    def press(*keys, flags=0):
        for name in keys:
            window._event_handlers[WM_KEYDOWN](WM_KEYDOWN, constants[f"VK_{name}"], flags)
            window._event_handlers[WM_KEYUP](WM_KEYUP, constants[f"VK_{name}"], flags | WAS_DOWN)
        return typed(window.listener)

    window.press = press
    return window


def test_the_keypad_on_windows_gives_digits_and_the_arrow_keys_do_not(windows):
    unlocked = ["INSERT", "END", "DOWN", "NEXT", "LEFT", "CLEAR", "RIGHT", "HOME", "UP", "PRIOR"]
    assert windows.press(*unlocked) == "0123456789"
    assert windows.press(*(f"NUMPAD{digit}" for digit in range(10))) == "0123456789"
    assert windows.press(*unlocked, flags=EXTENDED) == "downleftrightup"
    assert windows.press("RETURN", flags=EXTENDED) == "enter"  # the keypad's


def test_the_window_on_windows_has_no_input_method(windows):
    calls = [call.args for call in windows.imm32.ImmAssociateContextEx.call_args_list]
    assert [(handle.value, context, flags) for handle, context, flags in calls] == [
        (windows._hwnd, None, 0),
        (windows._view_hwnd, None, 0),
    ]


def test_a_key_let_go_in_another_window_is_not_still_held(windows):
    windows._event_handlers[WM_KEYDOWN](WM_KEYDOWN, ord("7"), 0)
    windows.dispatch_event("on_deactivate")
    windows._event_handlers[WM_KEYDOWN](WM_KEYDOWN, ord("7"), 0)
    assert typed(windows.listener) == "77"
