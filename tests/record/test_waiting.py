"""Points that wait on a crash are listed for a person to look at, and hold no grade."""

from dataclasses import replace
from pathlib import Path

from marking.markers import Marker
from record.term import CODE_ONLY, OUT, column, fake_grade, folder, grade, type_in, work

from normlab.classroom import jobs
from normlab.marking.access import Keys
from normlab.marking.app import create_app
from normlab.result import Where

WAITING = {"ada": 10, "bo": 40}


def crashing(service, job):
    result = fake_grade(service, job)
    if lost := WAITING.get(job.student):
        layers, net = result.checks
        crash = Where("layers.py", 2, 2)
        waits = replace(net, status="blocked", score=40 - lost, crash=crash, blocked_by=layers.id)
        result.checks = [replace(layers, crash=crash), waits]
    return result


def queue():
    keys = Keys()
    return Marker(create_app(OUT, keys), keys, "Kim").open("/").text


def test_the_dearest_come_first_until_they_are_overridden(monkeypatch):
    monkeypatch.setattr(jobs.Service, "grade", crashing)
    Path("course.toml").write_text(CODE_ONLY)
    printed = grade(folder(ada=work(70), bo=work(70), cy=work(70)))
    ada, bo = (f"{lost} points on the crash in layers.py, line 2" for lost in WAITING.values())
    assert f"stand:\n  bo: {bo}\n  ada: {ada}\n\n" in printed
    assert queue().index(bo) < queue().index(ada)
    assert column("total") == {"ada": "60", "bo": "30", "cy": "70"}

    type_in("bo", override="90")
    for shown in grade(), queue():
        assert ada in shown and bo not in shown
