"""Reading what the page sent, however a service hands it over.

Each upload is a JSON list of one object. That describes the whole sitting, and has the part of the
log that was not known to have arrived. So uploads may come twice, overlap, or come in any order.
"""

import io
import json
import logging
import math
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from eigenlips.errors import InputError
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.trials import Playback, Trial
from eigenlips.storage.files import is_clutter, read_text

VERSION = 1

_log = logging.getLogger(__name__)
_BEGINNING = re.compile(r'\{\s*"format"\s*:\s*"eigenlips-online-results"')
_TEXTS, _ARCHIVES = (".json", ".txt"), (".zip", ".jrzip")
_MOST_BYTES = 2**30  # in one file, or unpacked from one archive
_MOST_NESTING = 2  # a download of a DataPipe folder holds DataPipe's own archives
_LATE = 1.5 / 60  # seconds: more than waiting for an ordinary screen's next refresh explains

Time = Annotated[float, Field(ge=0, le=1e10)]
"""Seconds since 1970, by the subject's clock."""


class _Sent(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Order(_Sent):
    """A subject's trials: the practice and the training, and then the test."""

    list: int = Field(ge=0)
    clips: tuple[str, ...]
    training_blocks: tuple[int, ...]
    """For each trial before the test, its block of training, or 0."""

    def trials(
        self, tested: Mapping[str, Trial], practised: Mapping[str, Trial]
    ) -> tuple[Trial, ...]:
        """Return the trials, given a study's by clip. There are none if it lacks any clip."""
        before, test = self.clips[: self.n_before], self.clips[self.n_before :]
        if not (set(before) <= set(practised) and set(test) <= set(tested)):
            return ()
        practice = (
            replace(practised[clip], number=n + 1, practice=True, training_block=block)
            for n, (clip, block) in enumerate(zip(before, self.training_blocks, strict=True))
        )
        return (*practice, *(replace(tested[clip], number=n + 1) for n, clip in enumerate(test)))

    @property
    def n_before(self) -> int:
        """How many trials come before the test."""
        return len(self.training_blocks)


class Response(_Sent):
    """A clip as it was shown, and its answer."""

    what: Literal["response"]
    time: Time
    """Of the first frame."""
    place: int = Field(ge=0)
    """In the order's clips."""
    frames: tuple[float | None, ...] = Field(min_length=1)
    """When each appeared, in seconds from the first. None if it never did."""
    duration: float
    repeated: bool
    words: tuple[str, ...]
    first_key_time: float
    response_time: float
    confidence: int | None = Field(default=None, ge=1)

    def playback(self, fps: float) -> Playback:
        """Count the late and dropped frames, against the one that came soonest after its time.

        The first is not judged: it stands still until the browser has started the movie.
        """
        numbered = list(enumerate(self.frames))[1:]
        delays = [time - number / fps for number, time in numbered if time is not None]
        soonest = min(delays, default=0)
        late = [delay - soonest for delay in delays if delay - soonest > _LATE]
        n_missing = len(numbered) - len(delays)
        n_dropped = n_missing + sum(delay * fps >= 1 for delay in late)
        flips = [math.nan if time is None else time for time in (*self.frames, self.duration)]
        return Playback(tuple(self.time + flip for flip in flips), n_missing + len(late), n_dropped)


class Recruitment(_Sent):
    """What the page's address said of the person, in Prolific's terms. It is private."""

    model_config = ConfigDict(str_strip_whitespace=True)

    id: str
    study_id: str
    session_id: str


class Booth(_Sent):
    """A subject's own computer."""

    system: str
    browser: str
    versions: dict[Literal["eigenlips", "jspsych"], str] = Field(min_length=2)
    movies: Literal["mp4", "webm"]
    screen_pixels: tuple[int, int]
    pixels_per_cm: float


class Start(_Sent):
    """The sitting was begun, or taken up again."""

    what: Literal["start"]
    time: Time
    booth: Booth


class HeadphoneCheck(_Sent):
    """One attempt at the headphone check."""

    what: Literal["headphones"]
    time: Time
    right: int
    passed: bool


class Attention(_Sent):
    """The subject left the window or the full screen, or came back. The names are jsPsych's."""

    what: Literal["blur", "focus", "fullscreenenter", "fullscreenexit"]
    time: Time


class OnlineSitting(_Sent):
    """One person's sitting in a browser, as far as it has arrived."""

    sitting_id: str = Field(pattern="^[0-9a-f]{32}$")
    began: Time
    stimuli: str = Field(pattern="^[0-9a-f]{12}$")
    """A checksum of all the export's stimuli."""
    recruitment: Recruitment
    settings: SittingSettings
    order: Order
    booth: Booth
    """At the first start."""
    answers: dict[str, str]
    """To the lab's questions."""
    log: tuple[
        Annotated[Response | Start | HeadphoneCheck | Attention, Field(discriminator="what")], ...
    ]

    @model_validator(mode="after")
    def _responses_fit_the_order(self) -> Self:
        clips = self.order.clips
        tested = clips[self.order.n_before :]
        if not tested or len(set(tested)) < len(tested):
            raise ValueError("the test is empty, or has a clip twice")
        if max(self.responses, default=0) >= len(clips):
            raise ValueError("a response is to no trial")
        return self

    @property
    def responses(self) -> dict[int, Response]:
        """By place. If a trial was somehow answered twice, the first answer counts."""
        responses = [entry for entry in self.log if isinstance(entry, Response)]
        # A page that was left between an answer and its rating may have sent it with and without.
        responses.sort(key=lambda response: (response.time, response.confidence is None))
        return {response.place: response for response in reversed(responses)}

    @property
    def n_done(self) -> int:
        """How many test responses have arrived."""
        return sum(place >= self.order.n_before for place in self.responses)

    @property
    def headphones(self) -> str:
        """``"passed"`` or ``"failed"``, or nothing if there was no check."""
        checks = [entry.passed for entry in self.log if isinstance(entry, HeadphoneCheck)]
        if not checks:
            return ""
        return "passed" if any(checks) else "failed"


def read_results(sources: Iterable[Path]) -> list[OnlineSitting]:
    """Gather the uploads of each sitting. A damaged upload is named in a warning, and left out.

    Parameters
    ----------
    sources : iterable of Path
        Text or JSON files, zip archives, or folders of those. Each must hold some results.

    Returns
    -------
    list of OnlineSitting
        In the order in which they began, each with its whole log.
    """
    uploads: dict[str, list[OnlineSitting]] = {}
    for source in sources:
        if not source.exists():
            raise InputError(f"{source} does not exist. Check its name.")
        found = [upload for name, text in _texts(source) for upload in _uploads(name, text)]
        if not found:
            raise InputError(
                f"{source} is not a study, and holds no results of `eigenlips export --online`. "
                "Give a booth's copy of the study, JATOS's export of the result data, DataPipe's "
                "files, or the files that subjects saved."
            )
        for upload in found:
            uploads.setdefault(upload.sitting_id, []).append(upload)
    sittings = []
    for parts in uploads.values():
        entries = {entry.model_dump_json(): entry for part in parts for entry in part.log}
        log = sorted(entries.values(), key=lambda entry: entry.time)
        sittings.append(parts[0].model_copy(update={"log": tuple(log)}))
    return sorted(sittings, key=lambda sitting: (sitting.began, sitting.sitting_id))


def _texts(source: Path) -> Iterator[tuple[str, str]]:
    """Yield the name and the content of each text file in a file, an archive or a folder."""
    if source.is_dir():
        for path in sorted(source.rglob("*")):
            if path.is_file() and _may_hold_results(path.name):
                yield from _texts(path)
    elif source.suffix.lower() in _ARCHIVES or zipfile.is_zipfile(source):
        yield from _unpacked(str(source), source, _MOST_NESTING)
    else:
        _check_size(str(source), source.stat().st_size)
        yield str(source), read_text(source)


def _unpacked(name: str, file: Path | io.BytesIO, nesting: int) -> Iterator[tuple[str, str]]:
    try:
        with zipfile.ZipFile(file) as archive:
            members = [m for m in archive.infolist() if _may_hold_results(m.filename)]
            _check_size(name, sum(member.file_size for member in members))
            for member in members:
                inner, content = f"{name}/{member.filename}", archive.read(member)
                if not inner.lower().endswith(_ARCHIVES):
                    yield inner, content.decode(errors="replace")
                elif nesting:
                    yield from _unpacked(inner, io.BytesIO(content), nesting - 1)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{name} cannot be unpacked ({error}). Download it again.") from error


def _may_hold_results(name: str) -> bool:
    return name.lower().endswith(_TEXTS + _ARCHIVES) and not is_clutter(PurePosixPath(name).name)


def _check_size(name: str, size: int) -> None:
    if size > _MOST_BYTES:
        raise InputError(f"{name} holds over 1 GB. Export the results in parts, and merge each.")


def _uploads(name: str, text: str) -> Iterator[OnlineSitting]:
    """Yield each upload in a text, whatever lies between them."""
    for beginning in _BEGINNING.finditer(text):
        try:
            content, _ = json.JSONDecoder().raw_decode(text, beginning.start())
            if isinstance(version := content.get("format_version"), int) and version > VERSION:
                raise InputError(f"{name} was made by a later eigenlips. Upgrade eigenlips.")
            yield OnlineSitting.model_validate(content)
        except (json.JSONDecodeError, RecursionError, ValidationError):
            line = text.count("\n", 0, beginning.start()) + 1
            _log.warning(
                "%s, line %d, is cut short or altered, and is left out. Download it again.",
                name,
                line,
            )
