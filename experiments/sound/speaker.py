"""The sound device: starting a loaded sound at a given moment, and telling when it really did."""

import math
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter, sleep
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.errors import InputError
from eigenlips.experiments.sound.settings import SoundSettings

TOLERANCE = 0.010
"""Seconds by which a sound may miss its first frame without a timing fault."""

_BUFFER = 0.1  # seconds. Sounds are started ahead of time, so a deep buffer delays nothing.
_STALLED = 1.0  # seconds without a request for samples, after which the device is taken for lost
_WAKING = 5.0  # seconds that a device may take to ask for samples steadily
_STEADY = 0.3  # seconds
_POLL = 0.002  # seconds
_CLOCK_READINGS = 20
_EARS = {"both": (1, 1), "left": (1, 0), "right": (0, 1)}


class SoundLostError(InputError):
    """The sound device stopped while it was in use."""


@dataclass(frozen=True)
class SoundTiming:
    """What became of a trial's sound, by the sound driver's own account.

    Attributes
    ----------
    lag : float
        Seconds from the first frame to the sound's first sample, counting the booth's ``delay``.
    dropouts : int
        How often the device ran out of samples while the sound played.
    """

    lag: float
    dropouts: int

    @property
    def is_faulty(self) -> bool:
        """Whether it missed the first frame by more than 10 ms, or dropped out."""
        return abs(self.lag) > TOLERANCE or self.dropouts > 0


@dataclass
class _Sound:
    """A loaded sound. Times are by `perf_counter`, and at the device's output."""

    samples: NDArray[np.float32]
    due: float = math.inf
    began: float | None = None
    n_sent: int = 0
    dropouts: int = 0
    ends: float = math.inf


class Speaker:
    """An open sound device, which plays silence between sounds. Get one from `open_speaker`.

    For each trial, `load` a sound, `start` it, and `finish`.

    Attributes
    ----------
    name : str
        The device's name and its driver's.
    rate : int
        Samples a second.
    settings : SoundSettings
    """

    def __init__(self, settings: SoundSettings, rate: int) -> None:
        sounddevice = _import_sounddevice()
        device = _find_device(sounddevice, settings)
        self.settings, self.name = settings, _name(sounddevice, device)
        n_channels = min(2, device["max_output_channels"])
        if n_channels < 2 and settings.ear != "both":
            raise InputError(
                f"The sound device {self.name} has one channel, so it cannot play to the "
                f"{settings.ear} ear alone. Choose another under [sitting.sound] in study.toml."
            )
        self._gains = np.array(_EARS[settings.ear][:n_channels], np.float32)
        self._sound: _Sound | None = None
        self._asked = -math.inf  # when the device last asked for samples
        self._steady_since = math.inf
        self._expected: float | None = None  # the stream's time for the next block
        self._clock_offsets: deque[float] = deque(maxlen=_CLOCK_READINGS)
        try:
            try:
                sounddevice.check_output_settings(device["index"], n_channels, samplerate=rate)
            except sounddevice.PortAudioError:  # WASAPI, for one, takes only the system's rate
                rate = round(device["default_samplerate"])
            self.rate = rate
            self._stream = sounddevice.OutputStream(
                rate,
                device=device["index"],
                channels=n_channels,
                dtype="float32",
                latency=_BUFFER,
                callback=self._fill,
                dither_off=True,
            )
            self._latency = self._ahead = float(self._stream.latency)
            self._stream.start()
        except sounddevice.PortAudioError as error:
            raise InputError(
                f"The sound device {self.name} cannot be opened ({error}). Close any program "
                "that is using it, or choose another under [sitting.sound] in study.toml."
            ) from error

    @property
    def lead(self) -> float:
        """The seconds of notice that `start` needs."""
        return max(self._ahead, self._latency) + _BUFFER / 2 + max(0, self.settings.delay / 1000)

    @property
    def has_clock(self) -> bool:
        """Whether the driver says when a sample is played. If not, every lag is an estimate."""
        return bool(self._clock_offsets)

    def load(self, sound: NDArray[np.float32], sample_rate: int) -> None:
        """Make a sound ready, in place of any other, so that starting it costs next to nothing.

        Parameters
        ----------
        sound : ndarray, shape (n_samples,)
            From -1 to 1.
        sample_rate : int
            It is resampled only if the device has another.
        """
        self.check()
        if sample_rate != self.rate:
            from scipy.signal import resample_poly

            sound = resample_poly(sound, self.rate, sample_rate, window=("kaiser", 10))
        self._sound = _Sound(np.outer(sound, self._gains).astype(np.float32))

    def start(self, when: float) -> None:
        """Have the loaded sound reach the ear at a moment, or as soon after it as it can.

        Parameters
        ----------
        when : float
            By `time.perf_counter`, at least `lead` from now.
        """
        self.check()
        self._loaded().due = when - self.settings.delay / 1000

    def finish(self, first_frame: float) -> SoundTiming:
        """Wait for the end of the sound that was started.

        Parameters
        ----------
        first_frame : float
            When its picture really appeared, by `time.perf_counter`.

        Returns
        -------
        SoundTiming

        Raises
        ------
        SoundLostError
            If the device stopped first.
        """
        sound = self._loaded()
        # A gap at the very end is reported only with the next request for samples.
        while sound.began is None or self._asked < sound.ends - self._ahead / 2:
            self.check()
            sleep(_POLL)
        self._sound = None
        return SoundTiming(sound.began + self.settings.delay / 1000 - first_frame, sound.dropouts)

    def check(self) -> None:
        """Raise `SoundLostError` if the device has stopped. PortAudio itself tells no one."""
        asked = self._asked
        deadline = perf_counter() + _STALLED
        # After the whole computer has stood still, the device needs a moment to ask again.
        while self._asked == asked and perf_counter() - asked > _STALLED and self._is_active():
            if perf_counter() > deadline:
                raise self._lost()
            sleep(_POLL)
        if not self._is_active():
            raise self._lost()

    def describe(self) -> dict[str, Any]:
        """Return the facts about this device that a methods section needs."""
        return {
            "device": self.name,
            "sample_rate": self.rate,
            "ear": self.settings.ear,
            "delay_ms": self.settings.delay,
            "has_clock": self.has_clock,
            "portaudio": _import_sounddevice().get_portaudio_version()[1],
        }

    def _fill(self, block: NDArray[np.float32], n_samples: int, time: Any, status: Any) -> None:
        """Give the device its next block. PortAudio calls this in a thread of its own."""
        block.fill(0)
        now = perf_counter()
        ran_out = bool(status.output_underflow)
        if 0 < time.currentTime < time.outputBufferDacTime:
            self._ahead = time.outputBufferDacTime - time.currentTime
            # Python may keep this call waiting, so the least held up of the last few counts.
            self._clock_offsets.append(now - time.currentTime)
            heard = time.outputBufferDacTime + min(self._clock_offsets)
            # A sound server may cover a gap with silence and report nothing. The clock shows it.
            if self._expected is not None:
                ran_out |= time.outputBufferDacTime - self._expected > TOLERANCE
            self._expected = time.outputBufferDacTime + n_samples / self.rate
        else:  # WDM-KS and DirectSound give no such times
            heard, self._expected = now + self._latency, None
        if ran_out or now - self._asked > _STEADY:
            self._steady_since = now

        sound = self._sound
        if sound is not None and sound.due < heard + n_samples / self.rate:
            first = 0
            if sound.began is None:
                first = max(0, round((sound.due - heard) * self.rate))
                sound.began = heard + first / self.rate
            elif ran_out and sound.n_sent < len(sound.samples):
                sound.dropouts += 1
            part = sound.samples[sound.n_sent : sound.n_sent + n_samples - first]
            block[first : first + len(part)] = part
            sound.n_sent += len(part)
            if len(part) and sound.n_sent == len(sound.samples):
                sound.ends = now + self._ahead + (first + len(part)) / self.rate
        self._asked = now

    def _wake(self) -> None:
        """Wait until the device asks for samples steadily, or has had its time to."""
        deadline = perf_counter() + _WAKING
        while self._asked - self._steady_since < _STEADY and perf_counter() < deadline:
            sleep(_POLL)
        self.check()

    def _close(self) -> None:
        """Close the device, without waiting long: a driver may hang once it has been unplugged."""
        self._sound = None
        closing = threading.Thread(target=self._stream.close, daemon=True)
        closing.start()
        closing.join(_STALLED)

    def _loaded(self) -> _Sound:
        if self._sound is None:
            raise RuntimeError("No sound is loaded.")
        return self._sound

    def _is_active(self) -> bool:
        try:
            return bool(self._stream.active)
        except _import_sounddevice().PortAudioError:
            return False

    def _lost(self) -> SoundLostError:
        return SoundLostError(
            f"The sound device {self.name} has stopped, or was unplugged. Connect it, and run the "
            "same command again."
        )


