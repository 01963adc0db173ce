"""The ``[mouth]`` table of ``study.toml``."""

import glob
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from eigenlips.corpus.media.containers import name_matches
from eigenlips.settings import Section

_Pixel = Annotated[float, Field(ge=0, le=16384)]
_Side = Annotated[int, Field(ge=12, le=640)]


class Place(Section):
    """Where the mouth is. With none of window, points and landmarks, it is found automatically."""

    window: tuple[_Pixel, _Pixel, _Pixel, _Pixel] | None = Field(
        default=None, examples=[(200, 240, 320, 240)]
    )
    """A fixed window: left, top, width and height in pixels of the upright frame. Or click
    its corners in `eigenlips review`."""
    points: tuple[_Pixel, _Pixel, _Pixel, _Pixel, _Pixel, _Pixel] | None = Field(
        default=None, examples=[(270, 300, 360, 300, 315, 415)]
    )
    """x and y of each pupil, and then of the mouth's centre, in the frame that the contact sheet
    shows. The head is followed from there. Or click them in `eigenlips review`."""
    landmarks: str | None = Field(default=None, pattern=r"^[^/\\]+$", examples=[".landmarks.csv"])
    """The ending of a table of another tool's landmarks beside each video, such as OpenFace's:
    with ".landmarks.csv", take1.mp4 uses take1.landmarks.csv."""
    face: int | None = Field(default=None, ge=1, examples=[1])
    """Which face is the talker's, counting from 1 on the image's left. It is needed only where
    several people in view talk."""

    @property
    def is_automatic(self) -> bool:
        """Whether the mouth is to be found with no help."""
        return not (self.window or self.points or self.landmarks or self.face)

    @field_validator("points")
    @classmethod
    def _left_pupil_first(cls, points: tuple[float, ...] | None) -> tuple[float, ...] | None:
        """Put the pupils in order, if the mouth is below both and so shows which is which."""
        if points and points[0] > points[2] and points[5] > max(points[1], points[3]):
            return (*points[2:4], *points[:2], *points[4:])
        return points

    @model_validator(mode="after")
    def _one_valid_way(self) -> Self:
        ways = (self.window, self.points, self.landmarks, self.face)
        if sum(way is not None for way in ways) > 1:
            raise ValueError("give only one of window, points, landmarks and face")
        if self.window and min(self.window[2:]) < 8:
            raise ValueError("window is left, top, width, height; make it 8 pixels or more")
        if self.points:
            left, right, mouth = (complex(*self.points[i : i + 2]) for i in (0, 2, 4))
            if abs(right - left) < 8 or ((mouth - left) / (right - left)).imag < 0.3:
                raise ValueError("points are the two pupils, and then the mouth below them")
        return self


class MouthSettings(Place):
    """How the mouth is cropped. It is found automatically, unless you say where it is."""

    size: tuple[_Side, _Side] = (96, 72)
    """Width and height of the stored clips, in the ratio 4:3."""
    width: float = Field(default=1.3, ge=0.8, le=3)
    """The window's width in eye distances. A resting mouth is about 0.8 wide."""
    correct_lighting: bool = False
    """Give every recording's skin the same brightness, with no slope across the window. Neither
    paper did so. Turn it on if the lamps or the exposure changed between recordings."""
    fields: Literal["auto", "top", "bottom", "none"] = "auto"
    """Interlacing. "auto" goes by the movement, or else by the file. To overrule it, say which
    field comes first, or "none" for progressive video."""
    still_fps: float = Field(default=25, ge=1, le=1000)
    """The frame rate of folders of numbered stills."""
    recordings: dict[str, Place] | None = Field(
        default=None, examples=[{"anna/*": {"window": (200, 240, 320, 240)}}]
    )
    """A window, points, landmarks or face for some recordings only, by name or by a pattern such as
    "anna/*". What is marked in `eigenlips review` is kept in marks.json, and wins over these."""
    drop: tuple[str, ...] | None = Field(default=None, examples=[("anna/take2",)])
    """Recordings to leave out, by name or by pattern."""

    @field_validator("size")
    @classmethod
    def _four_to_three(cls, size: tuple[int, int]) -> tuple[int, int]:
        if size[0] * 3 != size[1] * 4:
            raise ValueError("the ratio must be 4:3, as in [96, 72] or [192, 144]")
        return size

    def of(self, name: str, marked: Place | None = None) -> Self:
        """Return the settings by which one recording is cropped.

        Parameters
        ----------
        name : str
            The recording's. Its own entry under `recordings` counts, or else the last pattern
            that fits.
        marked : Place, optional
            What was marked on the contact sheet, which wins over both.

        Returns
        -------
        MouthSettings
            With no `recordings` or `drop`.
        """
        if marked and not marked.is_automatic:
            return self._with(marked)
        if not (self.recordings or self.drop):
            return self
        places = self.recordings or {}
        fitting = [key for key in places if name_matches(name, key)]
        own = [key for key in fitting if name_matches(key, glob.escape(name))]
        return self._with(places[(own or fitting)[-1]] if fitting else self)

    def _with(self, place: Place) -> Self:
        ways = {way: getattr(place, way) for way in Place.model_fields}
        return self.model_copy(update=ways | {"recordings": None, "drop": None})


def is_named(name: str, patterns: Iterable[str] | None) -> bool:
    """Whether a recording's name is among `patterns`, or fits one such as ``anna/*``."""
    return any(name_matches(name, pattern) for pattern in patterns or ())
