"""Whole sittings in Chromium, from the export to the report."""

import time

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy.io import wavfile

from eigenlips.experiments.online import site
from eigenlips.study import read_responses

PID = "5f8d0c1e2b3a4d5e6f708192"
FROM_PROLIFIC = f"?PROLIFIC_PID={PID}&STUDY_ID=60aa11&SESSION_ID=61bb22"
NO_H264 = "HTMLMediaElement.prototype.canPlayType = (type) => type.includes('webm') ? 'maybe' : ''"


@pytest.fixture
def export(cli, jspsych, tmp_path):
    def run(study, *options):
        options = options or ("--jspsych", jspsych)
        cli("export", study.root, "--online", "-o", tmp_path / "site", "--width", 32, *options)
        return tmp_path / "site"

    return run


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_sitting_on_jatos_with_a_reload_is_all_right_in_the_report(
    study, edit, export, serve, person, cli, tmp_path
):
    jatos, prolific = serve("jatos"), serve("host")
    completion = f"{prolific.address}/submissions/complete?cc=C0DE"
    question = {"name": "job", "text": "<img src=x onerror=boom()> Job?"}
    optional = {"name": "hand", "text": "Hand?", "choices": ["left", "right"], "optional": True}
    study = edit(
        study,
        online={"results": "jatos", "completion_link": completion},
        sitting={"questions": [question, optional]},
    )
    folder = export(study)
    jatos.import_study(folder / "study.jzip")
    subject = person(study, folder)
    subject.open(jatos.link + FROM_PROLIFIC)
    jatos.session, jatos.version = {"eigenlips_subjects": 1}, 1  # someone else was quicker
    subject.agree()
    subject.keys(question["text"], "=naïve 学生\n")
    subject.keys("Hand?", "2\n")
    subject.begin()
    subject.answer(1 + 3)
    subject.sees("Type what")  # the fourth clip has been seen, and the third answer not yet sent
    subject.page.reload()
    subject.begin()
    subject.answer(2)
    subject.page.close()  # in the middle of the last block
    wait_until(lambda: '"place":5' in jatos.runs[0]["results"][-1])
    assert "5 of 6 trials" in cli("merge", study.root, jatos.export_text(tmp_path / "results.txt"))
    subject.open(jatos.link + FROM_PROLIFIC)
    subject.begin()
    subject.answer(1)
    subject.page.wait_for_url(completion)
    assert [run["state"] for run in jatos.runs] == ["STARTED", "FINISHED"]
    assert jatos.session == {"eigenlips_subjects": 2}

    said = cli("merge", study.root, jatos.export_archive(tmp_path / "results.zip"))
    assert "6 of 6 trials, finished" in said
    assert "nothing new" in cli("merge", study.root, jatos.export_text(tmp_path / "results.txt"))
    trials = read_responses(study)
    assert trials["trial"].tolist() == [1, 2, 3, 4, 5, 6] and trials["online"].all()
    assert trials["repeated"].tolist()[:5] == [False, False, False, True, False]
    assert set(trials["stim_file"]) == set(study.load_manifest().query("list == '1'")["stim_file"])
    assert set(trials["job"]) == {"=naïve 学生"} and (trials["response_time"] > 0).all()
    assert set(trials["hand"]) == {"right"}
    assert len(read_responses(study, practice=True)) == 1

    cli("analyze", study.root)
    accuracy = pd.read_csv(study.results / "accuracy.csv").query("observer == 'human'")
    assert accuracy[["accuracy", "trials"]].to_numpy().tolist() == [[1, 3], [1, 3]]
    assert pd.read_csv(study.results / "trials.csv").query("observer == 'human'")["online"].all()
    report = BeautifulSoup(study.report.read_text(encoding="utf-8"), "html.parser")
    [row] = [r.get_text() for r in report.select("tr") if "(online)" in r.get_text()]
    assert "100.0" in row and "online, as lossy video" in report.get_text()
    files = [path for path in study.root.rglob("*") if path.is_file()]
    with_id = [path for path in files if PID.encode() in path.read_bytes()]
    assert with_id == [study.root / "private" / "online-ids.tsv"]


