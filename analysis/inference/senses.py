"""Which conditions have the sound alone, the picture alone, or both."""

from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.modalities import modality_of
from eigenlips.errors import InputError
from eigenlips.vocabulary import fold


@dataclass(frozen=True)
class Senses:
    """The conditions of a design, by the senses that they reach.

    Attributes
    ----------
    design : Design
    factor : str
        The one that tells the sound alone from the rest.
    heard, seen : list of str
        The conditions with the sound alone, and with the picture alone. The rest have both.
    """

    design: Design
    factor: str
    heard: list[str]
    seen: list[str]

    @classmethod
    def of(cls, design: Design, settings: AnalysisSettings) -> Self | None:
        """Find them, or return None if no condition has the sound alone.

        A study's are told by its factors. A user's levels are those that the settings name, or
        else those with the usual names, such as A, V and AV.
        """
        levels = design.levels
        if design.is_ours and "snr" in levels and not settings.sound_alone:
            heard, seen = levels["picture"] == "none", levels["snr"].isna()
            return cls(design, "picture", _names(heard), _names(seen)) if heard.any() else None
        texts = [factor for factor in design.factors if not design.is_numeric(factor)]
        for factor in texts:
            heard = _named(levels[factor], settings.sound_alone, "heard")
            seen = _named(levels[factor], settings.picture_alone, "seen")
            if heard.any() and (settings.sound_alone or _named(levels[factor], None, "both").any()):
                if settings.picture_alone and not seen.any():
                    raise _no_such_level("picture", settings.picture_alone, levels[[factor]])
                return cls(design, factor, _names(heard), _names(seen))
        if settings.sound_alone:
            raise _no_such_level("sound", settings.sound_alone, levels[texts])
        return None

    def has_both(self, condition: str) -> bool:
        """Tell whether a condition has a sound and a picture."""
        return condition in self.design.levels.index and condition not in (*self.heard, *self.seen)

    def like(self, condition: str, candidates: list[str], but_for: str | None = None) -> list[str]:
        """Return the candidates that match a condition in all else that applies to both.

        A user's factor that shares no level with those of both senses, such as 0 channels for the
        sound alone, is taken as part of the modality.
        """
        codes, places = self.design.codes.to_numpy(), self.design.codes.index.get_loc
        theirs, own = codes[list(map(places, candidates))], codes[places(condition)]
        factors = np.array(self.design.codes.columns.tolist())
        matches = (theirs == own) | (theirs < 0) | (own < 0) | (factors == but_for)
        if self.design.is_ours:  # the picture alone is the very picture, and the sound has none
            matches[np.isin(candidates, self.heard)] |= factors == self.factor
        else:
            both = codes[list(map(self.has_both, self.design.conditions))]
            matches |= ~(theirs[:, None] == both).any(axis=(0, 1)) | (factors == self.factor)
        return list(compress(candidates, matches.all(axis=1)))


def _names(chosen: pd.Series) -> list[str]:
    return list(chosen.index[chosen])


def _named(levels: pd.Series, name: str | None, modality: str) -> pd.Series:
    if name:
        return levels == name if name in set(levels) else levels.map(fold) == fold(name)
    return levels.map(modality_of) == modality


def _no_such_level(sense: str, name: str, levels: pd.DataFrame) -> InputError:
    known = listed(dict.fromkeys(filter(None, levels.to_numpy().ravel())), 30) or "none"
    return InputError(
        f"--{sense}-alone ({sense}_alone) names {name!r}, but the factors' levels are {known}. "
        "Name one of those, and give its column to --factor."
    )
