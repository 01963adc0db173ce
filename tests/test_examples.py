"""The examples in docstrings, run as doctests."""

import doctest
import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eigenlips

PACKAGE = Path(eigenlips.__file__).parent


def sources(folder):
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            yield from sources(path)
        elif path.suffix == ".py":
            yield path


def examples():
    for path in sources(PACKAGE):
        if ">>> " in path.read_text(encoding="utf-8"):
            parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
            module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
            yield from (test for test in doctest.DocTestFinder().find(module) if test.examples)


@pytest.mark.parametrize("example", list(examples()), ids=lambda example: example.name)
def test_the_example_gives_what_it_shows(
    example, request, copy_folder, tmp_path, monkeypatch, without_figures
):
    if any('"demo' in line.source for line in example.examples):
        copy_folder(request.getfixturevalue("demo_study").root, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    example.globs |= {"eigenlips": eigenlips, "np": np, "pd": pd}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    with without_figures():
        assert not runner.run(example, out=report.append).failed, "".join(report)
