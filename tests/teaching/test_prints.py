"""A print that a student has left in their code."""

from normlab.student.latest import MAX_PRINTS
from notebooks import runner, student, timing
from notebooks.dense import Setup

DVAR = "dvar = dstd / (2 * std)"


def test_a_pass_that_prints_is_not_timed(edit, capsys):
    edit("layers.py", DVAR, f"{DVAR}; print(dvar)")
    times, ratio = timing.backward_times([4], 3)
    assert list(times.arms) == ["simplified"] and not ratio.arms
    (line,) = capsys.readouterr().out.splitlines()
    assert "first take out the print in layers.py, line" in line


def test_a_cell_shows_the_first_prints_and_all_of_its_own(solved, capsys):
    (solved / "loud.py").write_text("for _ in range(999): print('here')")
    with student.your_code() as mine:
        print(mine.loud.__name__)
    *shown, remark, own = capsys.readouterr().out.splitlines()
    assert shown == ["here"] * MAX_PRINTS and own == "assignment.loud"
    assert "loud.py, line 1" in remark


def test_so_does_an_experiment_on_one_core(solved, little, capsys):
    (solved / "loud.py").write_text("for _ in range(999): print('here')")
    runner.measure(lambda mine, *_: len(mine.loud.__name__), little, {"arm": Setup()})
    assert capsys.readouterr().out.count("here") == MAX_PRINTS
