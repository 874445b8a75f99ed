import pytest

from synsight.errors import SynsightError
from synsight.papers.resume import Steps


def fail():
    raise KeyboardInterrupt


def test_a_finished_step_is_kept_and_reads_back_the_same(tmp_path):
    first = Steps(tmp_path, {"seed": 0}).run("a/b", lambda: {"shape": (1, 2)})
    assert first == Steps(tmp_path, {"seed": 0}).run("a/b", fail) == {"shape": [1, 2]}


def test_other_settings_compute_again(tmp_path):
    Steps(tmp_path, {"seed": 0}).run("step", lambda: {"n": 0})
    assert Steps(tmp_path, {"seed": 1}).run("step", lambda: {"n": 1}) == {"n": 1}


def test_an_interrupted_or_cut_off_step_runs_again(tmp_path):
    steps = Steps(tmp_path, {})
    with pytest.raises(KeyboardInterrupt):
        steps.run("step", fail)
    assert steps.run("step", lambda: {"n": 1}) == {"n": 1}
    (file,) = (tmp_path / "steps").iterdir()
    file.write_text('{"n"')
    assert steps.run("step", lambda: {"n": 2}) == {"n": 2}


def test_a_folder_that_cannot_be_made_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SynsightError, match="choose another folder"):
        Steps(tmp_path / "file", {}).run("step", lambda: pytest.fail("the work began"))
