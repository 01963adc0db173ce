import pytest

from eigenlips.corpus.labels.words import read_labels
from eigenlips.errors import InputError
from eigenlips.study import Study

SLOTS = '[vocabulary.slots]\ncolour = ["blue", "red"]\ndigit = ["one", "two"]\n'


@pytest.fixture
def settings(tmp_path):
    def read(text):
        (tmp_path / "study.toml").write_text(f'recordings = "videos"\n{text}', "utf-8")
        return Study(tmp_path).settings

    return read


def test_slots_give_the_length_of_an_item(settings):
    assert settings(SLOTS).stimuli.length == 2
    assert settings(f"{SLOTS}[stimuli]\nwords_per_item = 3").stimuli.length == 2
    with pytest.raises(InputError, match=r"words_per_item is 5, but .* has 2 slots"):
        settings(f"{SLOTS}[stimuli]\nwords_per_item = 5")


def test_phonetic_labels_keep_their_letters(settings, tmp_path):
    vocabulary = settings('[vocabulary]\nwords = ["aSa", "asa", "apʰa", "a?a"]').vocabulary
    texts = ["aSa", "SIL", "asa.", "apʰa", "a?a", "aZa"]
    lines = [f"{start}.0\t{start}.5\t{text}\n" for start, text in enumerate(texts)]
    (tmp_path / "take.txt").write_text("".join(lines), "utf-8")
    words = read_labels(tmp_path / "take.txt", vocabulary)
    assert [word.text for word in words] == ["aSa", "asa", "apʰa", "a?a", "aZa"]


def test_a_study_that_was_made_with_folded_words_keeps_them(settings, tmp_path):
    text = '[vocabulary]\nwords = ["aSa", "apʰa"]'
    manifest = tmp_path / "stimuli/manifest.csv"
    manifest.parent.mkdir()
    manifest.write_text("item,target\n1,asa\n2,apha\n")
    assert settings(text).vocabulary.words == ("asa", "apha")
    manifest.write_text("item,target,picture\n1,asa,original\n")
    assert settings(text).vocabulary.words == ("aSa", "apʰa")
    (tmp_path / "sub-01").mkdir()
    assert settings(text).vocabulary.words == ("asa", "apha")


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("[stimuli]\nhold = 0.2\n[stimuli]\nfps = 25", "opened only once"),
        ("[stimuli]\nhold = 0.2\nhold = 0.3\n", "set twice"),
        ("[stimuli]\ncross = []\n[[stimuli.cross]]\n", "set twice"),
        ('[vocabulary]\nwords = ["a", "b"\nopen = true', "closing ]"),
        ("[vocabulary]\r\nopen = True\r\n", "small letters"),
        ("[stimuli]\nhold = 0,2", "with a point"),
        ("[stimuli]\nhold = .2", "with a point"),
        ("[stimuli]\nitems = “words”", "straight quotes"),
        ("[stimuli]\nitems = ", "straight quotes"),
    ],
)
def test_a_slip_in_the_toml_gets_its_own_fix(settings, text, fix):
    with pytest.raises(InputError, match=fix):
        settings(text)
