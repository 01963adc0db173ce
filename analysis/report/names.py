"""Conditions, series and factors in plain words, so that a reader needs no key to them."""

import re

from eigenlips.analysis.inference.design import Design, level_name
from eigenlips.analysis.measures.tracks import Track
from eigenlips.analysis.report.wording import capital, counted, is_in_decibels, level
from eigenlips.analysis.trials.scored import ALL, Scores

_PICTURES = {
    "original": "original clips",
    "pca": "coded clips",
    "outline": "lip outlines",
    "points": "point lights",
    "estimated": "estimated outlines",
    "still": "a still picture",
    "none": "sound alone",
}
_QUANTITIES = {
    "channels": "number of channels",
    "omit": "omitted channels",
    "gain": "gain of the movement",
    "split": "coder’s training set",
    "blur": "blur cut-off",
    "fps": "frame rate",
    "snr": "signal-to-noise ratio",
    "offset": "lag of the sound",
}
_UNITS = {"blur": "cycles a mouth", "fps": "frames/s", "offset": "ms"}
_LEVELS = {
    "omit": "without channel {}",
    "gain": "gain {}",
    "blur": "blurred to {} cycles",
    "resolution": "{} pixels",
    "fps": "{} frames/s",
    "snr": "{} dB",
    "noise": "{} noise",
    "offset": "sound lag {} ms",
}
_NAMED_LEVELS = {
    "split=train": "training items",
    "split=test": "test items",
    "blur=1": "blurred to 1 cycle",
    "region=face": "whole face",
    "colour=true": "in colour",
    "snr=none": "silent",
    "snr=inf": "in quiet",
}
_USUAL_LEVELS = {  # which go without saying, unless there is nothing else to say
    "omit=none": "no channel omitted",
    "gain=1": "natural movement",
    "blur=none": "unblurred",
    "resolution=none": "usual resolution",
    "fps=none": "usual frame rate",
    "region=mouth": "mouth only",
    "colour=false": "in grey",
    "offset=0": "in synchrony",
}


class Names:
    """Puts the names that the tables use into words.

    Parameters
    ----------
    scores : Scores

    Attributes
    ----------
    conditions : dict of str to str
        Each condition in words, such as "5 channels (test items)". A user's own name stays.
    """

    def __init__(self, scores: Scores) -> None:
        design = self._design = Design.of(scores)
        self._trials_conditions = scores.trials["condition"]
        factors = "|".join(map(re.escape, [*design.levels, "track"]))
        self._factor_and_equals = re.compile(f"(?:^|, )({factors})=")
        self.conditions = {name: self.series(name) for name in design.conditions}
        if design.is_ours:
            said = [f for f in design.levels if f in ("picture", "channels", *design.factors)]
            self.conditions = {
                name: self.series(design.describe(name, said)) for name in design.conditions
            }

    def __call__(self, name: str) -> str:
        """Return a condition or a series in words, for a table or a figure."""
        return self.conditions.get(name) or self.series(name)

    def quoted(self, name: str) -> str:
        """Return the same for a sentence, in which a user's own name needs quotation marks."""
        words = self(name)
        return f"“{words}”" if words == name else words

    def series(self, name: str) -> str:
        """Put a name such as ``picture=pca, channels=5, snr=-6`` into words."""
        before, *parts = self._factor_and_equals.split(name)
        if before or not parts:
            return "all conditions" if name == ALL else name
        levels = dict(zip(parts[::2], parts[1::2], strict=True))
        if not self._design.is_ours:
            return ", ".join(self._level(factor, value) for factor, value in levels.items())

        picture = self._picture(levels.pop("picture", ""), levels.pop("channels", ""))
        unusual = {f: value for f, value in levels.items() if f"{f}={value}" not in _USUAL_LEVELS}
        said = unusual if unusual or picture else levels
        details = ", ".join(self._level(factor, value) for factor, value in said.items())
        return f"{picture} ({details})" if picture and details else picture or details

    def picture(self, condition: str) -> str:
        """Name the picture of one of our conditions, whatever its other factors."""
        return self._picture(self._design.levels.at[condition, "picture"], "")

    def track(self, track: Track) -> str:
        """Name an adaptive track by its levels of the other factors."""
        if not self._design.is_ours:
            return track.name
        others = [factor for factor in self._design.factors if factor != track.factor]
        described = self._design.describe(self._trials_conditions[track.trials.index[0]], others)
        return self.series(described) or "all conditions"

    def factor(self, factor: str) -> str:
        """Name a factor in a sentence."""
        is_known = self._design.is_ours or factor == "snr"
        return _QUANTITIES.get(factor, factor) if is_known else factor

    def effect(self, effect: str) -> str:
        """Name a main effect, or an interaction such as ``channels:snr``."""
        return " × ".join(map(self.factor, effect.split(":")))

    def unit(self, factor: str) -> str:
        """Return a factor's unit, if it is known."""
        if is_in_decibels(factor):
            return "dB"
        return _UNITS.get(factor, "") if self._design.is_ours else ""

    def axis(self, factor: str) -> str:
        """Name a factor on an axis, or above a column."""
        unit = self.unit(factor)
        return capital(self.factor(factor)) + (f" ({unit})" if unit else "")

    def value(self, factor: str, value: float) -> str:
        """Write one of a numeric factor's values, with its unit."""
        return f"{level(value)}\xa0{self.unit(factor)}".strip()

    def off_the_axis(self, factor: str, value: float) -> str:
        """Name an empty or infinite value, such as that of a silent clip's ``snr``."""
        return self.series(f"{factor}={level_name(value)}")

    def _picture(self, picture: str, channels: str) -> str:
        if channels.isdecimal():
            return counted(int(channels), "channel")
        if picture == "pca" and "channels" not in self._design.factors:
            return counted(int(self._design.levels["channels"].max()), "channel")
        return _PICTURES.get(picture, picture)

    def _level(self, factor: str, value: str) -> str:
        key, value = f"{factor}={value}", re.sub(r"^-(?=\d)", "−", value)
        if factor in ("condition", "track"):
            return value
        if not self._design.is_ours:
            return f"{factor} {value}"
        if factor == "resolution":
            value = value.replace("x", "×")
        named = _NAMED_LEVELS.get(key) or _USUAL_LEVELS.get(key)
        return named or (
            _LEVELS[factor].format(value) if factor in _LEVELS else f"{factor} {value}"
        )
