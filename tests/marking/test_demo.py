"""The demo's class has everything that there is to try."""

from marking.markers import Marker

from normlab.classroom import demo
from normlab.marking.access import Keys
from normlab.marking.app import create_app
from normlab.record.opening import opened
from normlab.record.totals import final_grades


def test_the_demo_class_can_be_marked_reviewed_and_replayed(tmp_path):
    assert demo.run(tmp_path, jobs=1)
    with opened(tmp_path / "graded") as record:
        grades, (pair,) = final_grades(record), record.similar()
    assert {pair.student, pair.other} == {"copied-from", "copied-and-renamed"}
    assert grades[pair.student].score == grades[pair.other].score == 100
    assert grades["two-days-late"].late.penalty == 24
    assert [student for student in grades if grades[student].decisions] == ["corrupt-zip"]

    keys = Keys()
    kim = Marker(create_app(tmp_path / "graded", keys), keys, "Kim")
    drawn = kim.open("/questions/learning_rate/students/pytorch-habits")
    assert {link[-4:] for link in drawn.links if link.startswith("/pictures/")} == {".png", ".svg"}
    assert "never run" in kim.open("/questions/learning_rate/students/momentum-swapped").text
    assert "<mtable" in kim.open("/questions/fold_into_affine/students/all-right").html

    (side_by_side,) = [link for link in kim.open("/similar").links if link.startswith("/similar/")]
    shown = kim.open(side_by_side).text
    assert "by_mean = np.tile" in shown and "p2 = np.tile" in shown
    assert kim.open(side_by_side).html.count('class="pair matches"') > 20

    faulty = [kim.open(f"/students/two-slips?file={name}") for name in ("layers.py", "fc_net.py")]
    assert all('class="faulty"' in page.html for page in faulty)
    replayed = kim.post("/students/no-variance-path/replay")
    assert "Every check came out as recorded." in replayed.text
    assert "leaves out the path through the variance" in replayed.text
