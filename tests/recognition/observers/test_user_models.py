"""The manual's two files, run as written."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from eigenlips.stimuli import read_stimulus
from eigenlips.vocabulary import DIGITS

PAGE = Path(__file__).parents[3] / "docs" / "extending.md"


def run_the_manuals(name, cli, study, folder):
    [code] = re.findall(rf"```py\n(# {name}\.py\n.*?)```", PAGE.read_text(encoding="utf-8"), re.S)
    (folder / f"{name}.py").write_text(code, encoding="utf-8")
    cli("recognize", study.root, "--with", folder / f"{name}.py")
    return pd.read_csv(study.added_machines / f"{name}.csv")


def test_the_scikit_learn_model_reads_far_above_chance(cli, study_copy, tmp_path):
    trials = run_the_manuals("linear", cli, study_copy, tmp_path)
    words = trials[["target", "response"]].map(str.split).explode(["target", "response"])
    assert (words["target"] == words["response"]).mean() > 0.25


def test_the_onnx_network_gives_the_answers_that_its_weights_do(cli, study_copy, tmp_path):
    import onnx  # which takes a second, so only this test's worker should
    from onnx import TensorProto, helper, numpy_helper

    weights = np.random.default_rng(0).normal(size=(24 * 24 * 32, 30)).astype(np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["images"], ["row"]),
            helper.make_node("MatMul", ["row", "weights"], ["scores"]),
        ],
        "digits",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 24, 24, 32])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, [1, 30])],
        [numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, tmp_path / "digits.onnx")
    trials = run_the_manuals("network", cli, study_copy, tmp_path)
    assert trials["response"].nunique() > 1
    for trial in trials.itertuples():
        frames = read_stimulus(study_copy.stimuli / trial.stim_file).frames
        images = frames[np.linspace(0, len(frames) - 1, 24).round().astype(int)]
        best = (images.ravel() / 255 @ weights).reshape(3, 10).argmax(axis=1)
        assert trial.response.split() == [DIGITS[number] for number in best]
