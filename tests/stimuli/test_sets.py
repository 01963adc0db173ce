import time
from dataclasses import replace

import numpy as np

from eigenlips import parallel
from eigenlips.coding import Coding, Reduction, fit_eigenlips
from eigenlips.coding.views import Footage
from eigenlips.corpus.clips import Word, find_utterances
from eigenlips.stimuli import Item, Renderer, StimulusSettings, read_stimulus
from eigenlips.stimuli.sets import render_set


def test_a_take_that_many_items_share_is_cut_again_once(make_clip, tmp_path, monkeypatch):
    cuts = []

    def cut_each_frame(clip, *_):
        cuts.append(clip.name)
        time.sleep(0.1)  # long enough for every other worker to miss the stored view
        return (np.full((6, 8, 3), number, np.uint8) for number in range(200))

    monkeypatch.setattr("eigenlips.corpus.mouth.recutting.cut_each_frame", cut_each_frame)
    words = tuple(Word("one", start, start + 0.2) for start in (0, 2, 4, 6))
    utterances = find_utterances([replace(make_clip("take", ""), words=words)])
    items = [Item(utterance.name, tuple(utterance.tokens())) for utterance in utterances]
    eigenlips = fit_eigenlips([np.random.default_rng(0).normal(100, 9, (9, 3, 4))], 2)
    codings = {(None, (4, 3)): Coding(Reduction((4, 3), (0, 255)), eigenlips)}
    renderer = Renderer(codings, (4, 3), 25, hold=0, footage=Footage(tmp_path / "views"))
    settings = StimulusSettings(conditions=["original-colour"], items="words")

    with parallel.workers(4):
        manifest, _ = render_set([items], [], renderer, settings, tmp_path)

    assert cuts == ["take"]
    files = manifest.sort_values("item")["stim_file"]
    shown = [read_stimulus(tmp_path / file).frames[:, 0, 0, 0].tolist() for file in files]
    assert shown == [list(range(first, first + 5)) for first in (0, 50, 100, 150)]
