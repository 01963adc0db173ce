"""Putting new results in place of old ones, and in place of nothing else."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from eigenlips.errors import InputError
from eigenlips.files import atomic, inside, load_json, save_json, sha256

INDEX = ".eigenlips-results.json"
"""Lists the files that were written here, with their checksums."""
_RESULT = re.compile(r"\w+\.(csv|html)|figures/\w+\.(png|pdf)")


def deliver(
    staged: Path, folder: Path, *, last: str, inputs: Sequence[Path], overwrite: bool
) -> None:
    """Copy the `staged` files into `folder`, ending with `last`, and remove older results."""
    index = folder / INDEX
    listed = load_json(index, "results", 1).get("files", {}) if index.exists() else {}
    old = {name: sums for name, sums in listed.items() if _RESULT.fullmatch(name)}
    new = {
        path.relative_to(staged).as_posix(): [sha256(path)]
        for path in sorted(staged.rglob("*.*"), key=lambda path: (path.name == last, path))
    }
    paths = {name: inside(folder, name, named_in=index) for name in old | new}
    there = {name: path for name, path in paths.items() if path.exists()}
    read = {name for name, path in there.items() if any(map(path.samefile, inputs))}
    ours = {name for name in there.keys() - read if sha256(there[name]) in old.get(name, ())}
    for name in new:
        if name in read or (name in there and name not in ours and not overwrite):
            raise InputError(
                f"{paths[name]} is not a result as eigenlips wrote it, so it will not be "
                "overwritten. Move it, or choose another folder with -o."
            )

    def record(files: dict[str, list[str]]) -> None:
        save_json(index, "results", 1, {"files": files})

    # Until the last file is in place, either version of each one is ours.
    record({name: old.get(name, []) + new.get(name, []) for name in sorted(ours | set(new))})
    for name in ours - set(new):
        paths[name].unlink()
    for name in new:
        with atomic(paths[name]) as partial:
            shutil.copyfile(staged / name, partial)
    record(new)
