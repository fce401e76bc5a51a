import json

import pytest

from normlab.classroom import store
from normlab.course import Course


@pytest.fixture
def graded(tmp_path):
    """Writes results into a folder as a finished `normlab grade` leaves it."""

    def write(*results, **questions):
        with store.opened(tmp_path / "out") as opened:
            for result in results:
                files = {store.RESULT: json.dumps(result.to_json()).encode()}
                opened.save(result.student, store.Receipt(), files, {"answers": {}})
            opened.remember(finished=True, course=Course(questions=questions).dumps())
        return tmp_path / "out"

    return write
