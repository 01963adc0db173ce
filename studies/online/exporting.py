"""`export --online`: a folder that runs the study in a browser."""

from pathlib import Path

import pandas as pd

from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.experiments.online import site
from eigenlips.experiments.online.script import check_design, make_script
from eigenlips.experiments.settings import SittingSettings
from eigenlips.stimuli.export.copies import write_movies
from eigenlips.stimuli.export.programs import WIDTH
from eigenlips.storage.files import StrPath
from eigenlips.storage.outputs import deliver, staging
from eigenlips.storage.wav import write_wav
from eigenlips.study.destinations import check_destination
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.running import Report, locked, log, run_step
from eigenlips.study.records.private import keep_settings
from eigenlips.study.sittings.noise import study_noise
from eigenlips.study.sittings.plans import sitting_settings, stimuli_to_show
from eigenlips.study.sound_inputs import has_sound
from eigenlips.study.steps.exporting import check_width

_NOISE_SECONDS = 10
_WITH_ANSWERS = ("conditions.js", "manifest.csv")


def export_online(
    study: Study | StrPath,
    folder: StrPath | None = None,
    *,
    width: int = WIDTH,
    jspsych: StrPath | None = None,
    report: Report = log.info,
) -> str:
    """Bring the stimuli up to date, and write a folder that runs the study in a browser.

    Parameters
    ----------
    study : Study or path
        The study. Its ``[online]`` table says where the results go.
    folder : path, optional
        By default, the study's ``derivatives/online``. An earlier export there is replaced.
    width : int
        Of the movies, in pixels. Their size on the screen is that of ``[sitting.display]``.
    jspsych : path, optional
        A folder that npm installed the pinned jsPsych in. The page gets a copy, in place of
        loading it from the web.
    report : callable
        Takes each line on what was done.

    Returns
    -------
    str
        What was written, and what to do with it.

    Examples
    --------
    >>> study = eigenlips.Study("demo").variant(stimuli={"items_per_condition": 1})
    >>> print(export_online(study, "site", width=64))
    Exported 6 stimuli ...
    """
    study = as_study(study)
    settings = study.settings
    folder = study.path("derivatives/online") if folder is None else folder
    folder = as_path("folder", folder).resolve()
    check_width(width)
    check_destination(folder, study)
    _refuse_answers_in(folder)
    fastest = max(condition.fps or 0 for condition in settings.stimuli.crossed)
    check_design(settings.sitting, fastest, study.file)  # before any stimuli are made for it
    library = None if jspsych is None else site.find_jspsych(as_path("jspsych", jspsych))
    with locked(study), staging(folder) as staged:
        run_step(study, "stimuli", report=report)
        manifest, practice = stimuli_to_show(study)
        check_design(settings.sitting, manifest["fps"].max(), study.file)
        script = make_script(
            manifest,
            practice,
            _with_consent(study),
            settings.vocabulary,
            settings.online,
            seed=settings.seed,
            has_sound=has_sound(study),
        )
        write_movies(
            study.stimuli,
            pd.concat([manifest, practice]),
            staged,
            width=width,
            encodings=site.ENCODINGS,
            filter=sitting_settings(study).display.filter,
        )
        if has_sound(study):
            noise, rate = study_noise(study, _NOISE_SECONDS)
            write_wav(staged / "sounds" / "volume.wav", noise, rate)
            site.write_headphone_check(staged, settings.seed)
        site.write_site(staged, script, library)
        if settings.online.results == "jatos":
            site.write_jatos_archive(staged, study.root.name, script["stimuli"])
        keep_settings(study, script["stimuli"])
        deliver(staged, folder, "online", names=site.FILES, last="index.html")
    return "\n".join(
        [
            f"Exported {len(manifest)} stimuli and {len(practice)} for practice to {folder}.",
            _what_next(study, folder, n_lists=len(script["lists"])),
            "Add ?pilot to the page's address for a try-out that stores nothing. Leave the stimuli "
            "as they are until the results are merged.",
        ]
    )


def _refuse_answers_in(folder: Path) -> None:
    for name in _WITH_ANSWERS:
        for table in folder.rglob(name):
            raise InputError(
                f"{table} has the answers, and subjects could read it there. Choose another "
                "folder for the page with -o."
            )


def _with_consent(study: Study) -> SittingSettings:
    """Return the sitting's settings. Online, no one is there to ask for consent in person."""
    settings = sitting_settings(study)
    if settings.consent.information:
        return settings
    log.warning(
        "[sitting.consent] has no information, so the page asks for consent with a general text. "
        "Put your ethics board's approved text there."
    )
    information = (study.settings.online.text.information,)
    consent = settings.consent.model_copy(update={"information": information})
    return settings.model_copy(update={"consent": consent})


def _what_next(study: Study, folder: Path, n_lists: int) -> str:
    results = study.settings.online.results
    if results == "jatos":
        return f"Import {folder / site.JATOS_ARCHIVE} into JATOS."
    if results == "datapipe":
        text = "Put that folder on a web host, and turn on data collection in DataPipe."
        lists = f" Turn on condition assignment there too, with {n_lists} conditions."
    else:
        text = (
            "Put that folder on a web host, or open its index.html. Each subject saves a file; to "
            "have it sent to JATOS or DataPipe, set [online] results."
        )
        lists = f" Lists are drawn by lot, unless a link names one: ?list=0 to ?list={n_lists - 1}."
    return text + lists if n_lists > 1 else text
