"""From excerpts and a condition to the sound of a stimulus."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from eigenlips.conditions import QUIET, SPEECH_SHAPED, Condition
from eigenlips.corpus.clips import Clip, Utterance, Word
from eigenlips.errors import InputError
from eigenlips.numerics.seeds import stream
from eigenlips.stimuli.sound import noises
from eigenlips.stimuli.sound.levels import LOUDEST, NOISE_ALONE, RAMP, noise_level
from eigenlips.stimuli.sound.signals import FADE, Samples, amplitude, faded, rms
from eigenlips.stimuli.sound.speech import Speech
from eigenlips.stimuli.sound.stretches import Part, choose_stretch, remove_likeness

Placed = tuple[Clip, slice, float]
"""An excerpt: a clip, some of its frames, and the second of the stimulus at which they begin."""

_STEP = 2.0**-23  # between the values of a 24-bit sample
_MOST_UTTERANCES = 200  # that a noise is made of
_FEWEST_FOR_BABBLE, _FEWEST_FOR_SPECTRUM = 4, 20


@dataclass(frozen=True, eq=False, repr=False)
class Mixer:
    """Makes the sound of a study's stimuli. The noise keeps one level, and the speech moves.

    Attributes
    ----------
    speech : Speech
        The talker's sound.
    noises : mapping of str to Noise
        By the name that conditions give them.
    files : frozenset of str
        The names of those that are sound files.
    noise_level : float
        The noise's RMS, in dB from full scale.
    margin : float
        The seconds that a stimulus needs before its first excerpt and after its last.
    seed : int
        Decides each stimulus's stretch of noise.
    """

    speech: Speech
    noises: Mapping[str, noises.Noise]
    files: frozenset[str]
    noise_level: float
    margin: float
    seed: int

    def __repr__(self) -> str:
        names = ", ".join(self.noises) or "none"
        return f"<Mixer at {self.rate} Hz; noises: {names}>"

    @classmethod
    def of(
        cls,
        speech: Speech,
        conditions: Sequence[Condition],
        in_items: Collection[str],
        files: Mapping[str, Path],
        *,
        seed: int,
    ) -> Self:
        """Return the mixer for a study's conditions.

        Parameters
        ----------
        speech : Speech
        conditions : sequence of Condition
        in_items : collection of str
            The names of the utterances that give a word to an item. Noises are made of the rest.
        files : mapping of str to Path
            The noises that are sound files.
        seed : int

        Returns
        -------
        Mixer
        """
        audible = speech.audible
        shuffled = [audible[n] for n in stream(seed, "noise").permutation(len(audible))]
        spare = [u for u in shuffled if u.name not in in_items][:_MOST_UTTERANCES]
        made: dict[str, noises.Noise] = {}
        for name in dict.fromkeys(c.noise for c in conditions if c.takes("noise")):
            if name in files:
                made[name] = noises.read_noise(files[name], speech.rate)
            elif name == SPEECH_SHAPED:
                sample = spare if len(spare) >= _FEWEST_FOR_SPECTRUM else shuffled
                spoken = map(speech.spoken, sample[:_MOST_UTTERANCES])
                made[name] = noises.speech_shaped(spoken, speech.rate)
            else:
                made[name] = _babble(speech, spare)
        margin = NOISE_ALONE + max(abs(condition.offset) for condition in conditions) / 1000
        return cls(speech, made, frozenset(files), noise_level(conditions), margin, seed)

    @property
    def rate(self) -> int:
        """Samples a second."""
        return self.speech.rate

    def mix(
        self, excerpts: Sequence[Placed], seconds: float, condition: Condition, *, draw: int = 0
    ) -> Samples:
        """Make the sound of one stimulus.

        The SNR is the RMS of the labelled words that are heard, over the RMS of the noise. The
        speech is cut, faded at the cuts and scaled, and nothing else.

        Parameters
        ----------
        excerpts : sequence of (Clip, slice, float)
            A clip, some of its frames, and the second of the stimulus at which they begin.
        seconds : float
            The length of the stimulus.
        condition : Condition
            Its ``snr``, ``noise`` and ``offset`` count.
        draw : int
            Another number gives another stretch of the noise. A study's stimuli have 0.

        Returns
        -------
        ndarray of float32, shape (round(seconds * rate),)
            In steps of 24 bits, as the stimulus's file holds it.
        """
        if condition.snr is None:
            raise ValueError(f"{condition.name} is silent.")
        sound = np.zeros(round(seconds * self.rate), np.float32)
        lag = condition.offset / 1000
        parts = [self._part(clip, span, start + lag) for clip, span, start in excerpts]
        if parts[0].place.start < 0 or parts[-1].place.stop > len(sound):
            raise InputError(
                f"The study's stimuli have no room for an offset of {condition.offset:g} ms. "
                "Add it to a [[stimuli.cross]] table."
            )
        for part in parts:
            sound[part.place] += part.samples
        heard = np.concatenate([sound[word] for part in parts for word in part.words])
        if not heard.any():
            raise InputError(
                f"{excerpts[0][0].source} is silent where a word is labelled. Correct its labels."
            )
        level = LOUDEST if condition.snr == QUIET else self.noise_level + condition.snr
        sound *= amplitude(level) / rms(heard)

        if condition.takes("noise"):
            places = [f"{clip.name}:{span.start}" for clip, span, _ in excerpts]
            rng = stream(self.seed, "noise", condition.name, draw, *places)
            sound += self._masker(condition.noise, sound, parts, rng)
        sound[:] = np.rint(sound / _STEP) * _STEP
        if np.abs(sound).max() >= 1:
            sources = ", ".join(dict.fromkeys(str(clip.source) for clip, _, _ in excerpts))
            raise InputError(
                f"{condition.name} would clip: {sources}, or the noise, has a peak far above its "
                "level. Drop the recording under [mouth] drop, use a steadier noise, or keep to "
                "the study's own values of snr."
            )
        return sound

    def _part(self, clip: Clip, span: slice, start: float) -> Part:
        """Cut the sound of some frames. The fades spare the words, if need be by starting early."""
        rate, fade = self.rate, round(FADE * self.rate)
        begins, ends = span.start / clip.fps, span.stop / clip.fps
        words = [
            slice(round(word.start * rate), round(min(word.end, ends) * rate))
            for word in clip.words
            if word.start < ends and word.end > begins and _is_within(word, clip, span)
        ]
        first = min(round(begins * rate), words[0].start - fade)
        stop = max(round(ends * rate), words[-1].stop + fade)
        shift = round((start - begins) * rate)
        return Part(
            faded(self.speech.levelled(clip, first, stop), fade),
            slice(first + shift, stop + shift),
            [slice(word.start + shift, word.stop + shift) for word in words],
        )

    def _masker(
        self, name: str, speech: Samples, parts: list[Part], rng: np.random.Generator
    ) -> Samples:
        """Return the noise for one stimulus, at its level and with its ramps."""
        if name not in self.noises:
            raise InputError(
                f"The study has no noise {name!r}. Add it to a [[stimuli.cross]] table."
            )
        ramp = round(RAMP * self.rate)
        noise = choose_stretch(self.noises[name], speech, parts, self.rate, rng)
        # A file may have gaps, in time or in pitch, in which this would change the speech.
        if name not in self.files:
            for part in parts:
                remove_likeness(noise, part, self.rate)
        steady = rms(noise[ramp:-ramp])
        if not steady:
            raise InputError(f"The noise {name} is silent for seconds on end. Cut the pauses out.")
        noise *= amplitude(self.noise_level) / steady
        return faded(noise, ramp)


def _is_within(word: Word, clip: Clip, span: slice) -> bool:
    frames = clip.span(word.start, word.end)
    return bool(span.start <= frames.start and frames.stop <= span.stop)


def _babble(speech: Speech, spare: list[Utterance]) -> noises.Loop:
    if len(spare) < _FEWEST_FOR_BABBLE:
        raise InputError(
            f"Babble is made of utterances that are in no item, and needs {_FEWEST_FOR_BABBLE}, "
            f"but only {len(spare)} are left over. Lower items_per_condition, add recordings, or "
            "give a sound file of babble as the noise."
        )
    spoken = [speech.spoken(utterance) for utterance in spare]
    return noises.Loop(noises.join_in_a_loop(spoken, speech.rate), noises.VOICES)
