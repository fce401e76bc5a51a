"""What run_autograder starts on Gradescope, as root, in /autograder."""

import json
from pathlib import Path

from .. import sandbox
from ..course import Course, load
from ..files import write_atomic
from ..judge import Judge
from ..reports import gradescope
from ..result import Result
from ..selfcheck import judge_path
from . import attempts

SECRET = "secret.json"


def main(root: Path) -> None:
    course, target = load(None), root / "results" / "results.json"
    limit = course.max_attempts
    used, best = attempts.earlier(root / "submission_metadata.json") if limit else (0, 0)
    if limit and used >= limit:
        results = gradescope.past_the_limit(course, best)
    else:
        result = _grade(root, course, target)
        results = gradescope.results(result, course.hide_results)
        if not result.attention:
            used += 1
    if limit:
        results = gradescope.counting(results, used, limit)
    write_atomic(target, json.dumps(results).encode())


def _grade(root: Path, course: Course, target: Path) -> Result:
    secret_file = root / "source" / SECRET
    private = [secret_file, target, course.kit.solutions]
    confinement = sandbox.choose(private, required=True, libraries=course.kit.libraries)
    with Judge(course, confinement) as judge:
        secret = json.loads(secret_file.read_bytes())["secret"]
        return judge_path(judge, course, root / "submission", secret)


if __name__ == "__main__":
    main(Path.cwd())
