import numpy as np
import pandas as pd
from distributed import get_task_stream
from drawn_trials import draw_trials

from eigenlips.analysis.report import page


def test_one_core_several_and_a_cluster_give_the_same_results(cli, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "FIGURES", {})
    rng, accuracy = np.random.default_rng(0), {"a": 0.7, "b": 0.5, "c": 0.6}
    people, simulated = (draw_trials(rng, accuracy, subjects=4, items=6) for _ in range(2))
    table = tmp_path / "trials.csv"
    pd.concat([people, simulated.assign(observer="simulated")]).to_csv(table, index=False)

    def results(name, *where):
        cli("analyze", table, "-o", tmp_path / name, *where)
        files = {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}
        return files, cli("power", table, "--difference", 0.1, *where)

    alone = results("alone", "--jobs", 1)
    assert {"matrix_tests.csv", "mixed_model.csv"} <= set(alone[0])
    assert results("cores", "--jobs", 2) == alone
    with cluster.get_client() as client, get_task_stream(client) as sent:
        assert results("cluster", "--scheduler", cluster.scheduler_address) == alone
    assert sent.data
