"""Every statistic of a trial table."""

from collections.abc import Collection
from typing import Protocol, runtime_checkable

import pandas as pd

from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.effects import effects
from eigenlips.analysis.inference.jackknife import Blocks
from eigenlips.analysis.inference.planned import condition_pairs, planned_contrasts
from eigenlips.analysis.inference.senses import Senses
from eigenlips.analysis.measures import mixed_models
from eigenlips.analysis.measures.accuracy import accuracy_by_condition, breakdowns
from eigenlips.analysis.measures.benefit import benefit_tables
from eigenlips.analysis.measures.confidence import confidence_tables
from eigenlips.analysis.measures.confusions import MAX_VOCABULARY, Confusions
from eigenlips.analysis.measures.consistency import error_consistency
from eigenlips.analysis.measures.consonants import alone_in_their_vowels
from eigenlips.analysis.measures.curves import curve_tables
from eigenlips.analysis.measures.features import choose_features, feature_information
from eigenlips.analysis.measures.information import information
from eigenlips.analysis.measures.items import item_accuracy, item_agreement
from eigenlips.analysis.measures.j_factor import j_factors
from eigenlips.analysis.measures.matrix_tests import matrix_tests
from eigenlips.analysis.measures.thresholds import find_sweeps, threshold_tables
from eigenlips.analysis.measures.times import time_tables
from eigenlips.analysis.measures.tracks import describe_tracks, subjects_tracks
from eigenlips.analysis.measures.visemes import visemes
from eigenlips.analysis.measures.visits import visit_tables
from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.results import Background, Results
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.caveats import gaps, without_errors
from eigenlips.analysis.trials.cells import present
from eigenlips.analysis.trials.flags import says
from eigenlips.analysis.trials.preparation import prepare
from eigenlips.analysis.trials.scored import Scores
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary

MAX_CONDITIONS = 200
MAX_MACHINES = 50
MEASURES = (
    *("thresholds", "breakdowns", "effects", "contrasts", "curves", "times", "agreement"),
    *("confusions", "matrix tests", "features", "mixed model"),
)
"""What `measure` can be asked for, besides the accuracies."""


@runtime_checkable
class _Study(Protocol):
    """`eigenlips.Study`, which this layer cannot import."""

    def load_results(self) -> Results: ...


def analyze(
    trials: pd.DataFrame | _Study,
    settings: AnalysisSettings | None = None,
    *,
    vocabulary: Vocabulary | None = None,
    seed: int = 1,
    background: Background | None = None,
) -> Results:
    """Score a trial table and compute all its statistics. `write_results` makes the report.

    Parameters
    ----------
    trials : DataFrame or Study
        A trial table, as `read_trials` returns it. A study brings its own trials, and the other
        arguments too.
    settings : AnalysisSettings, optional
    vocabulary : Vocabulary, optional
        The words and their other spellings.
    seed : int
        For the permutation tests, and for the mixed model's sample of a very large study.
    background : Background, optional

    Returns
    -------
    Results

    Examples
    --------
    >>> results = analyze(eigenlips.analysis.read_trials("demo/results/trials.csv"))
    >>> results
    <Results: ... trials of a synthetic talker in 6 conditions, by simulated observers...>
    >>> list(results.tables["accuracy"].columns[:5])
    ['observer', 'condition', 'accuracy', 'ci_low', 'ci_high']
    """
    if not isinstance(trials, pd.DataFrame):
        has_arguments = (settings, vocabulary, seed, background) != (None, None, 1, None)
        return _of_study(trials, has_arguments)
    return measure(trials, MEASURES, settings, vocabulary, seed, background)


def measure(
    trials: pd.DataFrame,
    wanted: Collection[str],
    settings: AnalysisSettings | None = None,
    vocabulary: Vocabulary | None = None,
    seed: int = 1,
    background: Background | None = None,
) -> Results:
    """Do as `analyze` does, for the `wanted` `MEASURES` alone: a simulation needs only a few."""
    settings, background = settings or AnalysisSettings(), background or Background()
    vocabulary = vocabulary or Vocabulary()
    prepared = prepare(trials, settings, vocabulary)
    scores = prepared.scores
    _check(scores, [*background.conditions, *present(scores.trials["condition"])], settings)
    notes = [*background.notes, *prepared.notes]
    notes += gaps(scores, list(background.conditions)) + describe_tracks(scores)
    tracks = list(subjects_tracks(scores))
    design = Design.of(scores.fixed or scores)
    tables = {"trials": prepared.table, "subjects": prepared.subjects}
    if tracks:
        tables["tracks"] = pd.DataFrame(track.row() for track in tracks)

    sweeps = []
    if "thresholds" in wanted:
        sweeps = find_sweeps(scores, tracks, settings)
        senses = Senses.of(Design.of(scores), settings)
        tables |= threshold_tables(sweeps, senses, scores.observers[0])
        tables |= benefit_tables(scores, sweeps, senses)
        tables |= visit_tables(scores, sweeps) | confidence_tables(scores)

    confusions, specifications, models = None, {}, {}
    if fixed := scores.fixed:
        notes += without_errors(fixed)
        tables |= _accuracy_tables(fixed, design, wanted, settings, background, notes)
        if "confusions" in wanted and (
            confusions := _confusions(fixed, settings, vocabulary, notes)
        ):
            tables |= _confusion_tables(confusions, fixed.observers)
            lead = fixed.observers[0]
            if "matrix tests" in wanted:
                tables["matrix_tests"] = matrix_tests(confusions, tables["contrasts"], lead, seed)
            if "features" in wanted:
                tables |= _feature_tables(confusions, fixed, settings, vocabulary, notes)
        if "mixed model" in wanted:
            specifications = mixed_models.specifications(fixed, design, settings, seed, notes)
            models = mixed_models.fitted(specifications, notes)
            specifications |= {panel: model.specification for panel, model in models.items()}
            tables |= mixed_models.model_tables(models, tables["contrasts"])

    if synthetic := bool(says(prepared.table, "synthetic", True).any()):
        for name, table in tables.items():
            tables[name] = table if "synthetic" in table else table.assign(synthetic=True)
    return Results(
        tables=tables,
        notes=notes,
        scores=scores,
        design=design,
        tracks=tracks,
        sweeps=sweeps,
        confusions=confusions,
        specifications=specifications,
        models=models,
        synthetic=synthetic,
        settings=settings,
        background=background,
    )


