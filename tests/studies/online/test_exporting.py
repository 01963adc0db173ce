"""The browser's folder: what it holds, and what it must not."""

import re
from itertools import pairwise

import pytest

from eigenlips.errors import InputError
from eigenlips.study import export_online, export_study


def test_the_folder_has_our_lists_and_no_test_answer(study, read_script, tmp_path):
    folder = tmp_path / "site"
    assert "?list=0 to ?list=1" in export_online(study, folder, width=32)
    manifest, script = study.load_manifest(), read_script(folder)
    stimuli = manifest.set_index(manifest["stim_file"].str.removesuffix(".mkv"))
    for number, orders in enumerate(script["lists"]):
        assert len({tuple(order["clips"]) for order in orders}) > 20
        for order in orders:
            shown = stimuli.loc[order["clips"][1:]]
            assert set(shown["list"]) == {str(number)} and shown["item"].nunique() == 6
            assert all(a != b for a, b in pairwise(shown["item"]))
            assert list(order["announcements"]) == ["0", "1", "3", "5"]

    assert {key for name in stimuli.index for key in script["clips"][name]} == {
        "frames",
        "fps",
        "n_words",
    }
    secrets = {*manifest["target"], *manifest["item"], *manifest["condition"], *manifest["sha256"]}
    for path in (path for path in folder.rglob("*") if path.is_file()):
        content = path.relative_to(folder).as_posix().encode() + path.read_bytes()
        assert not [secret for secret in secrets if secret.encode() in content], path
    page = (folder / "index.html").read_text()
    [other_site] = re.findall(r"<[^>]*//[^>]*>", page)
    assert "jspsych@8.3.0" in other_site and 'integrity="sha384-' in other_site

    with pytest.raises(InputError, match="could then read"):
        export_study(study, folder / "more")
    (folder / "conditions.js").touch()
    with pytest.raises(InputError, match="has the answers"):
        export_online(study, folder)


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        (
            {
                "sitting": {"adaptive": {"factor": "channels"}},
                "stimuli": {"conditions": ["pca5-test", "pca15-test"], "assignment": "different"},
            },
            "holds no test answer",
        ),
        ({"sitting": {"display": {"gamma": 2.2}}}, "gamma"),
        ({"sitting": {"sound": {"ear": "left"}}}, "both ears"),
        ({"stimuli": {"cross": [{"fps": 100}]}}, "100 frames a second"),
        ({"online": {"results": "datapipe"}}, "needs datapipe_id"),
        ({"online": {"datapipe_id": "abc"}}, 'set results = "datapipe"'),
        ({"online": {"completion_link": "javascript:alert(1)"}}, "not a web address"),
    ],
)
def test_a_design_that_the_page_cannot_run_is_refused(study, edit, tables, cause):
    with pytest.raises(InputError, match=cause):
        export_online(edit(study, **tables))
    assert not study.path("derivatives/online").exists()


def test_only_the_pinned_jspsych_is_copied(study, cli, tmp_path):
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist" / "index.browser.min.js").write_text("// another version")
    said = cli("export", study.root, "--online", "--jspsych", tmp_path, status=2)
    assert "jspsych@8.3.0" in said
