"""Conditions: a value for each factor, and the short name that stands for them."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from eigenlips.errors import InputError

PICTURES = ("original", "pca", "outline", "points", "estimated", "still", "none")
"""The pictures that any study can show. A study adds its own under ``[stimuli.versions]``."""

DRAWINGS = ("outline", "points", "estimated")
"""Those that are drawn from the lips' contours, and so have no colour and no face."""

_FINE_WIDTH = 128  # pixels, which lines and whole faces need

SPEECH_SHAPED = "speech-shaped"
QUIET = math.inf
"""The signal-to-noise ratio of speech with no noise."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Condition:
    """One way of presenting an item, as a value for each factor.

    A factor that does not apply keeps its default, and `of` sees to that.

    Attributes
    ----------
    picture : str
        One of `PICTURES`, or the name of a version that another program made.
    channels : int or None
        How many channels a ``pca`` picture is rebuilt from.
    omit : tuple of int or None
        The first and the last of the channels that are held at their mean, counted from 1.
    gain : float
        What the movement about the resting mouth is multiplied by.
    split : {"train", "test"} or None
        Whether the items were among those that the picture's model was fitted on.
    blur : float or None
        The low-pass cut-off, in cycles a mouth's width.
    resolution : tuple of int or None
        Width and height. None for the study's own.
    fps : float or None
        Frames a second. None for the study's own.
    region : {"mouth", "face"}
        What is in view.
    colour : bool
        Whether the picture is in colour.
    snr : float or None
        The signal-to-noise ratio in dB, which is infinite in quiet. None is silent.
    noise : str
        ``speech-shaped``, ``babble``, or a sound file in the study.
    offset : float
        Milliseconds by which the sound lags the picture.

    Examples
    --------
    >>> Condition.of(picture="pca", channels=5, snr=-10).name
    'pca5-test-snr-10'
    >>> Condition.parse("pca15-train-16x12").resolution
    (16, 12)
    """

    picture: str = "original"
    channels: int | None = None
    omit: tuple[int, int] | None = None
    gain: float = 1
    split: Literal["train", "test"] | None = None
    blur: float | None = None
    resolution: tuple[int, int] | None = None
    fps: float | None = None
    region: Literal["mouth", "face"] = "mouth"
    colour: bool = False
    snr: float | None = None
    noise: str = SPEECH_SHAPED
    offset: float = 0

    def __repr__(self) -> str:
        return f"<Condition {self.name}>"

    @classmethod
    def of(cls, **factors: Any) -> Self:
        """Return the condition with those of `factors` that apply to it.

        Parameters
        ----------
        **factors
            Values for any of the attributes. `split` is ``test`` if it applies and is not given.

        Returns
        -------
        Condition
        """
        factors.setdefault("split", "test")
        asked = cls(**factors)
        return cls(**{factor: getattr(asked, factor) for factor in FACTORS if asked.takes(factor)})

    @classmethod
    def parse(cls, name: str, versions: Collection[str] = ()) -> Self | None:
        """Turn a short name, such as ``pca15-test`` or ``outline-snr-6``, into its factors.

        Parameters
        ----------
        name : str
            The picture, and then a part for each factor that is not at its default.
        versions : collection of str
            The names of the study's own pictures.

        Returns
        -------
        Condition or None
            None for a name of the user's own.
        """
        pictures = sorted((*PICTURES, *versions), key=len, reverse=True)
        pattern = "(?P<picture>" + "|".join(map(re.escape, pictures)) + ")"
        pattern += "".join(f"(?:{part.pattern(factor)})?" for factor, part in _PARTS.items())
        match = re.fullmatch(pattern, name)
        if match is None:
            return None
        written = {factor: match[factor] for factor in _PARTS if match[factor]}
        values = {factor: _PARTS[factor].read(text) for factor, text in written.items()}
        condition = cls.of(picture=match["picture"], **values)
        if not all(map(condition.takes, written)):
            return None
        if condition.picture == "pca" and condition.channels is None:
            return None
        return condition

    @property
    def name(self) -> str:
        """The name that tables use, which `parse` reads back."""
        name = self.picture
        for factor, part in _PARTS.items():
            if self.sets(factor):
                name += part.prefix + part.write(getattr(self, factor)) + part.suffix
        return name

    def but(self, **factors: Any) -> Self:
        """Return this condition with other values of some factors.

        Parameters
        ----------
        **factors
            The new values. Factors that then no longer apply are dropped.

        Returns
        -------
        Condition

        Examples
        --------
        >>> Condition.parse("pca5-train-16x12").but(picture="original")
        <Condition original-16x12>
        """
        own = {factor: getattr(self, factor) for factor in FACTORS if self.takes(factor)}
        return self.of(**(own | factors))

    def size(self, study_size: tuple[int, int]) -> tuple[int, int]:
        """Return the width and height of the picture.

        Parameters
        ----------
        study_size : tuple of int
            The study's own resolution, which a condition has unless it names another. Drawings
            and faces have its first multiple that is 128 pixels wide or more.

        Returns
        -------
        tuple of int

        Examples
        --------
        >>> Condition.parse("outline").size((32, 24))
        (128, 96)
        """
        if self.resolution:
            return self.resolution
        if self.picture not in DRAWINGS and self.region == "mouth":
            return study_size
        width, height = study_size
        times = math.ceil(_FINE_WIDTH / width)
        return width * times, height * times

    def takes(self, factor: str) -> bool:
        """Tell whether a factor applies, given the picture and the sound.

        Parameters
        ----------
        factor : str
            One of `FACTORS`.

        Returns
        -------
        bool
        """
        if factor in ("channels", "omit", "gain"):
            return self.picture == "pca"
        if factor == "split":
            return self.picture in ("pca", "estimated")
        if factor in ("region", "colour"):
            return self.picture not in ("none", *DRAWINGS)
        if factor in ("blur", "resolution", "fps"):
            return self.picture != "none"
        if factor == "noise":
            return self.snr not in (None, QUIET)
        if factor == "offset":
            return self.snr is not None and self.picture != "none"
        return True

    def sets(self, factor: str) -> bool:
        """Tell whether a factor has another value than its default.

        Parameters
        ----------
        factor : str
            One of `FACTORS`.

        Returns
        -------
        bool
        """
        return bool(getattr(self, factor) != _DEFAULTS[factor])

    def cell(self, factor: str) -> str | float | bool | None:
        """Return a factor's value as the manifest and the trial table hold it.

        Parameters
        ----------
        factor : str
            One of `FACTORS`.

        Returns
        -------
        str, float, bool or None
            As it is written in ``study.toml``. None if it does not apply or is left out.
        """
        value = getattr(self, factor)
        if value is None or not self.takes(factor):
            return None
        if factor == "resolution":
            return _write_size(value)
        if factor == "omit":
            return _write_range(value)
        cell: str | float | bool = value
        return cell


FACTORS = tuple(field.name for field in fields(Condition))
"""The factors, in the order of their columns."""

_DEFAULTS = {field.name: field.default for field in fields(Condition)}


def as_condition(condition: Condition | str, versions: Collection[str] = ()) -> Condition:
    """Return the condition that a user gave, by its factors or by its name in any letter case.

    Parameters
    ----------
    condition : Condition or str
        A condition, or a short name.
    versions : collection of str
        The names of the study's own pictures.

    Returns
    -------
    Condition
    """
    if isinstance(condition, Condition):
        return condition
    name = str(condition).strip().replace("×", "x")
    parsed = Condition.parse(name, versions) or Condition.parse(name.lower(), versions)
    if parsed is None:
        raise InputError(
            f'{condition!r} is not a condition; write one like "original", "pca15-train", '
            '"pca5-test-16x12-12.5fps", "outline" or "original-blur4-snr-10"'
        )
    return parsed


def used_factors(conditions: Iterable[Condition]) -> list[str]:
    """Return the factors that a study's tables have a column for.

    Parameters
    ----------
    conditions : iterable of Condition
        The study's.

    Returns
    -------
    list of str
        ``picture``, and each factor that some condition sets.
    """
    used = {factor for each in conditions for factor in FACTORS if each.sets(factor)}
    return [factor for factor in FACTORS if factor == "picture" or factor in used]


@dataclass(frozen=True)
class _Part:
    """How one factor is spelled in a short name."""

    prefix: str
    spelling: str
    """A regular expression for the value."""
    read: Callable[[str], Any]
    write: Callable[[Any], str]
    suffix: str = ""

    def pattern(self, factor: str) -> str:
        return f"{self.prefix}(?P<{factor}>{self.spelling}){self.suffix}"


def _read_pair(text: str) -> tuple[int, int]:
    numbers = re.findall(r"\d+", text)
    return int(numbers[0]), int(numbers[-1])


def _write_size(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"


def _write_range(channels: tuple[int, int]) -> str:
    first, last = channels
    return str(first) if first == last else f"{first}-{last}"


def _write_number(value: float) -> str:
    return f"{value:g}"


def _read_snr(text: str) -> float:
    return QUIET if text == "quiet" else float(text.removeprefix("snr"))


def _write_snr(snr: float) -> str:
    return "quiet" if snr == QUIET else f"snr{snr:g}"


_COUNT = r"[1-9]\d*"
_NUMBER = r"\d+(?:\.\d+)?"

_PARTS = {
    "channels": _Part("", _COUNT, int, str),
    "split": _Part("-", "train|test", str, str),
    "omit": _Part("-omit", f"{_COUNT}(?:-{_COUNT})?", _read_pair, _write_range),
    "gain": _Part("-gain", _NUMBER, float, _write_number),
    "blur": _Part("-blur", _NUMBER, float, _write_number),
    "resolution": _Part("-", f"{_COUNT}x{_COUNT}", _read_pair, _write_size),
    "fps": _Part("-", _NUMBER, float, _write_number, suffix="fps"),
    "region": _Part("-", "face", str, str),
    "colour": _Part("-", "colour", bool, lambda _: "colour"),
    "snr": _Part("-", f"quiet|snr-?{_NUMBER}", _read_snr, _write_snr),
    "offset": _Part("-offset", f"-?{_NUMBER}", float, _write_number),
    "noise": _Part("-in-", ".+", str, str),
}
"""In the order of a name. The noise comes last, since a file may be called anything."""
