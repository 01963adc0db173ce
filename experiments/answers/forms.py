"""An answer as it is being given: chosen from a closed set, or typed freely.

A change here is made in ``online/templates/forms.js`` too. A test gives both the same keys.
"""

from collections.abc import Mapping, Sequence

from eigenlips.vocabulary import fold

GAP = "?"
"""Stands for a slot that was left empty, before one that was filled."""

_BLANK = "\N{FIGURE DASH}"  # as wide as a digit, so that the echo stands still
_CARET = "|"
_MOST_LETTERS = 200


class Choosing:
    """One choice for each position, by clicks, by typing, or by the arrow keys.

    A typed choice is taken once it is whole and can be no other, or at Space or Enter if the
    letters so far single it out.

    Parameters
    ----------
    choices : sequence of sequence of str
        For each position.
    spellings : mapping of str to str
        What may be typed, with the choice that it stands for.
    forced : bool
        Whether every position must be filled.

    Attributes
    ----------
    chosen : list of str or None
        For each position.
    position : int
        The one that the next choice fills. It is past the last when all are filled.

    Examples
    --------
    >>> form = Choosing([["blue", "red"], ["one", "two"]], {"blue": "blue", "2": "two"})
    >>> for letter in "b2":
    ...     form.type(letter)
    >>> form.words
    ('blue', 'two')
    """

    def __init__(
        self, choices: Sequence[Sequence[str]], spellings: Mapping[str, str], *, forced: bool = True
    ) -> None:
        self._choices = choices
        self._spellings = spellings
        self._forced = forced
        self._typed = ""
        self._filled_in_order: list[int] = []
        self.chosen: list[str | None] = [None] * len(choices)
        self.position = 0

    @property
    def words(self) -> tuple[str, ...]:
        """The answer so far."""
        length = max(self._filled_in_order, default=-1) + 1
        return tuple(word or GAP for word in self.chosen[:length])

    @property
    def echo(self) -> list[str]:
        """What to show at each position."""
        echo = [word or _BLANK for word in self.chosen]
        if self._typed:
            echo[self.position] = self._typed + _CARET
        return echo

    def describe(self) -> dict[str, object]:
        """Return the parameters, from which a browser makes the same form."""
        return {"choices": self._choices, "spellings": self._spellings, "forced": self._forced}

    def choose(self, word: str, position: int | None = None) -> None:
        """Fill a position, by default the one that is due, and go on to the first empty one."""
        position = self.position if position is None else position
        if position < len(self.chosen):
            self._fill(position, word)
            self.position = [*self.chosen, None].index(None)

    def type(self, letter: str) -> None:
        """Take a typed letter. One that leads to no choice does nothing."""
        matches = self._matches(self._typed + letter)
        if matches:
            self._typed += letter
            whole = self._typed in matches or fold(self._typed) in matches
            if whole and len(set(matches.values())) == 1:
                self._settle()
        elif self._typed and self._settle():
            self.type(letter)  # it may begin the next choice

    def press(self, key: str) -> bool:
        """Take a key by its name, and return whether the answer has now been given."""
        if key == "enter":
            return self._settle() and (None not in self.chosen or not self._forced)
        if key == "space":
            self._settle()
        elif key == "backspace":
            self._undo()
        elif key in ("left", "right"):
            self._typed = ""
            step = 1 if key == "right" else -1
            self.position = min(max(self.position + step, 0), len(self.chosen) - 1)
        elif key in ("up", "down"):
            self._step(1 if key == "down" else -1)
        return False

    def _matches(self, typed: str) -> dict[str, str]:
        """Return the spellings that begin so. Letter case counts only where it tells them apart."""
        allowed = self._choices[self.position] if self.position < len(self.chosen) else ()
        spellings = {text: word for text, word in self._spellings.items() if word in allowed}
        as_typed = {text: word for text, word in spellings.items() if text.startswith(typed)}
        folded = {text: word for text, word in spellings.items() if text.startswith(fold(typed))}
        return as_typed or folded

    def _settle(self) -> bool:
        """Take the choice that the typed letters single out. False if some are left over."""
        if self._typed:
            matches = self._matches(self._typed)
            word = matches.get(self._typed) or matches.get(fold(self._typed))
            if word or len(set(matches.values())) == 1:
                self.choose(word or min(matches.values()))
        return not self._typed

    def _fill(self, position: int, word: str) -> None:
        self._typed = ""
        self.chosen[position] = word
        if position in self._filled_in_order:
            self._filled_in_order.remove(position)
        self._filled_in_order.append(position)

    def _undo(self) -> None:
        if self._typed:
            self._typed = self._typed[:-1]
        elif self._filled_in_order:
            self.position = self._filled_in_order.pop()
            self.chosen[self.position] = None

    def _step(self, step: int) -> None:
        self.position = min(self.position, len(self.chosen) - 1)
        words, word = self._choices[self.position], self.chosen[self.position]
        place = min(step, 0) if word is None else words.index(word) + step
        self._fill(self.position, words[place % len(words)])


class Typing:
    """A line of free text, in any script.

    Parameters
    ----------
    forced : bool
        Whether it may not be empty.
    number : bool
        Whether it takes a number alone, with a decimal point or comma.
    """

    def __init__(self, *, forced: bool = True, number: bool = False) -> None:
        self._forced = forced
        self._number = number
        self._text = ""

    @property
    def words(self) -> tuple[str, ...]:
        """The answer so far."""
        return tuple(self._text.removesuffix("." if self._number else "").split())

    @property
    def echo(self) -> list[str]:
        """What to show."""
        return [self._text + _CARET]

    def describe(self) -> dict[str, object]:
        """Return the parameters, from which a browser makes the same form."""
        return {"forced": self._forced, "number": self._number}

    def type(self, letter: str) -> None:
        """Take a typed letter."""
        if self._number:
            if letter in ".," and self._text.isdecimal():
                self._text += "."
            elif letter.isdecimal():
                self._text += str(int(letter))  # from the numerals of any script
        else:
            self._text += letter
        self._text = self._text[:_MOST_LETTERS]

    def press(self, key: str) -> bool:
        """Take a key by its name, and return whether the answer has now been given."""
        if key == "backspace":
            self._text = self._text[:-1]
        return key == "enter" and (bool(self.words) or not self._forced)
