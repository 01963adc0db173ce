"""The ``[stimuli]`` table of ``study.toml``."""

from eigenlips.settings import Section


class StimulusSettings(Section):
    """The items and the conditions that they are shown in."""


DESIGNS = {"brooke-1": StimulusSettings(), "brooke-2": StimulusSettings()}