def _of_study(study: object, has_arguments: bool) -> Results:
    if not isinstance(study, _Study):
        raise InputError(
            f"analyze takes a trial table or a Study, not a {type(study).__name__}. For a file, "
            "call analyze(read_trials(path)). For a study's folder, analyze(eigenlips.Study(path))."
        )
    if has_arguments:
        raise InputError(
            "A study is analysed with its own settings. Call analyze(study) with no other "
            "argument, and make changes under [analysis] in its study.toml."
        )
    return study.load_results()


def _check(scores: Scores, conditions: list[str], settings: AnalysisSettings) -> None:
    counts = {
        "conditions": (len(set(conditions)), MAX_CONDITIONS),
        "machines": (len(scores.machines), MAX_MACHINES),
    }
    for noun, (count, limit) in counts.items():
        if count > limit:
            raise InputError(
                f"The trial table has {count:,} {noun}, and the limit is {limit}. Check that its "
                "columns mean what their names say, or split it."
            )
    if unknown := {name for pair in settings.contrasts for name in pair} - set(conditions):
        raise InputError(
            f"The contrasts name {listed(sorted(unknown))}, but the conditions are "
            f"{listed(dict.fromkeys(conditions), 30)}. Use those names."
        )


def _accuracy_tables(
    scores: Scores,
    design: Design,
    wanted: Collection[str],
    settings: AnalysisSettings,
    background: Background,
    notes: list[str],
) -> dict[str, pd.DataFrame]:
    tables = {"accuracy": accuracy_by_condition(scores)}
    if "breakdowns" in wanted:
        tables |= breakdowns(scores) | {"accuracy_by_item": item_accuracy(scores)}
    if "effects" in wanted:
        tables["effects"] = effects(scores, design)
    if "contrasts" in wanted:  # which curves, matrix tests and the mixed model need too
        tables["contrasts"] = planned_contrasts(scores, settings)
    if "curves" in wanted:
        tables |= _curve_tables(scores, tables["contrasts"], settings, background)
    if "times" in wanted:
        tables |= time_tables(scores, design, condition_pairs(design, settings), notes)
    if "agreement" in wanted:
        blocks = Blocks(scores.trials)
        tables["consistency"] = error_consistency(scores, blocks)
        tables["item_agreement"] = item_agreement(scores, blocks)
        tables["j_factors"] = j_factors(scores, blocks)
    return tables


def _confusions(
    scores: Scores, settings: AnalysisSettings, vocabulary: Vocabulary, notes: list[str]
) -> Confusions | None:
    if scores.scoring == "position":
        if scores.words["target"].nunique() <= MAX_VOCABULARY:
            return Confusions(scores, vocabulary)
        notes.append(f"Confusions are not computed for more than {MAX_VOCABULARY} different words.")
    if settings.features:
        notes.append("Features are not analysed, since there are no confusion matrices.")
    return None


def _curve_tables(
    scores: Scores, contrasts: pd.DataFrame, settings: AnalysisSettings, background: Background
) -> dict[str, pd.DataFrame]:
    if settings.contrasts:  # a curve needs the steps between its values, whatever was chosen
        usual = planned_contrasts(scores, settings.model_copy(update={"contrasts": ()}))
        contrasts = pd.concat([contrasts, usual])
    of_conditions = contrasts[contrasts["family"] == "conditions"]
    return curve_tables(scores, of_conditions, settings.margin, background.variance)


def _confusion_tables(confusions: Confusions, observers: list[str]) -> dict[str, pd.DataFrame]:
    return {
        "confusion_matrices": confusions.matrices(),
        "confused_pairs": confusions.commonest(),
        "information": information(confusions, observers[0]),
        "visemes": visemes(confusions, observers),
    }


def _feature_tables(
    confusions: Confusions,
    scores: Scores,
    settings: AnalysisSettings,
    vocabulary: Vocabulary,
    notes: list[str],
) -> dict[str, pd.DataFrame]:
    if not (features := choose_features(settings.features, confusions, vocabulary)):
        alone = alone_in_their_vowels(confusions.targets)
        if not settings.features and 0 < 2 * len(alone) < len(confusions.targets):
            notes.append(
                f"Place, manner and voicing are not analysed, since the vowels of {listed(alone)} "
                "are in no other word, and so give the consonant away. To analyse them anyway, "
                "list the classes under [analysis.features], or with --features."
            )
        return {}
    blocks, lead = Blocks(scores.trials), scores.observers[0]
    return {
        "features": feature_information(confusions, features, blocks, lead),
        "feature_classes": pd.DataFrame(features).reset_index(names="word"),
    }
