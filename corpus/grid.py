"""Fetching a talker of the GRID corpus from its Zenodo record."""

import re
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

import pooch
import requests

from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.parallel import progress
from eigenlips.storage.files import StrPath, atomic, fingerprint, load_json, save_json, write_text

RECORD = "https://zenodo.org/api/records/3625687"

CREDIT = """\
The GRID audio-visual speech corpus, https://doi.org/10.5281/zenodo.3625687
Licence: Creative Commons Attribution 4.0 (CC BY 4.0), https://creativecommons.org/licenses/by/4.0/
Cite: Cooke, M., Barker, J., Cunningham, S. & Shao, X. (2006). An audio-visual corpus for speech \
perception and automatic speech recognition. Journal of the Acoustical Society of America, 120(5), \
2421-2424."""

_ALIGNMENTS = "alignments.zip"
_LARGEST_MEMBER = 50_000_000  # bytes; a clip has about 400,000
_TIMEOUT = 60  # seconds without an answer

Members = dict[str, zipfile.ZipInfo]


def download_grid(
    talker: int, folder: StrPath = "grid", *, cache: StrPath | None = None, record: str = RECORD
) -> Path:
    """Fetch one talker's videos and word times from the GRID corpus (about 400 MB).

    The archives are checked against the checksums that the record lists. Files that are in the
    folder already are left alone.

    Parameters
    ----------
    talker : int
        From 1 to 34. Talker 21 has no video.
    folder : path
        Gets a folder ``sN`` for the talker.
    cache : path, optional
        Where the archives are kept. The default is the system's cache folder.
    record : str
        The address of the Zenodo record in its API, or of a mirror.

    Returns
    -------
    Path
        The talker's folder.
    """
    if talker not in range(1, 35) or talker == 21:
        raise InputError(f"GRID has no video of talker {talker}. Choose from 1 to 34, but not 21.")
    cache = as_path("cache", cache or pooch.os_cache("eigenlips") / "grid")
    target = as_path("folder", folder) / f"s{talker}"
    listing = _list_record(record, cache)
    paths = [_fetch(name, listing, record, cache) for name in (_ALIGNMENTS, f"s{talker}.zip")]
    try:
        with zipfile.ZipFile(paths[0]) as alignments, zipfile.ZipFile(paths[1]) as videos:
            clips = max(_by_folder(videos, "mpg"), key=len, default={})
            times = _times_of(clips, _by_folder(alignments, "align"), paths[1])
            for name in progress(sorted(clips), "Unpacking"):
                if name in times:
                    _unpack(alignments, times[name], target / f"{name}.align")
                _unpack(videos, clips[name], target / f"{name}.mpg")
    except zipfile.BadZipFile as error:
        raise InputError(f"An archive in {cache} is damaged ({error}). Delete it.") from error
    write_text(target / "CREDIT.md", CREDIT + "\n")
    return target


def _list_record(record: str, cache: Path) -> dict[str, str]:
    """Return each file's checksum. The list is kept, so that the cache serves with no network."""
    kept = cache / f"record-{fingerprint(record)[:12]}.json"
    if kept.is_file():
        return dict(load_json(kept, "zenodo-record", 1)["checksums"])
    try:
        response = requests.get(record, timeout=_TIMEOUT)
        response.raise_for_status()
        checksums = {file["key"]: file["checksum"] for file in response.json()["files"]}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{record} did not answer with a Zenodo record. Try later.") from error
    except OSError as error:
        raise InputError(
            f"{record} cannot be reached ({error}). Check the connection, and try again."
        ) from error
    save_json(kept, "zenodo-record", 1, {"checksums": checksums})
    return checksums


def _fetch(name: str, checksums: dict[str, str], record: str, cache: Path) -> Path:
    if not checksums.get(name):
        raise InputError(f"{record} lists no {name}. Choose another talker, or try later.")
    address = f"{record}/files/{name}/content"
    downloader = pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty(), chunk_size=2**16, timeout=_TIMEOUT
    )
    try:
        return Path(pooch.retrieve(address, checksums[name], name, cache, downloader=downloader))
    except requests.RequestException as error:
        raise InputError(
            f"{address} could not be fetched ({error}). Check the connection, and try again."
        ) from error
    except ValueError as error:
        raise InputError(
            f"{address} does not have the checksum that the record lists, and was discarded. "
            "Try again."
        ) from error


def _by_folder(archive: zipfile.ZipFile, suffix: str) -> list[Members]:
    """The files of each folder by clip name. Only plain names pass, so none can lead elsewhere."""
    folders: dict[str, Members] = defaultdict(dict)
    for member in archive.infolist():
        match = re.fullmatch(rf"(.*/)?([a-z0-9]{{6}})\.{suffix}", member.filename)
        if match and member.file_size <= _LARGEST_MEMBER:
            folders[match[1]][match[2]] = member
    return list(folders.values())


def _times_of(clips: Members, folders: list[Members], videos: Path) -> Members:
    """The record files some alignments under another talker, but no two share their sentences."""
    times = max(folders, key=lambda folder: len(folder.keys() & clips.keys()), default={})
    if len(times.keys() & clips.keys()) <= 0.9 * len(clips):
        raise InputError(
            f"No folder of {_ALIGNMENTS} has the word times of the clips in {videos}. "
            "Choose another talker."
        )
    return times


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> None:
    if not path.exists():
        with atomic(path) as partial:
            partial.write_bytes(archive.read(member))
