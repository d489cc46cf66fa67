import csv

import pytest

from engine.model.file import load_model
from engine.simulators.catalog import simulate
from engine.simulators.tidy import write_tables


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    process, lab, _ = write_tables(simulate("butanol", 6), tmp_path_factory.mktemp("butanol"))
    return "--process", process, "--lab", lab


def rows_of(path):
    with path.open(encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def test_methods_lists_each_id_once_and_first(brothcast):
    ids = [line.split()[0] for line in brothcast("methods").out.splitlines()]
    promised = """auto mean-curve pls mpls ext-score-mpls score-mpls fcm-x-mpls fcm-xy-mpls svr pca-svr
        ica-svr kpca-svr kica-svr bi-svr kmeans-svr isodata-svr kpls kqmir"""
    assert sorted(ids) == sorted(promised.split())


def test_a_trained_model_predicts_from_the_command_line(brothcast, data, tmp_path):
    model, out = tmp_path / "m.bcmodel", tmp_path / "p.csv"
    trained = brothcast("train", *data, "--target", "Butanol", "--out", model)
    assert (trained.status, load_model(model).recipe.method) == (0, "auto")
    assert "batches it had not seen" in trained.out
    assert brothcast("predict", model, *data[:2], "--out", out).status == 0
    last = [row for row in rows_of(out) if row["batch"] == "B-001"][-1]
    assert float(last["lower"]) < simulate("butanol", 1).truth[0]["butanol"][-1] < float(last["upper"])


def test_options_reach_the_model(brothcast, data, tmp_path):
    options = "--method mpls --set components=2 --exclude b-002 --phases Acids=0 Solvents=30"
    brothcast(
        "train", *data, "--target", "butanol", "glucose", *options.split(), "--out", tmp_path / "m.bcmodel"
    )
    model = load_model(tmp_path / "m-glucose.bcmodel")
    assert (model.chosen["components"], model.sensor.phases.boundaries) == (2, [30])
    assert "B-002" not in model.trained_on
    assert load_model(tmp_path / "m-butanol.bcmodel").recipe.quality == "butanol"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--target titre", "Choose from: "),
        ("--target butanol --method kqmir", "for the value now"),
        ("--target butanol --method pls --set components", '"="'),
        ("--target butanol --phases Late=5", "must start at 0 h"),
        ("--target butanol --phases Late=soon", "number of hours"),
        ("--target butanol --exclude B-001 B-002 B-003 B-004", "Too few batches"),
        ("--target butanol --exclude B-001 B-002 B-003 B-004 B-005 B-006", "leaves no batch"),
    ],
)
def test_a_fault_in_the_input_exits_2_and_leaves_the_old_model(brothcast, data, tmp_path, options, words):
    (tmp_path / "m.bcmodel").write_text("old")
    outcome = brothcast("train", *data, *options.split(), "--out", tmp_path / "m.bcmodel")
    assert (outcome.status, (tmp_path / "m.bcmodel").read_text()) == (2, "old")
    assert words in outcome.err


def test_compare_ranks_methods_beside_the_mean_curve(brothcast, data, tmp_path):
    out = tmp_path / "ranking.csv"
    outcome = brothcast("compare", *data, "--target", "butanol", "--methods", "pls", "mpls", "--out", out)
    rows = rows_of(out)
    assert {row["Id"] for row in rows} == {"pls", "mpls", "mean-curve"}
    assert [float(row["RMSE"]) for row in rows] == sorted(float(row["RMSE"]) for row in rows)
    assert outcome.out.splitlines()[1].endswith("Best")


def test_the_demo_writes_its_reports_on_a_held_out_batch(brothcast, tmp_path, qapp):
    assert brothcast("demo", "--out", tmp_path).status == 0
    (batch,) = {row["batch"] for row in rows_of(tmp_path / "batch-report.csv")}
    assert batch not in load_model(tmp_path / "penicillin-now.bcmodel").trained_on
    assert (tmp_path / "batch-report.pdf").read_bytes().startswith(b"%PDF")


def test_with_no_display_the_window_is_refused_in_words(brothcast, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    outcome = brothcast()
    assert (outcome.status, "no display" in outcome.err) == (2, True)


def test_a_model_is_not_written_in_the_place_of_a_table(brothcast, data, tmp_path):
    (tmp_path / "lab.csv").write_text("results")
    outcome = brothcast("train", *data, "--target", "butanol", "--out", tmp_path / "lab.csv")
    assert (outcome.status, (tmp_path / "lab.csv").read_text()) == (2, "results")
