"""The page's own files, its jsPsych, and the archive that JATOS imports."""

import base64
import hashlib
import json
import shutil
import uuid
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenlips import __version__
from eigenlips.corpus.media.writing import MP4, WEBM
from eigenlips.errors import InputError
from eigenlips.experiments.online.headphones import RATE, TONE_PLACES, three_bursts
from eigenlips.numerics.seeds import stream
from eigenlips.presentation.pages import write_page
from eigenlips.stimuli.sound.levels import LOUDEST
from eigenlips.storage.files import write_text
from eigenlips.storage.wav import write_wav

JSPSYCH_VERSION = "8.3.0"
JSPSYCH_ADDRESS = f"https://unpkg.com/jspsych@{JSPSYCH_VERSION}/dist/index.browser.min.js"
JSPSYCH_HASH = "sha384-PPMNzYQfqrWFhrOxhpwxXmKK+LDH//fBCLsvA/JIRHOfiuOcZ2j8wJhqo87V4R4B"
ENCODINGS = (MP4, replace(WEBM, sound_options={"b": "192k"}))
"""Each clip's two movies. Speech that lies far under its noise needs all those bits."""
JATOS_ARCHIVE = "study.jzip"
FILES = (
    r"index\.html|study\.jzip|page/[a-z]+\.(js|css)|sounds/\w+\.wav|movies/[0-9a-f]+\.(mp4|webm)"
)
"""A regular expression for the paths of the files that the folder can have."""

_TEMPLATES = Path(__file__).parent / "templates"


def find_jspsych(folder: Path) -> Path:
    """Return the pinned jsPsych's one file, from the package or a folder that npm put it in."""
    for package in (".", "jspsych", "node_modules/jspsych"):
        path = folder / package / "dist" / "index.browser.min.js"
        if path.is_file() and _integrity(path) == JSPSYCH_HASH:
            return path
    raise InputError(
        f"{folder} does not hold jsPsych {JSPSYCH_VERSION} as it was published. Get it with "
        f"`npm install --prefix FOLDER jspsych@{JSPSYCH_VERSION}`, and give that folder."
    )


def write_site(folder: Path, script: Mapping[str, Any], jspsych: Path | None) -> None:
    """Write the page that plays `script`. With no `jspsych` to copy, it loads the pinned one."""
    facts = {"version": __version__, **script}
    write_text(folder / "page" / "script.js", f"const SCRIPT = {json.dumps(facts)};\n")
    for path in (*_TEMPLATES.glob("*.js"), *_TEMPLATES.glob("*.css")):
        shutil.copyfile(path, folder / "page" / path.name)
    if jspsych:
        shutil.copyfile(jspsych, folder / "page" / "jspsych.js")
    write_page(
        folder / "index.html",
        "eigenlips.experiments.online",
        "index.html",
        published=None if jspsych else {"address": JSPSYCH_ADDRESS, "hash": JSPSYCH_HASH},
        on_jatos=script["online"]["results"] == "jatos",
        unsuitable=script["online"]["text"]["unsuitable"],
    )


def write_headphone_check(folder: Path, seed: int) -> None:
    """Write the sound of each trial of the headphone check."""
    for number, place in enumerate(TONE_PLACES):
        sound = three_bursts(place, LOUDEST, stream(seed, "headphones", number))
        # A lossy codec could change the phase between the ears.
        write_wav(folder / "sounds" / f"check{number}.wav", sound, RATE)


def write_jatos_archive(folder: Path, title: str, stimuli: str) -> None:
    """Pack the folder as a JATOS study. One of the same `stimuli` replaces it when imported."""

    def identity(part: str) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"eigenlips {stimuli} {title} {part}"))

    assets = f"eigenlips_{identity('study')[:8]}"
    component = {"title": "Sitting", "htmlFilePath": "index.html", "reloadable": True}
    # A General Multiple link lets someone who closed the tab come back.
    links = ["Jatos", "GeneralMultiple", "PersonalMultiple", "PersonalSingle"]
    batch = {"title": "Default", "allowedWorkerTypes": links}
    study = {
        "uuid": identity("study"),
        "title": "".join(letter if letter.isalnum() else " " for letter in f"eigenlips {title}"),
        "dirName": assets,
        "componentList": [{"uuid": identity("component"), "active": True, **component}],
        "batchList": [{"uuid": identity("batch"), "active": True, **batch}],
    }
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    with zipfile.ZipFile(folder / JATOS_ARCHIVE, "w") as archive:
        archive.writestr(f"{assets}.jas", json.dumps({"version": "3", "data": study}, indent=1))
        for path in files:
            archive.write(path, f"{assets}/{path.relative_to(folder).as_posix()}")


def _integrity(path: Path) -> str:
    return "sha384-" + base64.b64encode(hashlib.sha384(path.read_bytes()).digest()).decode()
