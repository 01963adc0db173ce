"""A study's stored coders, and the index that lists them with their checksums and their split."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.codings import Coders, Coding
from eigenlips.coding.images import Reduction
from eigenlips.coding.views import View
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, inside, load_json, save_json, sha256
from eigenlips.study.folder import Study, as_study

if TYPE_CHECKING:
    import pandas as pd

Entry = dict[str, Any]
"""What the index holds of one coder."""

_KIND, _VERSION = "coder-index", 1


def talker_folder(talker: str | None) -> str:
    """Return how the paths of a talker's coders and measurements begin."""
    return "" if talker is None else f"talker-{talker}/"


def save_coder(study: Study, talker: str | None, view: View, coding: Coding) -> Entry:
    """Store one coder, and return its entry for the index."""
    name = f"{talker_folder(talker)}{view.name}.npz"
    path = inside(study.coders, name, named_in=study.clip_index)
    coding.eigenlips.save(path)
    entry: Entry = {
        "talker": talker,
        "grey_range": coding.reduction.grey_range,
        "file": name,
        "sha256": sha256(path),
    }
    if view.is_recut:
        entry["region"] = view.region
    return entry


def save_index(
    study: Study, entries: Sequence[Entry], train: Sequence[str], test: Iterable[str]
) -> None:
    """List the stored coders, with the names of the utterances that they saw and did not."""
    index = {"coders": entries, "train": train, "test": sorted(test)}
    save_json(study.coder_index, _KIND, _VERSION, index)


def load_coders(study: Study | StrPath) -> Coders:
    """Read a study's coders, and check that none has changed since it was fitted.

    Parameters
    ----------
    study : Study, str or path
        A study on which ``code`` has run, or its folder.

    Returns
    -------
    Coders
        Its ``codings`` by talker and resolution, and the names of its ``train`` and ``test``
        utterances. A notebook shows the eigenlips.

    Examples
    --------
    >>> load_coders("demo").codings[None, (32, 24)].eigenlips
    <Eigenlips: 50 channels of 32x24, ...>
    """
    study = as_study(study)
    fix = f"Run `eigenlips code` on {study.root}."
    if not study.coder_index.is_file():
        raise InputError(f"{study.root} has no coders yet. {fix}")
    index = load_json(study.coder_index, _KIND, _VERSION)
    codings, recut = {}, {}
    try:
        for entry in index["coders"]:
            path = inside(study.coders, entry["file"], named_in=study.coder_index)
            if not path.is_file() or sha256(path) != entry["sha256"]:
                raise InputError(f"The coder {path} is missing or has changed. {fix}")
            eigenlips = Eigenlips.load(path)
            height, width, *colours = eigenlips.mean.shape
            low, high = entry["grey_range"]
            reduction = Reduction((width, height), (int(low), int(high)))
            name = path.relative_to(study.root).as_posix()
            coding = Coding(reduction, eigenlips, name, entry["sha256"])
            if "region" in entry:
                recut[entry["talker"], View(reduction.size, entry["region"], bool(colours))] = (
                    coding
                )
            else:
                codings[entry["talker"], reduction.size] = coding
        return Coders(codings, frozenset(index["train"]), frozenset(index["test"]), recut)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{study.coder_index} is damaged. {fix}") from error


def variance_curve(study: Study | StrPath) -> pd.DataFrame:
    """Return the share of the training images' variance that each count of channels holds.

    Parameters
    ----------
    study : Study, str or path
        A study on which ``code`` has run, or its folder.

    Returns
    -------
    DataFrame
        The columns are ``channels``, from 1, and ``variance``, from 0 to 1. It is of the study's
        own resolution. Where talkers have their own coders, it is their mean.

    Examples
    --------
    >>> variance_curve("demo").head(3)["channels"].tolist()
    [1, 2, 3]
    """
    return load_coders(study).variance_curve()
