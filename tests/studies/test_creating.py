import pytest

from eigenlips.settings import Section
from eigenlips.study import Study, init
from eigenlips.study.designs import DESIGNS
from eigenlips.study.settings import Settings


@pytest.fixture
def videos(tmp_path):
    (tmp_path / "vidéos").mkdir()
    (tmp_path / "vidéos" / "a.mp4").write_text("not a video")
    return tmp_path / "vidéos"


@pytest.mark.parametrize("design", DESIGNS)
def test_the_written_file_reads_back_as_the_preset(cli, tmp_path, videos, design):
    cli("init", tmp_path / "s", "--recordings", videos, "--design", design)
    expected = Settings(recordings=videos.as_posix(), coder={"focus": "oval"}, **DESIGNS[design])
    assert Study(tmp_path / "s").settings.model_dump() == expected.model_dump()


def test_text_in_any_script_survives_the_file(tmp_path, videos):
    vocabulary = {"words": ["零", 'u"n\\'], "aliases": {"0": "零"}}
    study = init(tmp_path / "s", videos, vocabulary=vocabulary)
    assert study.settings.vocabulary.model_dump(mode="json", exclude_defaults=True) == vocabulary


def test_every_setting_is_described_in_the_file(tmp_path, videos):
    text = init(tmp_path / "s", videos).file.read_text(encoding="utf-8")
    assert "[sitting.sound]" not in text
    text += init(tmp_path / "heard", videos, design="grid-noise").file.read_text(encoding="utf-8")
    sections = [Settings]
    for section in sections:
        for name, field in section.model_fields.items():
            if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
                sections.append(field.annotation)
            else:
                assert field.description and f"{name} = " in text, name


def test_init_refuses_to_write_over_anything(cli, tmp_path, videos):
    file = init(tmp_path / "s", videos, seed=7).file
    assert "a study already" in cli("init", tmp_path / "s", "--recordings", videos, status=2)
    assert Study(file).settings.seed == 7
    (tmp_path / "lab" / "stimuli").mkdir(parents=True)
    assert "exists already" in cli("init", tmp_path / "lab", "--recordings", videos, status=2)
    assert "holds other files" in cli("demo", tmp_path / "lab", status=2)


def test_init_names_what_is_wrong_with_the_recordings(cli, tmp_path, videos):
    (tmp_path / "empty").mkdir()
    for study, recordings, cause in [
        ("s", "empty", "no video"),
        ("s", "absent", "is not a folder"),
        ("vidéos/s", "vidéos", "inside its recordings"),
    ]:
        output = cli("init", tmp_path / study, "--recordings", tmp_path / recordings, status=2)
        assert cause in output and recordings in output
        assert not (tmp_path / study).exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed = 1", "sede = 1", "no setting sede. Did you mean seed?"),
        ("seed = 1", "items_per_condition = 5", "Did you mean stimuli.items_per_condition?"),
        ("[stimuli]", "[Stimuli]", "Did you mean stimuli?"),
        ("seed = 1", 'seed = "one"', "seed is 'one', but it should be a valid integer"),
        ("seed = 1", "seed = “1”", "not valid TOML"),
        ("extra_resolutions = []", "extra_resolutions = [24, 18]", "such as [[24, 18]]"),
        ('"Right: {target}"', '"Oui {cible}"', "{cible} cannot be filled in"),
        ("# aliases = {}", 'aliases = {one = "un"}', "swap the two sides"),
        ('talkers = "pooled"', 'talkers = "unseen"', "pca5-train"),
        ("format_version = 1", "format_version = 2", "Upgrade"),
        ('"zero", "one"', '"one", "one"', "'one' is listed twice in words"),
    ],
)
def test_a_mistake_in_the_settings_is_named_with_its_fix(cli, tmp_path, videos, old, new, message):
    file = init(tmp_path / "s", videos).file
    file.write_text(file.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")
    output = cli("status", file.parent, status=2)
    assert message in output and "study.toml" in output
