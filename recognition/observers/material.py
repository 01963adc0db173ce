"""All that a study's training examples are made from, and which coder they go through."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

from eigenlips.coding.settings import CoderSettings
from eigenlips.coding.training import CoderData, fit_codings, fit_recut_coding
from eigenlips.recognition.lucey.outlines import EstimatedLips
from eigenlips.stimuli.design.pool import Pool
from eigenlips.stimuli.rendering import Renderer


@dataclass(frozen=True, eq=False)
class TrainingMaterial:
    """All that a study's training examples are made from.

    Attributes
    ----------
    pool : Pool
        The study's utterances, and its words.
    renderer : Renderer
        What made the stimuli.
    coder_settings : CoderSettings
        How its coders were fitted.
    coder_training : collection of str
        The names of the utterances that they were fitted to.
    """

    pool: Pool
    renderer: Renderer
    coder_settings: CoderSettings
    coder_training: Collection[str]

    def renderer_without(self, talker: str, seed: int) -> Renderer:
        """Return a renderer like the study's, in which nothing is fitted to one talker.

        The stimuli are those that people see, whatever coder made them. But training images that
        went through a coder or a grey range of a held-out talker would tell of that talker's face.

        Parameters
        ----------
        talker : str
            Who is held out. The result is for showing the others.
        seed : int
            The study's.

        Returns
        -------
        Renderer
        """
        if self.coder_settings.talkers == "separate":  # each of the others has their own already
            return self.renderer
        others = [
            utterance
            for utterance in self.pool.utterances
            if utterance.name in self.coder_training and utterance.clip.talker != talker
        ]
        sizes = [self.renderer.resolution, *(size for _, size in self.renderer.codings)]
        codings = fit_codings(
            others,
            resolutions=list(dict.fromkeys(sizes)),
            channels=max(len(coding.eigenlips) for coding in self.renderer.codings.values()),
            contrast=self.coder_settings.contrast,
            focus=self.coder_settings.focus,
            seed=seed,
        )
        refit = partial(
            fit_recut_coding,
            others,
            footage=self.renderer.footage,
            grey_range=codings[0].reduction.grey_range,
            focus=self.coder_settings.focus,
        )
        recut = {view: len(c.eigenlips) for (_, view), c in self.renderer.recut_codings.items()}
        lips = self.renderer.estimated_lips
        if isinstance(lips, EstimatedLips):
            lips = EstimatedLips.fit([CoderData(None, others, [])], lips.tracked)
        return replace(
            self.renderer,
            codings={(None, coding.reduction.size): coding for coding in codings},
            recut_codings={(None, view): refit(view, channels=n) for view, n in recut.items()},
            estimated_lips=lips,
        )