@contextmanager
def open_speaker(settings: SoundSettings, rate: int) -> Iterator[Speaker]:
    """Open the sound device for the length of the block.

    Parameters
    ----------
    settings : SoundSettings
        The ``[sitting.sound]`` table.
    rate : int
        The samples a second that are wanted. A device that cannot play them keeps its own.

    Yields
    ------
    Speaker
    """
    speaker = Speaker(settings, rate)
    try:
        speaker._wake()
        yield speaker
    finally:
        speaker._close()


def list_devices() -> list[str]:
    """Return the name of each device that can play sound, with its driver's.

    Returns
    -------
    list of str
    """
    sounddevice = _import_sounddevice()
    return [_name(sounddevice, device) for device in _outputs(sounddevice)]


def _import_sounddevice() -> Any:
    try:
        import sounddevice  # type: ignore[import-untyped,import-not-found,unused-ignore]
    except (ImportError, OSError) as error:
        raise InputError(
            f"Sound cannot be played here ({error}). On Debian or Ubuntu, install libportaudio2. "
            "Elsewhere, install eigenlips again."
        ) from error
    return sounddevice


def _outputs(sounddevice: Any) -> list[dict[str, Any]]:
    return [device for device in sounddevice.query_devices() if device["max_output_channels"]]


def _name(sounddevice: Any, device: dict[str, Any]) -> str:
    return f"{device['name']}, {sounddevice.query_hostapis(device['hostapi'])['name']}"


def _find_device(sounddevice: Any, settings: SoundSettings) -> dict[str, Any]:
    if not _outputs(sounddevice):
        raise InputError(
            "This study has sound, and this computer has no sound device. Connect the "
            "headphones, and run the same command again."
        )
    try:
        return dict(sounddevice.query_devices(settings.device, "output"))
    except (ValueError, sounddevice.PortAudioError) as error:
        problem = f"[sitting.sound] device = {settings.device!r} fits no sound device, or several"
        if settings.device is None:
            problem = "The system has no default sound device"
        raise InputError(
            f"{problem}. Connect it, or set device under [sitting.sound] in study.toml to one of "
            f"these: {'; '.join(list_devices())}."
        ) from error
