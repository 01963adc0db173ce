"""The ``[analysis]`` table of ``study.toml``."""

from typing import Literal

from pydantic import Field

from eigenlips.settings import Section


class AnalysisSettings(Section):
    """The statistics and the report."""

    margin: float = Field(default=0.05, gt=0, lt=1)
    """The largest difference in the proportion of words right that still counts as "the same".
    0.05 is five percentage points. Choose it before you see the results."""
    contrasts: tuple[tuple[str, str], ...] = ()
    """The pairs of conditions to compare, such as [["pca15-train", "pca5-train"]]. If empty: the
    pairs that differ in one factor, and each coded condition against its original."""
    groups: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Groups of subjects to compare, such as { deaf = ["01", "02"], hearing = ["03", "04"] }."""
    group_by: str | None = Field(default=None, examples=["hearing"])
    """In place of groups: the column of participants.tsv that has each subject's group."""
    scoring: Literal["position", "keywords", "whole"] | None = Field(
        default=None, examples=["whole"]
    )
    """Each word in its place, the words in any order, or the whole answer. If it is left out:
    position, or keywords for an open set."""
    features: dict[str, dict[str, tuple[str, ...]]] = Field(
        default_factory=dict, examples=[{"lips": {"shut": ["ba", "ma"], "open": ["da", "ga"]}}]
    )
    """For each feature, the words of each of its classes. The information transmitted is given
    for each. If empty, consonants in IPA or SAMPA get place, manner and voicing."""
    threshold_target: float | None = Field(default=None, gt=0, lt=1, examples=[0.8])
    """The score at which a curve's threshold is read. If it is left out: that which the adaptive
    tracks seek, or without tracks 0.5."""
    threshold_score: Literal["words", "answer"] | None = Field(default=None, examples=["answer"])
    """Whether that is a share of the words, or of whole answers. If it is left out: as the
    adaptive tracks are scored, or without tracks the words."""
    sound_alone: str | None = Field(default=None, examples=["no-face"])
    """The level of a factor that the visual benefit is measured from. A study needs none."""
    picture_alone: str | None = Field(default=None, examples=["muted"])
    """The level of that factor which has no speech to hear. A study needs none."""
    drop_timing_faults: bool = False
    """Whether to leave out the trials whose clip did not play on time. They are counted in the
    report either way."""
    mixed_model_subjects: int = Field(default=100, ge=0, le=10_000)
    """The most subjects that the mixed model is fitted to. Of more than this it takes a random
    sample, and says so; every other statistic uses them all. 0 skips the model."""
    mixed_model_slopes: int = Field(default=2, ge=0, le=6)
    """The most correlated random slopes of subjects, and of items. Each one more makes the fit
    about twice as slow."""