def test_datapipe_loses_nothing_to_failed_uploads_and_a_closed_tab(
    study, edit, export, serve, person, cli, jspsych, monkeypatch, tmp_path
):
    pipe, prolific, network = serve("datapipe", 2), serve("host"), serve("host", jspsych)
    library = f"{network.address}/jspsych/dist/index.browser.min.js"
    monkeypatch.setattr(site, "JSPSYCH_ADDRESS", library)
    online = {"results": "datapipe", "datapipe_id": "abc123", "datapipe_address": pipe.address}
    online |= {"completion_link": prolific.address + "/done?who={id}"}
    online |= {"declined_link": prolific.address + "/declined"}
    study = edit(study, online=online, sitting={"practice": False})
    folder = export(study, "--jobs", 1)
    link = serve("host", folder).address + "/" + FROM_PROLIFIC

    subject = person(study, folder)
    subject.open(link)
    subject.keys("You may stop", " ")
    subject.keys("Do you agree", "2\n")
    subject.page.wait_for_url("**/declined")
    assert not (pipe.files or pipe.n_asked or subject.context.storage_state()["origins"])

    subject.open(link)
    subject.agree()
    subject.begin()
    subject.answer(1)
    subject.page.close()
    wait_until(lambda: pipe.files)
    assert "1 of 6 trials" in cli("merge", study.root, pipe.download(tmp_path / "files"))

    pipe.faults = ["refused", "stored unsaid", *["refused"] * 9]
    subject.open(link)
    subject.begin()
    subject.answer(2)
    first_tab = subject.page
    subject.open(link)
    first_tab.get_by_text("open in another tab").wait_for()
    first_tab.close()
    subject.begin()
    subject.answer(3)
    subject.sees("could not be sent")
    assert "2 of 6 trials" in cli("merge", study.root, pipe.download(tmp_path / "files"))
    pipe.faults = []
    subject.page.get_by_text("Try again", exact=True).click()
    subject.page.wait_for_url(f"**/done?who={PID}")
    assert "Trials added: 4" in cli("merge", study.root, pipe.download(tmp_path / "files"))
    trials = read_responses(study)
    assert trials["trial"].tolist() == [1, 2, 3, 4, 5, 6]
    assert (trials["response"] == trials["target"]).all() and pipe.n_asked == 1

    subject.open(link)  # someone who has finished cannot sit again
    subject.page.wait_for_url(f"**/done?who={PID}")

    network.folder = tmp_path / "altered"
    altered = network.folder / "jspsych" / "dist" / "index.browser.min.js"
    altered.parent.mkdir(parents=True)
    altered.write_bytes((jspsych / "jspsych/dist/index.browser.min.js").read_bytes() + b";")
    stranger = person(study, folder)
    stranger.open(link)
    stranger.sees("initJsPsych is not defined")


def pass_or_fail_headphones(subject, *, right):
    """Find each tone by the difference between the ears, and give that burst or the next."""
    for _ in range(6):
        subject.sees("Which burst")
        _, sound = wavfile.read(subject.played())
        place = np.abs(np.diff(sound.astype(int))).reshape(3, -1).sum(axis=1).argmax()
        subject.keys("Which burst", str((place + (not right)) % 3 + 1))


def test_a_study_with_sound_training_and_ratings_goes_to_a_file(
    study, edit, export, serve, person, cli, tmp_path
):
    stimuli = {"conditions": ["original-snr-4"], "items": "words", "items_per_condition": 2}
    sitting = {"confidence": ["Guess", "Sure"], "practice": False, "feedback_seconds": 30}
    sitting |= {"training": {"blocks": 1, "trials": 1}}
    sitting |= {"display": {"width_degrees": 8, "distance_cm": 57, "screen_width_cm": 50}}
    stimuli |= {"assignment": "different"}
    study = edit(study, stimuli=stimuli, sitting=sitting, vocabulary={"open": True})
    folder = export(study)
    link = serve("host", folder).address

    def reach_the_second_attempt(subject, address):
        subject.open(address)
        subject.agree()
        subject.sees("bank card")
        subject.page.get_by_role("slider").fill("428")  # so 50 pixels to a centimetre
        for screen in ("bank card", "57 cm", "Set the volume", "three bursts"):
            subject.keys(screen, " ")
        pass_or_fail_headphones(subject, right=False)
        subject.keys("once more", " ")

    subject = person(study, folder)
    subject.context.add_init_script(NO_H264)
    reach_the_second_attempt(subject, f"{link}/?PROLIFIC_PID=speakers")
    pass_or_fail_headphones(subject, right=False)
    subject.sees("needs headphones")
    subject.page.reload()  # which gives no third attempt
    subject.sees("needs headphones")

    reach_the_second_attempt(subject, link)
    pass_or_fail_headphones(subject, right=True)
    subject.keys("Press Space to begin", " ")
    subject.keys("Training, block 1", " ")
    subject.keys("Type what", "<b>x\n")
    subject.keys("How sure", "1")
    subject.keys("You answered: <b>x", " ")
    subject.keys("The practice is over", " ")
    for _ in range(2):
        subject.sees("Type what")
        movie = subject.played()
        subject.keys("Type what", subject.targets[movie.stem].upper() + "\n")
        subject.keys("How sure", "2")
    assert movie.suffix == ".webm"
    assert subject.page.evaluate("player.style.width") == "398.583px"  # 2 × 57 × tan 4° = 7.97 cm
    with subject.page.expect_download() as download:
        subject.page.get_by_text("Save the file").click()
    subject.page.get_by_text("Done").click()
    subject.sees("That is the end")

    download.value.save_as(tmp_path / download.value.suggested_filename)
    cli("merge", study.root, tmp_path / download.value.suggested_filename)
    trials = read_responses(study)
    assert trials["response"].tolist() == trials["target"].tolist() and len(trials) == 2
    assert set(trials["confidence"]) == {2} and set(trials["headphone_check"]) == {"passed"}
    assert not study.path("private/online-ids.tsv").exists()
