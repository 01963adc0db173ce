"""Drawing the screens that a subject reads and answers."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from time import perf_counter, sleep

import numpy as np
from numpy.typing import NDArray

from eigenlips.experiments.answers.forms import Typing
from eigenlips.experiments.answers.layouts import Button
from eigenlips.experiments.answers.pages import Page, digit_keys, spell_out
from eigenlips.experiments.psychopy.inputs import Press
from eigenlips.experiments.psychopy.lettering import Lettering
from eigenlips.experiments.psychopy.screen import Screen, Sprite
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.trials import Answer
from eigenlips.vocabulary import Vocabulary

_REDRAW = 1.0  # seconds, in case another window has passed over this one


class Prompts:
    """Texts and pages on a `screen`. A letter that no font has is refused at the start."""

    def __init__(self, screen: Screen, settings: SittingSettings, vocabulary: Vocabulary) -> None:
        self._screen = screen
        self._settings = settings
        self._vocabulary = vocabulary
        words = () if digit_keys(vocabulary) else (*vocabulary.words, *vocabulary.slots)
        self._lettering = Lettering([*_texts(settings.model_dump()), *words], settings.text.font)
        self._faces: dict[tuple[Button, bool], Sprite] = {}
        background = settings.display.background
        self._ink_level = 255 if background < 160 else 0
        self._button_level = background - 40 if background >= 64 else background + 50

    def text(self, text: str, *, y: float = 0, room: float = 0.9, zoom: float = 1) -> Sprite:
        """Return `text`, centred `y` window heights above the middle, in `room` of them."""
        within = (round(self._screen.width * 0.85), round(self._screen.height * room))
        ink = self._lettering.render(text, self._size(zoom), within)
        image = _inked(ink, self._ink_level, self._settings.display.background)
        return self._screen.sprite(image, (0, y * self._screen.height))

    def wait(self, *sprites: Sprite, until: float = math.inf) -> Press | None:
        """Show `sprites` until there is a press, or until the time `until`."""
        redraw = self._screen.show(*sprites) + _REDRAW
        while not (press := self._screen.inputs.next()) and perf_counter() < until:
            sleep(0.001)
            if perf_counter() > redraw:
                redraw = self._screen.show(*sprites) + _REDRAW
        return press

    def prepare(self, page: Page) -> None:
        """Draw a page's buttons beforehand, so that it can follow a clip at once."""
        for button in page.buttons:
            self._face(button, lit=page.is_lit(button))

    def ask(self, page: Page, since: float = 0) -> Answer:
        """Show a page until it has been answered. The times are counted from `since`."""
        if not page.buttons:
            prompt = self.text(page.prompt, y=0.2, room=0.25)
        elif page.echoes:
            prompt = self.text(page.prompt, y=0.41, room=0.14)
        else:
            prompt = self.text(page.prompt, y=0.35, room=0.26)
        self._screen.window.mouseVisible = bool(page.buttons)
        empty = page.form.echo
        first_time, given = None, False
        with self._screen.inputs.free_text() if isinstance(page.form, Typing) else nullcontext():
            while not given:
                faces = {b: self._face(b, lit=page.is_lit(b)) for b in page.buttons}
                press = self.wait(prompt, *self._echo(page), *faces.values())
                assert press is not None  # there is no time limit
                if press.name == "click":
                    clicked = (b for b, face in faces.items() if face.contains(*press.position))
                    given = any(map(page.click, clicked))
                elif len(press.name) == 1:
                    given = page.type(press.name)
                else:
                    given = page.press(press.name)
                if first_time is None and (given or page.form.echo != empty):
                    first_time = press.time
        self._screen.window.mouseVisible = False
        assert press is not None and first_time is not None
        return Answer(page.form.words, first_time - since, response_time=press.time - since)

    def _echo(self, page: Page) -> list[Sprite]:
        if not page.echoes:
            return []
        echo = spell_out(page.form.echo, self._vocabulary)
        if page.buttons:
            return [self.text(echo, y=0.28, room=0.12, zoom=1.25)]
        return [self.text(echo, room=0.14, zoom=2)]

    def _face(self, button: Button, *, lit: bool) -> Sprite:
        """Return a button's face, a little smaller than its cell."""
        if (button, lit) not in self._faces:
            window_width, window_height = self._screen.width, self._screen.height
            width = round(button.width * window_width * 0.92)
            height = round(button.height * window_height * 0.85)
            ink = self._lettering.render(button.label, self._size(1), (round(width * 0.9), height))
            ink = ink[:height, :width]
            face = np.zeros((height, width), np.uint8)
            top, left = (height - ink.shape[0]) // 2, (width - ink.shape[1]) // 2
            face[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
            if button.choice is None and button.key is None:
                face[-max(2, height // 15) :] = 255 if lit else 0  # a heading is underlined
                image = _inked(face, self._ink_level, self._settings.display.background)
            elif lit:
                image = _inked(face, 255 - self._ink_level, self._ink_level)
            else:
                image = _inked(face, self._ink_level, self._button_level)
            centre = (button.x * window_width, button.y * window_height)
            self._faces[button, lit] = self._screen.sprite(image, centre)
        return self._faces[button, lit]

    def _size(self, zoom: float) -> int:
        return round(self._settings.text.size * self._screen.scale * zoom)


def _inked(ink: NDArray[np.uint8], letters: int, paper: int) -> NDArray[np.uint8]:
    """Return `ink` as letters of one grey level on another."""
    return np.rint(paper + (letters - paper) / 255 * ink).astype(np.uint8)


def _texts(settings: object) -> Iterator[str]:
    """Yield every text in a dump of settings."""
    if isinstance(settings, str):
        yield settings
    elif isinstance(settings, dict | tuple):
        for part in settings.values() if isinstance(settings, dict) else settings:
            yield from _texts(part)
