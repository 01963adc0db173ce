import numpy as np
import pytest

from eigenlips import analysis, coding, stimuli, study
from eigenlips.errors import InputError

IMAGES = np.random.default_rng(0).integers(0, 256, (30, 6, 8), dtype=np.uint8)
FITTED = coding.fit_eigenlips([IMAGES], 5)
MISTAKES = [
    ("size", coding.block_average, IMAGES, 4),
    ("size", coding.block_average, IMAGES, (4.0, 3.0)),
    ("size", coding.Reduction, "4x3"),
    ("images", coding.block_average, [IMAGES[0], IMAGES[0, :5]], (4, 3)),
    ("images", coding.stretch_contrast, "take.mp4"),
    ("grey_range", coding.stretch_contrast, IMAGES, 48),
    ("Each of batches", coding.fit_grey_range, [IMAGES / 2]),
    ("batches", coding.fit_eigenlips, IMAGES, 5),  # which would fit the images' rows
    ("n_channels", coding.fit_eigenlips, [IMAGES], 2.5),
    ("n_channels", coding.fit_eigenlips, [IMAGES], 0),
    ("n_channels", FITTED.first, "2"),
    ("images", FITTED.encode, IMAGES[0]),
    ("images", FITTED.encode, IMAGES.transpose(0, 2, 1)),  # as many pixels, in other places
    ("eigenlips", coding.rms_errors, coding.PCACoder(), IMAGES),
    ("channels", coding.worst_block_errors, FITTED, IMAGES, [4, 2]),
    ("channels", coding.worst_block_errors, FITTED, IMAGES, [9]),
    ("largest", coding.worst_block_errors, FITTED, IMAGES, [2], 7),
    ("explained", coding.find_knee, []),
    ("frames", stimuli.encode_stimulus, IMAGES / 2, 25),
    ("frames", stimuli.encode_stimulus, IMAGES[0], 25),
    ("fps", stimuli.encode_stimulus, IMAGES, 0),
    ("sample_rate", stimuli.encode_stimulus, IMAGES, 25, np.zeros(9)),
    ("sound", stimuli.encode_stimulus, None, 0, np.full(9, 2.0), 8000),
    ("settings", stimuli.lay_out, {"conditions": ["original"]}),
    ("Each of utterances", stimuli.Pool.gather, ["take"], ["one"], stimuli.StimulusSettings()),
    ("report", lambda: study.build("nowhere", report=True)),
    ("The study", study.status, None),
    ("recordings", study.init, "nowhere", ["take1.mp4", "take2.mp4"]),
    ("recordings", study.train, ["take1.mp4", "take2.mp4"]),
    ("folder", study.analyze_shared, 3),
    ("Each of sources", analysis.read_trials, ["a.csv", "b.csv"]),
    ("Each of sources", lambda: analysis.read_trials(3, subject_from_name=True)),
    ("folder", analysis.write_results, None, 3),
    ("inputs", lambda: analysis.write_results(None, "nowhere", inputs=3)),
    ("paths", study.analyze_tables, 3, "nowhere"),
    ("Each of paths", study.analyze_tables, [3], "nowhere"),
    ("output", study.analyze_tables, "a.csv", None),
    ("cache", study.load_examples, "nowhere", 3),
    ("landmarks", lambda: study.track("nowhere", "out", landmarks=3)),
    ("path", stimuli.read_stimulus, IMAGES),
    ("path", FITTED.save, None),
    ("path", coding.PCACoder.load, FITTED),
]


@pytest.mark.parametrize("mistake", MISTAKES, ids=[mistake[0] for mistake in MISTAKES])
def test_a_wrong_argument_is_named_with_what_it_should_be(mistake):
    name, function, *arguments = mistake
    with pytest.raises(InputError, match=f"^{name} must be .*, but is "):
        function(*arguments)
