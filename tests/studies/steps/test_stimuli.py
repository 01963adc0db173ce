"""The `code` and `stimuli` steps, on the synthetic talker."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

import eigenlips
from eigenlips.coding import block_average, stretch_contrast
from eigenlips.conditions import Condition
from eigenlips.corpus.clips import find_utterances
from eigenlips.errors import InputError
from eigenlips.parallel import workers
from eigenlips.stimuli import read_manifest, read_stimulus
from eigenlips.storage.files import sha256
from eigenlips.study import load_clips, load_coders, variance_curve
from eigenlips.study.pipeline.coder_inputs import coder_inputs
from eigenlips.study.settings import Settings
from eigenlips.study.steps.coders import code_study
from eigenlips.study.steps.stimuli import render_study


def change(study, **tables):
    content = study.settings.model_dump()
    for name, values in tables.items():
        content[name] = content[name] | values if isinstance(values, dict) else values
    study.settings = Settings(**content)


def checksums(folder):
    return {path.name: sha256(path) for path in folder.iterdir()}


def seen(study):
    """Let a subject begin."""
    path = study.root / "sub-01" / "beh" / "sub-01_task-digits_events.tsv"
    path.parent.mkdir(parents=True)
    name = read_manifest(study.manifest)["stim_file"][0]
    path.write_text(f"onset\tduration\tstim_file\n0\t1\t{name}\n")


def test_stimuli_are_what_a_plain_script_makes_of_the_manifests_trace(demo_study):
    manifest, clips = read_manifest(demo_study.manifest), load_clips(demo_study)
    coders, by_name = load_coders(demo_study), {clip.name: clip for clip in clips}
    [(low, high)] = map(json.loads, set(manifest["grey_range"]))

    def reduce(frames):
        images = stretch_contrast(block_average(frames, (32, 24)), (low, high))
        return images.reshape(-1, 768).astype(float)

    train = [u for u in find_utterances(clips) if u.name in coders.train]
    spans = [(u.clip, u.clip.span(u.words[0].start - 0.2, u.words[-1].end + 0.2)) for u in train]
    pixels = np.concatenate([reduce(clip.frames[span]) for clip, span in spans])
    y, x = np.mgrid[:24, :32]
    oval = (((y - 11.5) / 12) ** 2 + ((x - 15.5) / 16) ** 2 <= 1).ravel()
    scores = PCA(50, svd_solver="covariance_eigh").fit_transform(pixels[:, oval])
    mean = pixels.mean(axis=0)
    basis = np.linalg.qr(np.linalg.lstsq(scores, pixels - mean)[0].T).Q
    shares = (pixels @ basis).var(axis=0) / pixels.var(axis=0).sum()
    basis = basis[:, np.argsort(-shares)]
    curve = variance_curve(demo_study)["variance"]
    assert np.allclose(curve, np.sort(shares)[::-1].cumsum(), atol=1e-9)

    assert not coders.train & coders.test and len(manifest) == 36
    for row in manifest.itertuples():
        [name], [(first, stop)] = json.loads(row.recordings), json.loads(row.source_frames)
        expected = reduce(by_name[name].frames[first:stop])
        if channels := Condition.parse(row.condition).channels:
            codes = (expected - mean) @ basis[:, :channels]
            expected = (mean + codes @ basis[:, :channels].T).clip(0, 255)
            assert (name in coders.test) == row.condition.endswith("test")
            assert sha256(demo_study.root / row.coder) == row.coder_sha256
        frames, fps = read_stimulus(demo_study.stimuli / row.stim_file)
        assert (len(frames), fps, row.synthetic, row.spliced) == (row.frames, 25, True, False)
        assert sha256(demo_study.stimuli / row.stim_file) == row.sha256
        misses = np.abs(frames[4:-4].reshape(-1, 768) - expected)
        assert misses.max() < 0.501
        assert row.target.split() == [word.text for word in by_name[name].words]


def test_each_measurement_is_a_table_and_a_figure(demo_study):
    for name in ("variance", "training-size", "worst-block", "rms-error", "specimen"):
        stem = demo_study.coder_results / name
        assert pd.read_csv(stem.with_suffix(".csv"))["synthetic"].all()
        assert stem.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
        assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    table = pd.read_csv(demo_study.coder_results / "variance.csv").dropna()
    assert table[["resolution", "channels", "paper"]].to_numpy().tolist() == [
        *(["16x12", 10, 0.8], ["24x18", 12, 0.8], ["32x24", 14, 0.8], ["32x24", 15, 0.83])
    ]


def test_a_moved_study_makes_the_same_bytes_on_one_core(demo_study, study_copy):
    shutil.rmtree(study_copy.stimuli)
    (study_copy.coder_results / "mine.png").write_text("mine")
    with workers(1):
        code_study(study_copy)
        render_study(study_copy)
    (study_copy.coder_results / "mine.png").unlink()
    assert checksums(study_copy.stimuli) == checksums(demo_study.stimuli)
    assert checksums(study_copy.coder_results) == checksums(demo_study.coder_results)


def test_a_new_set_replaces_the_old_and_spares_other_files(study_copy):
    (study_copy.stimuli / "mine.mkv").write_text("mine")
    change(study_copy, stimuli={"items": "words", "items_per_condition": 4, "hold": 0.2})
    render_study(study_copy)
    manifest, practice = read_manifest(study_copy.manifest), read_manifest(study_copy.practice)
    listed = {*manifest["stim_file"], *practice["stim_file"], "mine.mkv"}
    assert {path.name for path in study_copy.stimuli.glob("*.mkv")} == listed
    assert len(manifest) == 24 and not manifest["target"].str.contains(" ").any()


def test_a_set_that_was_seen_is_restored_but_never_replaced(study_copy):
    seen(study_copy)
    before, settings = checksums(study_copy.stimuli), study_copy.settings
    lost, changed, *_ = sorted(study_copy.stimuli.glob("*.mkv"))
    lost.unlink()
    changed.write_bytes(b"other")
    damaged = checksums(study_copy.stimuli)

    change(study_copy, stimuli={"hold": 0.4})
    with pytest.raises(InputError, match="Subjects have seen"):
        render_study(study_copy)
    assert checksums(study_copy.stimuli) == damaged
    shutil.move(study_copy.stimuli, study_copy.root / "aside")
    with pytest.raises(InputError, match="Subjects have seen"):
        render_study(study_copy)

    study_copy.settings = settings
    render_study(study_copy)
    assert checksums(study_copy.stimuli) == before
    shutil.rmtree(study_copy.stimuli)
    shutil.move(study_copy.root / "aside", study_copy.stimuli)
    assert "Restored 2 files" in render_study(study_copy)
    assert checksums(study_copy.stimuli) == before


def test_talkers_have_coders_of_their_own_in_a_crossed_rotated_design(tmp_path):
    for seed, talker in enumerate(("ann", "bo")):
        eigenlips.corpus.write_synthetic_talker(tmp_path / "in" / talker, 10, seed)
    design = {
        "conditions": ["pca3-test"],
        "extra_resolutions": [[8, 6]],
        "extra_frame_rates": [12.5],
        "assignment": "rotated",
        "items": "spliced",
        "words_per_item": 2,
        "items_per_condition": 2,
    }
    coder = {"talkers": "separate", "channels": 3, "resolution": [16, 12]}
    study = eigenlips.study.init(tmp_path / "study", tmp_path / "in", stimuli=design, coder=coder)
    with workers(2):  # so each talker's coders are fitted in a process of their own
        eigenlips.study.run_step(study, "stimuli")
    manifest = read_manifest(study.manifest)
    assert (pd.crosstab(manifest["list"], manifest["condition"]) == np.full((4, 4), 2)).all(
        axis=None
    )
    assert set(manifest["talker"]) == {"ann", "bo"} and manifest["spliced"].all()
    for row in manifest.itertuples():
        assert f"talker-{row.talker}/{row.width}x{row.height}" in row.coder
        assert all(name.startswith(row.talker) for name in json.loads(row.recordings))
        frames, fps = read_stimulus(study.stimuli / row.stim_file)
        assert frames.shape[2] == (8 if "8x6" in row.condition else 16)
        assert fps == (12.5 if "fps" in row.condition else 25)
    assert (study.coder_results / "talker-bo" / "coder.html").exists()


def test_only_settings_that_matter_to_the_coder_are_its_inputs():
    def inputs(**stimuli):
        return coder_inputs(Settings(recordings=".", stimuli=stimuli))

    conditions = ["original", "pca7-train", "pca40-test"]
    assert inputs() == inputs(items_per_condition=9, hold=1, fps=50, conditions=conditions)
    assert inputs(extra_resolutions=[[8, 6]])["resolutions"] == [(32, 24), (8, 6)]
    assert inputs(conditions=["pca60-test", "original"])["channels"] == 60


def test_mistakes_are_named(study_copy, no_figures):
    change(study_copy, coder={"resolution": (140, 120)})
    with pytest.raises(InputError, match=r"140x120 is finer .* 96x72"):
        code_study(study_copy)
    change(study_copy, coder={"resolution": (32, 24)}, stimuli={"items_per_condition": 25})
    with pytest.raises(InputError, match=r"study.toml: There are too few tokens"):
        render_study(study_copy)
    (study_copy.coders / "32x24.npz").write_bytes(b"")
    with pytest.raises(InputError, match=r"32x24.npz is missing or has changed"):
        render_study(study_copy)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("stim_file", "../study.toml", "outside"),
        ("frames", "many", "line 2: frames is 'many'"),
        ("fps", "0", "frame rate"),
        ("sha256", "abc", "checksum"),
        ("format_version", "2", "version"),
    ],
)
def test_a_bad_manifest_is_refused(demo_study, tmp_path, column, value, message):
    table = pd.read_csv(demo_study.manifest, dtype=str)
    table.loc[0, column] = value
    table.to_csv(tmp_path / "manifest.csv", index=False)
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path / "manifest.csv")


def test_names_that_a_spreadsheet_took_for_numbers_get_their_zeros_back(demo_study, tmp_path):
    table = pd.read_csv(demo_study.manifest, dtype=str)[:3]
    table["utterances"] = ['["007"]', '["01/take"]', '["007"]']
    table["item"], table["talker"] = ["7", "01/take", "8"], ["", "1", ""]
    table.to_csv(tmp_path / "manifest.csv", index=False)
    rows = read_manifest(tmp_path / "manifest.csv")
    assert rows["item"].tolist() == ["007", "01/take", "8"]
    assert rows["talker"].tolist() == ["", "01", ""]
