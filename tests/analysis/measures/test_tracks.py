import numpy as np
import pandas as pd
import pytest
from drawn_trials import draw_tracks, draw_trials

from eigenlips.analysis import AnalysisSettings, analyze, contrast, pilot_components, write_results
from eigenlips.errors import InputError

QUICK = AnalysisSettings(mixed_model_subjects=0)


@pytest.fixture(scope="module")
def tracks():
    thresholds = {"none": -10, "pca5-test": -14, "original": -40}
    return draw_tracks(np.random.default_rng(0), thresholds, subjects=6)


def test_tracks_give_thresholds_and_no_accuracy(tracks, tmp_path, no_figures):
    results = analyze(tracks)
    assert not {"accuracy", "contrasts", "effects", "curves", "consistency"} & set(results.tables)
    by_track = results.tables["tracks"].groupby("track")
    assert by_track["threshold"].mean()["none"] == pytest.approx(-10, abs=1.5)
    assert by_track["threshold"].count()["original"] == 0
    assert set(by_track.get_group("original")["flag"]) == {"ran to the hardest level"}
    assert "ran to the hardest level" in write_results(results, tmp_path).read_text()
    assert "adaptive tracks" in results._repr_html_()


@pytest.mark.parametrize("subjects", [0, 3])
def test_fixed_trials_beside_tracks_are_analysed_as_if_alone(tracks, subjects, tmp_path):
    rng = np.random.default_rng(0)
    machine = draw_trials(rng, {"none-snr-12": 0.4, "none-snr-8": 0.7}, subjects=0, machines=1)
    people = draw_trials(rng, {"original": 0.6, "pca5-test": 0.4}, subjects=3)
    fixed = pd.concat([machine, people]) if subjects else machine
    alone, together = analyze(fixed, QUICK), analyze(pd.concat([tracks, fixed]), QUICK)
    for name in ("accuracy", "contrasts", "consistency"):
        pd.testing.assert_frame_equal(together.tables[name], alone.tables[name])
    assert "Trials of people on adaptive tracks" in write_results(together, tmp_path).read_text()


def test_accuracy_on_tracks_is_refused_to_a_contrast_and_to_a_plan(tracks):
    with pytest.raises(InputError, match="adaptive tracks"):
        contrast(tracks, "none-snr-10", "none-snr-12")
    with pytest.raises(InputError, match="adaptive tracks"):
        pilot_components(tracks)


def test_a_track_that_was_broken_off_early_has_no_threshold(tracks):
    begun = tracks[tracks["trial"] <= 8].assign(finished=False)
    assert set(analyze(begun).tables["tracks"]["flag"]) == {"broken off"}


def test_damaged_track_columns_get_a_message(tracks):
    with pytest.raises(InputError, match="no column named level"):
        analyze(tracks.drop(columns="level"))
    with pytest.raises(InputError, match="not among its track_levels"):
        analyze(tracks.assign(track_levels="-24; -22"))
