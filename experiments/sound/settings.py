"""The ``[sitting.sound]`` table of ``study.toml``."""

from typing import Literal

from pydantic import Field

from eigenlips.settings import Section


class SoundSettings(Section):
    """How sound is played, in a study that has any. `eigenlips check-display` tries these."""

    device: str | None = Field(default=None, min_length=1, examples=["Scarlett WASAPI"])
    """Words from the name of the sound device. If left out, it is the system's default."""
    delay: float = Field(default=0, ge=-500, le=500)
    """Milliseconds by which the booth's sound comes out later than its picture, as measured with
    a microphone and a photodiode. The sound is started that much earlier."""
    ear: Literal["both", "left", "right"] = "both"
    """Which ear hears the speech and the noise: "both", "left" or "right"."""
    max_level: float = Field(default=85, ge=40, le=90)
    """In dB SPL. A booth whose calibration puts a stimulus above this runs no sitting."""
