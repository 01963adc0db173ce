import json
import subprocess
import sys

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence

from eigenlips.errors import InputError
from eigenlips.stimuli import read_manifest, read_stimulus
from eigenlips.stimuli.export.programs import export_set
from eigenlips.storage.files import save_json, write_text


@pytest.fixture
def few(demo_study):
    return read_manifest(demo_study.manifest)[:4]


def test_the_export_is_the_same_set_enlarged(study_copy, cli):
    assert "36 stimuli" in cli("export", study_copy.root, "--width", 128)
    folder = study_copy.root / "derivatives" / "export"
    table, manifest = pd.read_csv(folder / "conditions.csv"), read_manifest(study_copy.manifest)
    columns = ["stim_file", "condition", "item", "target"]
    assert table[columns].to_numpy().tolist() == manifest[columns].to_numpy().tolist()
    for row in table.itertuples():
        frames, fps = read_stimulus(study_copy.stimuli / row.stim_file)
        with av.open(folder / row.movie_file) as container:
            video = container.streams.video[0]
            assert (video.codec_context.name, video.pix_fmt) == ("h264", "yuv420p")
            assert video.average_rate == fps and "synthetic" in container.metadata["comment"]
            decoded = np.array([f.to_ndarray(format="gray") for f in container.decode()], float)
        assert np.sqrt(np.square(decoded - frames.repeat(4, 1).repeat(4, 2)).mean()) < 2

    with Image.open(folder / "conditions.gif") as gif:
        assert gif.width == 4 * 198 - 6
        durations = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert sum(durations) >= 1000 and all(duration % 40 == 0 for duration in durations)


def test_a_browser_loads_the_table_and_plays_the_greys(demo_study, few, page, tmp_path):
    export_set(demo_study.stimuli, few, few[:0], tmp_path / "out", width=384)
    (tmp_path / "out" / "try.html").write_text('<script src="conditions.js"></script><video>')
    page.goto((tmp_path / "out" / "try.html").as_uri())
    assert page.evaluate("eigenlips_conditions.map(t => t.target)") == few["target"].tolist()
    page.evaluate("document.querySelector('video').src = eigenlips_conditions[0].movie_file")
    page.wait_for_function("document.querySelector('video').readyState >= 2")
    (tmp_path / "shot.png").write_bytes(page.locator("video").screenshot())
    shown = np.asarray(Image.open(tmp_path / "shot.png").convert("L"), float)[6::12, 6::12]
    first = read_stimulus(demo_study.stimuli / few["stim_file"][0])[0][0]
    assert np.abs(shown - first).mean() < 1.5


def test_psychopy_reads_every_name_as_text(demo_study, few, need, tmp_path):
    need(sys.version_info < (3, 13), "PsychoPy")
    names = ["007", "[1 + 1]", "null", "take 2"]
    export_set(demo_study.stimuli, few.assign(item=names), few[:0], tmp_path / "out", width=64)
    script = (
        "import json; from psychopy.data import importConditions; "
        "print(json.dumps([t['item'] for t in importConditions('conditions.csv')]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "out")
    assert json.loads(printed.splitlines()[-1]) == ["'007", "'[1 + 1]", "'null", "take 2"]


def test_each_list_has_a_table(demo_study, few, tmp_path):
    rotated = few.assign(list=["0", "1", "1", ""])
    export_set(demo_study.stimuli, rotated, few[:0], tmp_path, width=64)
    assert [len(pd.read_csv(tmp_path / f"conditions_list{n}.csv")) for n in (0, 1)] == [2, 3]


def test_an_export_replaces_an_export_and_nothing_else(study_copy, few, cli, tmp_path):
    folder = tmp_path / "out"
    export = ["export", study_copy.root, "--width", 32, "-o"]
    write_text(folder / "conditions.csv", "mine")
    assert "will not be overwritten" in cli(*export, folder, status=2)
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]

    save_json(folder / "export.json", "export", 1, {})  # as version 0.1.0 left it
    write_text(folder / "task.psyexp", "mine")
    cli(*export, folder)
    assert len(pd.read_csv(folder / "conditions.csv")) == 36
    assert (folder / "task.psyexp").exists() and not (folder / "export.json").exists()

    (folder / ".partial-0123" / "movies").mkdir(parents=True)  # as a kill leaves it
    cli(*export, folder)
    assert not list(folder.glob(".partial-*"))

    assert "among the recordings" in cli(*export, study_copy.recordings / "x", status=2)
    with pytest.raises(InputError, match="has changed"):
        export_set(study_copy.stimuli, few.assign(sha256="0"), few[:0], tmp_path / "x", width=64)
