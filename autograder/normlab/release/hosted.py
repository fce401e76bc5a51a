"""What run_autograder starts on Gradescope, as root, in /autograder."""

import json
from pathlib import Path

from .. import sandbox
from ..course import load
from ..files import write_atomic
from ..judge import Judge
from ..reports.gradescope import results
from ..selfcheck import judge_path

SECRET = "secret.json"


def main(root: Path) -> None:
    course, secret_file = load(None), root / "source" / SECRET
    target = root / "results" / "results.json"
    confinement = sandbox.choose([secret_file, target, course.kit.solutions], required=True)
    with Judge(course, confinement) as judge:
        secret = json.loads(secret_file.read_bytes())["secret"]
        result = judge_path(judge, course, root / "submission", secret)
    write_atomic(target, json.dumps(results(result, hide=course.hide_results)).encode())


if __name__ == "__main__":
    main(Path.cwd())
