"""Every statistic of a trial table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from eigenlips.analysis.inference.bootstrap import Bootstrap
from eigenlips.analysis.inference.mixed import MixedModel, fit_mixed_model
from eigenlips.analysis.inference.planned import planned_contrasts
from eigenlips.analysis.measures.accuracy import accuracy_by, accuracy_by_condition
from eigenlips.analysis.measures.confusions import MAX_VOCABULARY, Confusions, j_factors
from eigenlips.analysis.measures.consistency import error_consistency
from eigenlips.analysis.measures.curves import fit_curves
from eigenlips.analysis.measures.items import item_accuracy, item_agreement
from eigenlips.analysis.measures.permutation import confusion_tests
from eigenlips.analysis.measures.visemes import visemes
from eigenlips.analysis.report.wording import listed, who
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.caveats import gaps, without_errors
from eigenlips.analysis.trials.flags import says
from eigenlips.analysis.trials.preparation import prepare
from eigenlips.analysis.trials.scored import Scores, present
from eigenlips.errors import InputError
from eigenlips.seeds import stream
from eigenlips.vocabulary import Vocabulary

MAX_CONDITIONS = 200
MAX_MACHINES = 50


@dataclass(frozen=True)
class Background:
    """What a study knows that its trials do not say."""

    methods: tuple[str, ...] = ()
    """Paragraphs on the stimuli, the sittings and the machines."""
    notes: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    """Those of the design, whether or not there are trials of them."""
    variance: pd.DataFrame | None = None
    """The ``variance`` that each count of ``channels`` accounts for."""
    clips: Mapping[tuple[str, str], Path] = field(default_factory=dict)
    """The stimulus file of each condition and item."""


@dataclass(frozen=True)
class Results:
    """What `analyze` found."""

    tables: dict[str, pd.DataFrame]
    """By the name of their CSV files: ``accuracy``, ``contrasts``, ``consistency`` and so on."""
    notes: list[str]
    """What was mended or left out, and what could not be computed."""
    scores: Scores
    confusions: Confusions | None
    models: dict[str, MixedModel]
    synthetic: bool
    """Whether the talker is."""
    settings: AnalysisSettings
    background: Background

    @property
    def lead(self) -> str:
        """The observer whom the findings are about: people, or else whoever stands in for them."""
        return self.scores.observers[0]

    def rows(self, table: str, **values: object) -> pd.DataFrame:
        """Return the rows of a table that have these values. An absent table has none."""
        rows = self.tables.get(table, pd.DataFrame())
        for column, value in values.items():
            rows = rows[rows[column] == value] if len(rows) else rows
        return rows


def analyze(
    trials: pd.DataFrame,
    settings: AnalysisSettings | None = None,
    *,
    vocabulary: Vocabulary | None = None,
    seed: int = 1,
    background: Background | None = None,
) -> Results:
    """Score a trial table and compute all its statistics. `write_results` makes the report."""
    settings, background = settings or AnalysisSettings(), background or Background()
    vocabulary = vocabulary or Vocabulary()
    prepared = prepare(trials, settings, vocabulary)
    table, subjects, scores = prepared.table, prepared.subjects, prepared.scores
    _check(scores, [*background.conditions, *present(scores.trials["condition"])], settings)
    notes = [*background.notes, *prepared.notes]
    notes += gaps(scores, list(background.conditions)) + without_errors(scores)

    bootstrap = Bootstrap(scores.trials, stream(seed, "bootstrap"))
    tables = {
        "trials": table,
        "subjects": subjects,
        "accuracy": accuracy_by_condition(scores),
        "accuracy_by_position": accuracy_by(scores.words, "position", whole=False),
        "accuracy_by_word": accuracy_by(scores.words, "target", whole=False),
        "accuracy_by_subject": accuracy_by(scores.trials, "subject"),
        "accuracy_by_item": item_accuracy(scores),
        "contrasts": (contrasts := planned_contrasts(scores, settings)),
        "curves": fit_curves(scores, bootstrap, background.variance),
        "consistency": error_consistency(scores, bootstrap),
        "item_agreement": item_agreement(scores, bootstrap),
        "j_factors": j_factors(scores, bootstrap),
    }
    confusions = None
    if scores.scoring != "position":
        notes.append("Confusions are computed only for words that are scored by position.")
    elif scores.words["target"].nunique() <= MAX_VOCABULARY:
        confusions = Confusions(scores, vocabulary)
        tables |= _confusion_tables(confusions, scores, contrasts, seed)
    else:
        notes.append(f"Confusions are not computed for more than {MAX_VOCABULARY} different words.")
    models = _mixed_models(scores, settings.mixed_model_subjects, seed, notes)
    tables |= _model_tables(models, contrasts)

    if synthetic := bool(says(table, "synthetic", True).any()):
        tables = {
            name: rows if "synthetic" in rows else rows.assign(synthetic=True)
            for name, rows in tables.items()
        }
    return Results(tables, notes, scores, confusions, models, synthetic, settings, background)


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


def _confusion_tables(
    confusions: Confusions, scores: Scores, contrasts: pd.DataFrame, seed: int
) -> dict[str, pd.DataFrame]:
    groups = [(name, *v) for name in scores.observers for v in visemes(confusions.matrix(name))]
    return {
        "confusion_matrices": confusions.matrices(),
        "confused_pairs": confusions.commonest(),
        "matrix_tests": confusion_tests(confusions, contrasts, seed),
        "information": confusions.information(),
        "visemes": pd.DataFrame(groups, columns=["observer", "words", "within"]),
    }


def _mixed_models(scores: Scores, most: int, seed: int, notes: list[str]) -> dict[str, MixedModel]:
    models = {}
    for panel in scores.panels if most else ():
        trials = scores.trials[scores.trials["observer"] == panel]
        try:
            model = models[panel] = fit_mixed_model(trials, most, stream(seed, "mixed model"))
        except InputError as error:
            notes.append(f"The mixed model cannot be computed for {who(panel)}: {error}.")
            continue
        if (subjects := trials["s"].nunique()) > most:
            notes.append(
                f"The mixed model for {who(panel)} is fitted to a random {most} of the "
                f"{subjects:,} subjects. All other results use them all."
            )
        if left := [c for c in present(trials["condition"]) if c not in model.conditions]:
            notes.append(
                f"The mixed model for {who(panel)} leaves out {listed(left)}, where the words were "
                "all right or all wrong."
            )
    return models


def _model_tables(
    models: dict[str, MixedModel], contrasts: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    if not models:
        return {}
    pairs = contrasts.loc[contrasts["family"] == "conditions", ["observer", "a", "b"]]
    terms = {panel: model.terms() for panel, model in models.items()}
    return {
        "mixed_model": pd.concat(terms, names=["observer"]).reset_index("observer"),
        "mixed_contrasts": pd.concat(
            model.contrasts(pairs[pairs["observer"] == panel]) for panel, model in models.items()
        ),
    }
