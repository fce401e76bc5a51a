"""What the reports and the marking pages cost, in classes of 600 and 6,000.

    python -m benchmarks.pages [STUDENTS]...

The record is made up, so nobody is graded. Half the class has a located mistake, and there are
three questions. One answer in ten is blank, the others all differ, and half the class is marked.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from normlab import kit
from normlab.classroom.class_pages import write_class_pages
from normlab.course import Course
from normlab.intake.answer import Answer, Block
from normlab.marking.access import Keys
from normlab.marking.app import create_app
from normlab.record import identical, marks, rubric, totals
from normlab.record.opening import opened
from normlab.record.store.marks import MarkValue
from normlab.record.work import Work
from normlab.reports.student import Reports
from normlab.result import CheckResult, Result, Where
from normlab.submission import Submission
from normlab.systems.identity import Identity

QUESTIONS = {"hidden_bias": 5.0, "fold_into_affine": 5.0, "learning_rate": 10.0}
ANSWER = (
    "The mean takes the bias away, since $(x + b) - \\mu_{{x+b}} = x - \\mu_x$. So the loss does "
    "not depend on it, and $\\beta$ does its job. I measured a gradient of ${} \\cdot 10^{{-16}}$."
)
HEADERS = {"Origin": "http://localhost"}


def made_up_result(course: Course, number: int) -> Result:
    checks = []
    for name, worth in course.parts.items():
        part = course.kit.parts[name]
        share = worth / len(part.checks)
        for check in part.checks:
            checks.append(
                CheckResult(part.check_id(check), name, check.title, "passed", share, share)
            )
    if number % 2:
        wrong, mistake = checks[number % len(checks)], f"mistake number {number % 40}"
        wrong.status, wrong.score, wrong.mistakes = "failed", 0, {mistake: mistake}
        wrong.evidence = f"28 of 28 entries differ.\n\nYour results match {mistake}. Look again."
        wrong.where = Where("layers.py", 84, 84)
        wrong.excerpt = [(line, "    dvar = dstd / std") for line in range(82, 87)]
    titles = {name: course.kit.parts[name].title for name in course.parts}
    return Result(f"student{number:04}", course.max_score, checks, titles=titles)


def write_class(out: Path, size: int) -> None:
    course = Course(questions=QUESTIONS)
    code = Submission({"layers.py": kit.sources(course.kit.solutions)["layers.py"]})
    with opened(out, create=True) as record, record.writing():
        record.remember(finished=True, course=course.dumps(out))
        for number in range(size):
            result = made_up_result(course, number)
            answer = Answer((Block("markdown", ANSWER.format(number)),))
            answers = dict.fromkeys(QUESTIONS, answer) if number % 10 else {}
            attempt = record.add_attempt(Work(result.student, Identity(), "code", code, answers))
            record.add_result(attempt, result, "setup", "cohort")
        for question in QUESTIONS:
            item = rubric.add(record, question, 1, "A start", "benchmark")
            for student in record.roll()[: size // 2]:
                seen = marks.slots(record, student)[question].version
                value = MarkValue(items=(item.id,), text=student.id)
                marks.give(record, student.id, question, value, "benchmark", seen)


def milliseconds(action: Callable[[], object], times: int = 5) -> float:
    """The median CPU time."""
    costs = []
    for _ in range(times):
        start = time.process_time()
        action()
        costs.append(1000 * (time.process_time() - start))
    return statistics.median(costs)


def file_costs(out: Path) -> dict[str, float]:
    with opened(out) as record:
        grades = totals.final_grades(record)
        sample = [(record.result(student), grades[student]) for student in list(grades)[:100]]

        def write(reports: Reports) -> None:
            for result, grade in sample:
                reports.files(result, grade)

        notebook, both = (partial(write, Reports(record.course, html)) for html in (False, True))
        class_pages = partial(write_class_pages, record, grades, html=True)
        return {
            "A student's report.ipynb": milliseconds(notebook) / len(sample),
            "The same, with report.html": milliseconds(both) / len(sample),
            "Class report and answers.html, a student": milliseconds(class_pages, 1) / len(grades),
        }


def page_costs(out: Path) -> dict[str, float]:
    keys, start = Keys(), time.process_time()
    client = create_app(out, keys).test_client()
    costs = {"Loading the class, once": 1000 * (time.process_time() - start)}
    root = client.get(f"/?token={keys.token}").location.rstrip("/")
    client.post(f"{root}/marker", data={"name": "benchmark"}, headers=HEADERS)

    def fetch(address: str, **form: str) -> dict[str, str]:
        method = "POST" if form else "GET"
        reply = client.open(
            root + address, method=method, data=form, headers=HEADERS, follow_redirects=True
        )
        assert reply.status_code == 200, reply.text
        return reply.json or {}

    with opened(out) as record:
        group = identical.groups(record, "hidden_bias")[-1]
        item = rubric.items(record, "hidden_bias")[0]
    question, edits = "/questions/hidden_bias", count()
    answer, rubric_item = f"{question}/answers/{group.digest}", f"{question}/rubric/{item.id}"
    versions = {answer: group.version, rubric_item: item.version}

    def change(address: str) -> None:
        reply = fetch(address, points="1", text=str(next(edits)), seen=versions[address])
        versions[address] = reply["seen"]

    for name, address in {
        "Queue": "/",
        "Students, sorted": "/students?order=-total",
        "A student": "/students/student0001",
        "Their report": "/students/student0001/report",
        "Results": "/results",
        "A question's rubric and answers": f"{question}/",
        "An answer": answer,
        "Next unmarked answer": f"{question}/next",
    }.items():
        costs[name] = milliseconds(partial(fetch, address))
    costs["Saving a mark"] = milliseconds(partial(change, answer))
    costs["Changing a rubric item"] = milliseconds(partial(change, rubric_item))
    costs["Queue, first time after that"] = milliseconds(partial(fetch, "/"), 1)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[600, 6000], metavar="STUDENTS")
    sizes, columns = parser.parse_args().sizes, []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            write_class(Path(folder), size)
            columns.append(file_costs(Path(folder)) | page_costs(Path(folder)))
    print("|CPU time, ms|" + "".join(f"{size:,} students|" for size in sizes))
    print("|-|" + "-|" * len(sizes))
    for name in columns[0]:
        print(f"|{name}|" + "".join(f"{column[name]:.1f}|" for column in columns))


if __name__ == "__main__":
    main()
