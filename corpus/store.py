"""The folder that holds imported clips.

A clip is two arrays named after their checksum: ``<sum>.npy``, the frames, and ``<sum>.track.npy``,
each frame's affine map and whether it is usable. So a name never comes to mean other pixels. Each
recording has a record, ``<sum of its name>.json``, which is written last and says what was made
of it, and from which files and settings. ``<sum of its name>.jpg`` is one of its frames.
"""

import filecmp
import hashlib
import re
import shutil
import uuid
from array import array
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.clips import Clip, Word
from eigenlips.corpus.settings import MouthSettings
from eigenlips.errors import InputError
from eigenlips.storage import files
from eigenlips.storage.files import load_npy

_OWN = re.compile(r"([0-9a-f]{32})\.(?:npy|track\.npy|json|jpg)|\.partial-.*")
_KIND, _VERSION = "import-record", 1

Record = dict[str, dict[str, Any]]
"""A recording's ``words`` and ``picture`` facts, each with the ``stamp`` of what it came from,
and the listing of its ``files``."""


def view_file(store: Path, name: str) -> Path:
    """Return the picture of the recording `name` that the contact sheet shows."""
    return store / f"{_key(name)}.jpg"


def load_record(store: Path, name: str) -> Record:
    """Return what is known of the recording `name`, less whatever has since been lost."""
    record: Record = {"words": {}, "picture": {}, "files": {}}
    with suppress(OSError, InputError, KeyError, TypeError):
        stored = files.load_json(store / f"{_key(name)}.json", _KIND, _VERSION)
        record["words"] = dict(stored["words"])
        record["files"] = dict(stored.get("files", {}))
        if stored["bytes"] == _sizes(store, stored["picture"]):
            record["picture"] = dict(stored["picture"])
    return record


def save_record(store: Path, name: str, record: Record) -> None:
    """Store what was made of the recording `name`."""
    content = {**record, "bytes": _sizes(store, record["picture"])}
    files.save_json(store / f"{_key(name)}.json", _KIND, _VERSION, content)


def save_frames(
    store: Path,
    crops: Iterable[tuple[NDArray[np.uint8], NDArray[np.float64]]],
    usable: Callable[[], NDArray[np.bool_]],
) -> str:
    """Stream (crop, affine map) to disk, then ask which are `usable`. Return the checksum."""
    store.mkdir(parents=True, exist_ok=True)
    partial = store / f".partial-{uuid.uuid4().hex}.npy"  # its name is known only at the end
    digest, maps = hashlib.sha256(), array("f")
    try:
        with partial.open("wb", buffering=1 << 20) as file:
            for crop, to_source in crops:
                if not maps:
                    write_header(file, (0, *crop.shape))
                file.write(crop.data)
                digest.update(crop.data)
                maps.extend(to_source.ravel().tolist())
            track = np.column_stack([np.array(maps, np.float32).reshape(-1, 6), usable()])
            file.seek(0)
            write_header(file, (len(track), *crop.shape))  # NumPy pads it to leave room for this
        digest.update(track.data)
        checksum = digest.hexdigest()[:32]
        frames_path, track_path = _arrays(store, checksum)
        with files.atomic(track_path) as partial_track:
            np.save(partial_track, track)
        if not (frames_path.exists() and filecmp.cmp(partial, frames_path, shallow=False)):
            partial.replace(frames_path)  # which Windows refuses while the file is mapped
    finally:
        partial.unlink(missing_ok=True)
    return checksum


def is_intact(store: Path, checksum: str) -> bool:
    """Whether the store holds the clip with this checksum, unaltered."""
    digest = hashlib.sha256()
    try:
        for path in _arrays(store, checksum):
            digest.update(load_npy(path, mapped=True).data)
    except (FileNotFoundError, EOFError, ValueError):
        return False
    return digest.hexdigest().startswith(checksum)


def copy_clip(clip: Clip, store: Path) -> None:
    """Put a clip's arrays into another store."""
    checksum = clip.store.stem
    for old, new in zip(
        _arrays(clip.store.parent, checksum), _arrays(store, checksum), strict=True
    ):
        with files.atomic(new) as partial:
            shutil.copyfile(old, partial)


def describe_clip(clip: Clip) -> dict[str, Any]:
    """Return the JSON from which `load_clip` makes `clip` again, wherever its folders go."""
    return {
        "name": clip.name,
        "talker": clip.talker,
        "checksum": clip.store.stem,
        "fps": clip.fps,
        "synthetic": clip.synthetic,
        "copy_of": clip.copy_of,
        "words": [[word.text, word.start, word.end] for word in clip.words],
    }


def load_clip(store: Path, source: Path, facts: Mapping[str, Any], mouth: MouthSettings) -> Clip:
    """Return the clip of the recording `source` that `facts` describe."""
    frames_path, track_path = _arrays(store, facts["checksum"])
    track = load_npy(track_path)
    return Clip(
        name=facts["name"],
        talker=facts["talker"],
        source=source,
        store=frames_path,
        fps=facts["fps"],
        usable=track[:, 6] > 0,
        to_source=track[:, :6].reshape(-1, 2, 3),
        words=tuple(Word(*word) for word in facts["words"]),
        synthetic=facts["synthetic"],
        mouth=mouth,
        copy_of=facts.get("copy_of"),
    )


def load_frames(store: Path, checksum: str) -> NDArray[np.uint8]:
    """Return the frames of the clip with this checksum, mapped from disk."""
    return load_npy(_arrays(store, checksum)[0], mapped=True)


def prune(store: Path, records: Mapping[str, Record]) -> None:
    """Delete the store's own files, but for those of these recordings."""
    keep = {*map(_key, records), *(r["picture"].get("checksum", "") for r in records.values())}
    for path in store.iterdir() if store.is_dir() else ():
        if (match := _OWN.fullmatch(path.name)) and match[1] not in keep:
            if path.is_dir():  # a killed command's scratch folder
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def _key(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]


def _sizes(store: Path, picture: Mapping[str, Any]) -> list[int]:
    paths = _arrays(store, picture["checksum"]) if "checksum" in picture else ()
    return [path.stat().st_size for path in paths]


def _arrays(store: Path, checksum: str) -> tuple[Path, Path]:
    if not re.fullmatch("[0-9a-f]{32}", checksum):
        raise InputError(
            f"{store} names a clip {checksum!r}. Delete that folder, and import again."
        )
    return store / f"{checksum}.npy", store / f"{checksum}.track.npy"


def write_header(file: BinaryIO, shape: tuple[int, ...]) -> None:
    """Begin a ``.npy`` file of grey levels, whose frames are then written as they come."""
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
