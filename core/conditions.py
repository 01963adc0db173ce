"""Conditions and their names, which every table shares."""

import re
from dataclasses import dataclass
from typing import Literal, Self, cast

_NAME = re.compile(
    r"(?:original|pca(?P<channels>[1-9]\d*)-(?P<items>train|test))"
    r"(?:-(?P<width>[1-9]\d*)x(?P<height>[1-9]\d*))?"
    r"(?:-(?P<fps>\d+(?:\.\d+)?)fps)?"
)


@dataclass(frozen=True)
class Condition:
    """One way of showing an item: ``original``, ``pca15-test`` or ``pca5-train-16x12-12.5fps``."""

    channels: int | None = None
    """None for the original images."""
    items: Literal["train", "test"] | None = None
    """Whether the items were among the coder's training recordings. None for originals."""
    resolution: tuple[int, int] | None = None
    """Width and height. None for the study's own resolution."""
    fps: float | None = None
    """None for the study's own frame rate."""

    @property
    def name(self) -> str:
        """The name that tables use."""
        parts = ["original" if self.channels is None else f"pca{self.channels}-{self.items}"]
        if self.resolution:
            parts.append("{}x{}".format(*self.resolution))
        if self.fps:
            parts.append(f"{self.fps:g}fps")
        return "-".join(parts)

    @classmethod
    def parse(cls, name: str) -> Self | None:
        """Return the condition that `name` spells, or None for a name of the user's own."""
        match = _NAME.fullmatch(name)
        if match is None:
            return None
        return cls(
            channels=int(match["channels"]) if match["channels"] else None,
            items=cast(Literal["train", "test"] | None, match["items"]),
            resolution=(int(match["width"]), int(match["height"])) if match["width"] else None,
            fps=float(match["fps"]) if match["fps"] else None,
        )
