import csv
from functools import cache

import numpy as np
import pytest
from matplotlib.figure import Figure

import memlab
from memlab import Ideal, InContext, SettingsError, studies
from memlab.cli import main
from memlab.runs.in_progress import RunInProgress

LAB = InContext(preset="lab", steps=4096)


@cache
def swept():
    return memlab.sweep(LAB, seeds=2, oracle_prob=np.array([0, 0.5]), selection=True)


def read(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_the_table_has_a_row_for_each_setting_seed_and_generation(tmp_path):
    swept().to_csv(tmp_path / "sweep.csv")
    rows = read(tmp_path / "sweep.csv")
    assert list(rows[0]) == ["oracle_prob", "seed", "generation", "score"]
    assert len({tuple(row.values())[:3] for row in rows}) == len(rows) == 2 * 2 * 8
    assert len({tuple(row["score"] for row in rows[n : n + 8]) for n in range(0, 32, 8)}) == 4
    alone = memlab.run(LAB.changed(oracle_prob=0.5, seed=1)).score_by_generation
    assert [float(row["score"]) for row in rows[-8:]] == alone.tolist()


def test_the_command_resumes_and_agrees(tmp_path, monkeypatch, capsys):
    command = ["sweep", "in-context", "--preset", "lab", "--oracle-prob", "0", "0.5"]
    command += ["--steps", "4096", "--selection", "true", "--seeds", "2"]
    command += ["--out", str(tmp_path), "--csv", str(tmp_path / "table.csv")]
    results, finished = RunInProgress.results, []

    def stop_at_the_third(running):
        finished.append(running)
        if len(finished) == 3:
            raise KeyboardInterrupt
        return results(running)

    monkeypatch.setattr(RunInProgress, "results", stop_at_the_third)
    assert main(command) == 130
    assert capsys.readouterr().err.endswith("To carry on, give the same command.\n")
    assert main(command) == 0
    assert len(finished) == 3 + 2
    assert [float(x["score"]) for x in read(tmp_path / "table.csv")] == [
        row["score"] for row in swept().rows()
    ]
    assert studies.load(tmp_path / "sweep.json")[LAB.changed(oracle_prob=0)].seeds == (0, 1)


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        (LAB, {"oracle": [0]}, "a swept setting must be one of preset, memory"),
        (LAB, {"seed": [0, 1]}, "a swept setting must be one of"),
        (LAB, {"oracle_prob": [0, 2]}, "oracle_prob must be a number from 0 to 1.*; got 2"),
        (LAB, {"oracle_prob": []}, "oracle_prob must have at least one value"),
        (LAB, {"seeds": 0}, "seeds must be a whole number from 1 to 100"),
        (LAB, {"seeds": [-1]}, "seeds must be 1 to 100 values"),
        (LAB, {"entropy": range(10), "clip": range(1, 20), "seeds": 100}, "at most 10000 runs"),
        (Ideal(), {}, "settings must be those of one experiment that trains"),
    ],
)
def test_a_sweep_is_refused_before_any_run(settings, options, message, monkeypatch):
    monkeypatch.delattr(RunInProgress, "advance")
    with pytest.raises(SettingsError, match=message):
        memlab.sweep(settings, **options)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().texts]


def test_results_are_compared_in_the_users_own_axes():
    left, right = Figure().subplots(1, 2)
    one, other = studies.agent("slots"), studies.agent("gru")
    assert memlab.plot([one, other, one], ax=left) is left.figure
    slots, gru = (label.replace("\n", " ") for label in legend(left))
    assert slots.startswith("memory slots, steps 500000, memory size 8, trunk none")
    assert gru.startswith("memory gru, steps 3000000, memory size 64, trunk 64")
    np.testing.assert_array_equal(left.lines[1].get_ydata(), other.score_by_generation)
    assert not right.has_data()
    memlab.plot({"_mine, for $1": swept().arms[0], "theirs": [one]}, ax=right)
    assert len(legend(right)) == 2
    assert len(right.collections) == 1  # a band where there are several seeds


def test_generations_stand_beside_a_long_life_at_equal_time():
    scores, _ = memlab.plot([studies.agent("slots"), memlab.run(Ideal())]).axes
    assert legend(scores) == ["InContext", "Ideal"]
    assert scores.lines[0].get_xdata().tolist() == list(range(4, 33, 4))


def test_scores_and_returns_never_share_an_axis():
    mixed = [studies.agent("slots"), studies.agent("cartpole")]
    assert len(memlab.plot(mixed).axes) == 4
    with pytest.raises(SettingsError, match="with ax, name one panel: one of scores, final, train"):
        memlab.plot(mixed, ax=Figure().subplots())


def test_a_pdf_embeds_real_fonts_and_leaves_the_users_settings_alone(tmp_path):
    import matplotlib

    memlab.plot(memlab.run(Ideal())).savefig(tmp_path / "figure.pdf")
    content = (tmp_path / "figure.pdf").read_bytes()
    assert b"/FontFile2" in content
    assert b"/Type3" not in content
    assert matplotlib.rcParams["pdf.fonttype"] == 3
