import pytest

from eigenlips import corpus, recognition
from eigenlips.errors import InputError

TAKES = ["take1.mp4", "take2.mp4"]
MISTAKES = [
    ("recordings", corpus.import_recordings, TAKES, "clips"),
    ("store", corpus.import_recordings, "talker", None),
    ("labels", lambda: corpus.import_recordings("talker", "clips", labels=TAKES)),
    ("path", corpus.find_recordings, TAKES),
    ("path", corpus.read_video, TAKES),
    ("path", lambda: next(corpus.iter_frames(TAKES))),
    ("path", corpus.read_labels, None),
    ("recording", corpus.find_words, TAKES),
    ("recording", corpus.find_word_list, TAKES),
    ("recording", corpus.read_sound, TAKES),
    ("folder", corpus.write_synthetic_talker, 3),
    ("store", corpus.write_contact_sheet, corpus.Corpus([], []), None, "sheet", []),
    ("store", recognition.track_lips, [], None),
]


@pytest.mark.parametrize("mistake", MISTAKES, ids=[mistake[0] for mistake in MISTAKES])
def test_what_is_no_path_is_named(mistake):
    name, function, *arguments = mistake
    with pytest.raises(InputError, match=f"^{name} must be a path, .*, but is "):
        function(*arguments)
