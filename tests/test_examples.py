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


@pytest.fixture(scope="module")
def demo(demo_study, copy_folder, tmp_path_factory):
    """One demo for all the examples, as a reader has. So its lips are tracked once."""
    return copy_folder(demo_study.root, tmp_path_factory.mktemp("examples") / "demo")


@pytest.mark.parametrize("example", list(examples()), ids=lambda example: example.name)
def test_the_example_gives_what_it_shows(example, request, tmp_path, monkeypatch, no_figures):
    uses_demo = any('"demo' in line.source for line in example.examples)
    monkeypatch.chdir(request.getfixturevalue("demo").parent if uses_demo else tmp_path)
    example.globs |= {"eigenlips": eigenlips, "np": np, "pd": pd}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    assert not runner.run(example, out=report.append).failed, "".join(report)
