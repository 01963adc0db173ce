"""The networks against marked faces and geometry, and the build step that fetches them."""

import cmath
import csv
import runpy
import shutil
import sys
import types
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from eigenlips import corpus
from eigenlips.corpus.faces import detector, inference
from eigenlips.corpus.media.video import open_video
from eigenlips.corpus.pixels import crop_colour
from eigenlips.corpus.windows import Window

NETWORKS = Path(inference.__file__).parent / "networks"


@pytest.fixture(scope="module")
def face(data):
    with (data / "faces/outer-lips.csv").open() as file:
        name, *cells = list(csv.reader(file))[1]
    points = np.array(cells, float).reshape(-1, 2) @ [1, 1j]
    return corpus.read_video(data / "faces" / name)[0][0], points


@pytest.mark.parametrize("tilt", [0, -0.4, 0.4])
def test_the_mesh_has_the_eyes_and_lips_where_the_faces_authors_put_them(face, tilt):
    image, points = face
    view = Window(675 + 700j, 1200 * cmath.exp(1j * tilt))
    [mesh] = detector.faces_in(view.crop(image, (400, 400)))
    found = [mesh.eyes.at(-0.5), mesh.eyes.at(0.5), mesh.lips.centre]
    in_image = view.at((np.array(found) - (199.5 + 199.5j)) / 400)
    assert np.abs(in_image - [*points[:2], points[2:].mean()]).max() < 12  # of 213 between the eyes


def test_a_point_is_carried_with_a_head_that_turns_in_space(face):
    [mesh] = detector.faces_in(face[0])
    x, z, angle = mesh.points.real, mesh.depths, 0.5
    turned = replace(
        mesh,
        points=0.5 * (x * np.cos(angle) + z * np.sin(angle) + 1j * mesh.points.imag) + 40,
        depths=0.5 * (z * np.cos(angle) - x * np.sin(angle)),
    )
    assert mesh.carry(mesh.lips.centre, turned) == pytest.approx(turned.lips.centre)
    assert abs(turned.lips.across) == pytest.approx(abs(mesh.lips.across) / 2, rel=0.03)


@pytest.mark.parametrize(("space", "levels"), [(2, 1), (1, 1), (5, 2)])
def test_cropping_before_converting_gives_ffmpegs_colours(data, space, levels):
    with open_video(data / "grid/s1/bbaf2n.mp4") as video:
        frame = next(iter(video))
    frame.frame.colorspace, frame.frame.color_range = space, levels
    window = Window(160 + 190j, 150 + 20j)
    quick, plain = crop_colour(frame, window, (96, 72)), window.crop(frame.rgb(), (96, 72))
    assert np.abs(quick.astype(int) - plain).mean() < 2


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """setup.py's function, in a source tree that has no networks yet."""
    command = types.SimpleNamespace(build_py=object)
    monkeypatch.setitem(sys.modules, "setuptools", types.SimpleNamespace(setup=dict))
    monkeypatch.setitem(sys.modules, "setuptools.command.build_py", command)
    (tmp_path / "corpus/faces").mkdir(parents=True)
    script = shutil.copy(Path(__file__).parents[3] / "setup.py", tmp_path)
    monkeypatch.setenv("EIGENLIPS_NETWORKS", str(shutil.copytree(NETWORKS, tmp_path / "given")))
    return runpy.run_path(script)["fetch_networks"]


def test_a_build_takes_the_networks_from_a_named_folder(fetch, tmp_path):
    fetch()
    for path in NETWORKS.iterdir():
        assert (tmp_path / "corpus/faces/networks" / path.name).read_bytes() == path.read_bytes()


def test_a_build_refuses_an_altered_network(fetch, tmp_path):
    (tmp_path / "given/face_landmark.tflite").write_bytes(b"another")
    with pytest.raises(SystemExit, match=r"face_landmark\.tflite in .* is missing or altered"):
        fetch()
    assert not (tmp_path / "corpus/faces/networks").exists()
