"""The screens that a subject reads and answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter, sleep

import numpy as np
from numpy.typing import NDArray

from eigenlips.experiments.psychopy.inputs import Press
from eigenlips.experiments.psychopy.lettering import Lettering
from eigenlips.experiments.psychopy.screen import Screen, Sprite
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.trials import Answer
from eigenlips.vocabulary import Vocabulary

_BLANK = "\N{FIGURE DASH}"  # as wide as a digit, so that the echo stands still
_REDRAW = 1.0  # seconds, in case another window has passed over this one


@dataclass(frozen=True)
class _Button:
    """A button that gives a `word`, or else does what a `key` does."""

    sprite: Sprite
    word: str | None = None
    key: str | None = None


class Prompts:
    """Texts and answers on a `screen`. Answers are typed if every word has a digit."""

    def __init__(self, screen: Screen, settings: SittingSettings, vocabulary: Vocabulary) -> None:
        self._screen = screen
        self._settings = settings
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

    def text(self, text: str, *, y: float = 0, room: float = 0.9, zoom: float = 1) -> Sprite:
        """Return `text`, centred `y` window heights above the middle, in `room` of them."""
        within = (round(self._screen.width * 0.85), round(self._screen.height * room))
        ink = self._lettering.render(text, self._size(zoom), within)
        return self._inked(ink, self._settings.display.background, (0, y * self._screen.height))

    def spell(self, words: Sequence[str]) -> str:
        """Return words as the subject gives them: as digits, if they are typed."""
        space = "\N{NO-BREAK SPACE}" if self._keys else " "  # keeps digits left to right in Arabic
        return space.join(self._shown_as.get(word, word) for word in words)

    def wait(self, *sprites: Sprite, until: float = math.inf) -> Press | None:
        """Show `sprites` until there is a press, or until the time `until`."""
        redraw = self._screen.show(*sprites) + _REDRAW
        while not (press := self._screen.inputs.next()) and perf_counter() < until:
            sleep(0.001)
            if perf_counter() > redraw:
                redraw = self._screen.show(*sprites) + _REDRAW
        return press

    def ask(self, n_words: int, since: float) -> Answer:
        """Take an answer of `n_words`, timed from `since`."""
        self._screen.window.mouseVisible = bool(self._buttons)
        buttons = [button.sprite for button in self._buttons]
        words: list[str] = []
        first_word_time = None
        while True:
            press = self.wait(self._question, self._echo(words, n_words), *buttons)
            assert press is not None  # there is no time limit
            key, word = self._meaning(press)
            if word and len(words) < n_words:
                words.append(word)
                first_word_time = first_word_time or press.time
            elif key == "backspace" and words:
                words.pop()
            elif key == "enter" and (len(words) == n_words or not self._settings.forced_choice):
                break
        self._screen.window.mouseVisible = False
        return Answer(
            tuple(words),
            first_key_time=(first_word_time or press.time) - since,
            response_time=press.time - since,
        )

    def _echo(self, words: list[str], n_words: int) -> Sprite:
        """Return the answer so far, with a dash for each word still to come."""
        echo = self.spell(words + [_BLANK] * (n_words - len(words)))
        if self._keys:
            return self.text(echo, room=0.14, zoom=2)
        return self.text(echo, y=0.28, room=0.14, zoom=1.25)

    def _meaning(self, press: Press) -> tuple[str | None, str | None]:
        """Return the key that a press stands for, and the word that it gives."""
        if press.name == "click":
            for button in self._buttons:
                if button.sprite.contains(*press.position):
                    return button.key, button.word
        return press.name, self._keys.get(press.name)

    def _grid(self, words: Sequence[str]) -> list[_Button]:
        """Lay the words out in the vocabulary's order, above the buttons Undo and Done."""
        width, height = self._screen.width, self._screen.height
        columns = len(words) if len(words) <= 4 else math.ceil(math.sqrt(len(words)))
        rows = math.ceil(len(words) / columns)
        cell_width = min(0.9 / columns, 0.3) * width
        cell_height = min(0.52 / rows, 0.13) * height
        buttons = []
        for number, word in enumerate(words):
            row, column = divmod(number, columns)
            x = (column - (columns - 1) / 2) * cell_width
            y = ((rows - 1) / 2 - row) * cell_height - 0.06 * height
            buttons.append(_Button(self._label(word, (x, y), (cell_width, cell_height)), word=word))

        cell = (0.22 * width, 0.11 * height)
        undo = self._label(self._settings.text.undo, (-0.14 * width, -0.41 * height), cell)
        done = self._label(self._settings.text.done, (0.14 * width, -0.41 * height), cell)
        return [*buttons, _Button(undo, key="backspace"), _Button(done, key="enter")]

    def _label(self, label: str, centre: tuple[float, float], cell: tuple[float, float]) -> Sprite:
        """Return a button's face, a little smaller than its `cell`."""
        width, height = round(cell[0] * 0.92), round(cell[1] * 0.85)
        ink = self._lettering.render(label, self._size(1), (round(width * 0.9), height))
        ink = ink[:height, :width]
        face = np.zeros((height, width), np.uint8)
        top, left = (height - ink.shape[0]) // 2, (width - ink.shape[1]) // 2
        face[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
        background = self._settings.display.background
        shade = background - 40 if background >= 64 else background + 50
        return self._inked(face, shade, centre)

    def _inked(self, ink: NDArray[np.uint8], paper: int, centre: tuple[float, float]) -> Sprite:
        """Return `ink` as white or black letters, whichever shows, on the grey level `paper`."""
        level = 255 if self._settings.display.background < 160 else 0
        image = np.rint(paper + (level - paper) / 255 * ink).astype(np.uint8)
        return self._screen.sprite(image, centre)

    def _size(self, zoom: float) -> int:
        return round(self._settings.text.size * self._screen.scale * zoom)
