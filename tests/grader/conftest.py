import pytest

from normlab.course import Course
from normlab.judge import Judge
from normlab.submission import Submission


def grading_with(judge):
    def grade(files, *parts, seed=0):
        judge.parts = Course().only(parts).parts
        result = judge.grade(Submission(files), "student", seed)
        assert not result.attention, [c.message for c in result.checks if c.status == "error"]
        return result

    return grade


@pytest.fixture(scope="session")
def grade():
    """grade(files, *parts) does what class grading does, in the sandbox."""
    with Judge(Course()) as judge:
        yield grading_with(judge)


@pytest.fixture(scope="session")
def key_file(tmp_path_factory):
    from normlab.judge.handout_key import write_key

    path = tmp_path_factory.mktemp("key") / "key.zip"
    write_key(path, Course())
    return path


@pytest.fixture(scope="session")
def self_check(key_file):
    """The same as grade, but as in a handout: from stored numbers, with no reference."""
    from normlab.judge.stored_key import StoredKey

    with Judge(Course(), key=StoredKey(key_file)) as judge:
        grade = grading_with(judge)
        yield lambda files, *parts: grade(files, *parts, seed=None)
