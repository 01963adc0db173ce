"""The screens that a subject reads and answers."""

import math
from collections.abc import Sequence
from time import perf_counter, sleep

import numpy as np
from numpy.typing import NDArray

from eigenlips.experiments.psychopy.inputs import Press
from eigenlips.experiments.psychopy.lettering import Lettering
from eigenlips.experiments.psychopy.screen import Picture, Screen
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.trials import Answer
from eigenlips.vocabulary import Vocabulary

_BLANK = "\N{FIGURE DASH}"  # as wide as a digit, so that the echo stands still
_REDRAW = 1.0  # seconds, in case another window has passed over this one


class Prompts:
    """Texts and answers on a `screen`. Answers are typed if every word has a digit."""

    def __init__(self, screen: Screen, settings: SittingSettings, vocabulary: Vocabulary) -> None:
        self._screen, self._settings = screen, settings
        self._keys = vocabulary.keys or {}
        self._shown_as = {word: key for key, word in self._keys.items()}
        texts = [text for _, text in settings.text if isinstance(text, str)]
        words = () if self._keys else vocabulary.words
        self._lettering = Lettering([*texts, *words], settings.text.font)
        if self._keys:
            self._question = self.text(settings.text.type_answer, y=0.2, room=0.25)
        else:
            self._question = self.text(settings.text.click_answer, y=0.41, room=0.14)
        self._buttons = self._grid(words) if words else []

    def text(self, text: str, *, y: float = 0, room: float = 0.9, zoom: float = 1) -> Picture:
        """Return `text`, centred `y` window heights above the middle, in `room` of them."""
        within = (round(self._screen.width * 0.85), round(self._screen.height * room))
        ink = self._lettering.render(text, self._size(zoom), within)
        return self._inked(ink, self._settings.display.background, (0, y * self._screen.height))

    def spell(self, words: Sequence[str]) -> str:
        """Return words as the subject gives them: as digits, if they are typed."""
        space = "\N{NO-BREAK SPACE}" if self._keys else " "  # keeps digits left to right in Arabic
        return space.join(self._shown_as.get(word, word) for word in words)

    def wait(self, *pictures: Picture, until: float = math.inf) -> Press | None:
        """Show `pictures` until there is a press, or until the time `until`."""
        redraw = self._screen.show(*pictures) + _REDRAW
        while not (press := self._screen.inputs.next()) and perf_counter() < until:
            sleep(0.001)
            if perf_counter() > redraw:
                redraw = self._screen.show(*pictures) + _REDRAW
        return press

    def ask(self, n_words: int, since: float) -> Answer:
        """Take an answer of `n_words`, timed from `since`."""
        self._screen.window.mouseVisible = bool(self._buttons)
        words: list[str] = []
        first = None
        while True:
            echo = self.spell(words + [_BLANK] * (n_words - len(words)))
            place = {"y": 0, "zoom": 2} if self._keys else {"y": 0.28, "zoom": 1.25}
            buttons = [button for button, _, _ in self._buttons]
            press = self.wait(self._question, self.text(echo, room=0.14, **place), *buttons)
            assert press is not None
            action, word = self._meaning(press)
            if word and len(words) < n_words:
                words.append(word)
                first = first or press.time
            elif action == "backspace":
                del words[-1:]
            elif action == "enter" and (len(words) == n_words or not self._settings.forced_choice):
                self._screen.window.mouseVisible = False
                return Answer(tuple(words), (first or press.time) - since, press.time - since)

    def _meaning(self, press: Press) -> tuple[str, str | None]:
        """Return a press as the key that it stands for, and the word that it gives."""
        for button, action, word in self._buttons if press.name == "click" else ():
            if button.holds(*press.position):
                return action, word
        return press.name, self._keys.get(press.name)

    def _grid(self, words: Sequence[str]) -> list[tuple[Picture, str, str | None]]:
        """Lay the words out in the vocabulary's order, above the two buttons."""
        width, height = self._screen.width, self._screen.height
        columns = len(words) if len(words) <= 4 else math.ceil(math.sqrt(len(words)))
        rows = math.ceil(len(words) / columns)
        cell = (min(0.9 * width / columns, 0.3 * width), min(0.52 / rows, 0.13) * height)
        buttons: list[tuple[Picture, str, str | None]] = []
        for number, word in enumerate(words):
            row, column = divmod(number, columns)
            x, y = column - (columns - 1) / 2, (rows - 1) / 2 - row
            centre = (x * cell[0], y * cell[1] - 0.06 * height)
            buttons.append((self._button(word, centre, cell), "word", word))
        text = self._settings.text
        for label, action, x in ((text.undo, "backspace", -0.14), (text.done, "enter", 0.14)):
            button = self._button(label, (x * width, -0.41 * height), (0.22 * width, 0.11 * height))
            buttons.append((button, action, None))
        return buttons

    def _button(
        self, label: str, centre: tuple[float, float], cell: tuple[float, float]
    ) -> Picture:
        width, height = round(cell[0] * 0.92), round(cell[1] * 0.85)
        ink = self._lettering.render(label, self._size(1), (round(width * 0.9), height))
        ink = ink[:height, :width]
        face = np.zeros((height, width), np.uint8)
        top, left = (height - ink.shape[0]) // 2, (width - ink.shape[1]) // 2
        face[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
        background = self._settings.display.background
        return self._inked(face, background + (-40 if background >= 64 else 50), centre)

    def _inked(self, ink: NDArray[np.uint8], paper: int, centre: tuple[float, float]) -> Picture:
        level = 255 if self._settings.display.background < 160 else 0
        image = np.rint(paper + (level - paper) / 255 * ink).astype(np.uint8)
        return self._screen.picture(image, centre)

    def _size(self, zoom: float) -> int:
        return round(self._settings.text.size * self._screen.scale * zoom)
