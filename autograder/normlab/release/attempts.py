"""The limit on Gradescope attempts, from what submission_metadata.json says of earlier ones."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from ..reports.gradescope import USED
from ..result import points


class EarlierAttempts(NamedTuple):
    """How many of a student's earlier submissions were graded, and the best score among them."""

    used: int = 0
    best: float = 0


def earlier(metadata_file: Path) -> EarlierAttempts:
    """Count the attempts that a student has used. A submission that was not graded uses none.

    Gradescope gives the results of only the latest submission, so each result stores the count.
    """
    if not metadata_file.exists():
        return EarlierAttempts()
    metadata = json.loads(metadata_file.read_bytes())
    previous = metadata.get("previous_submissions") or []
    now = _time(metadata, "created_at", unknown=float("inf"))
    used, best = 0, 0.0
    for each in sorted(previous, key=lambda each: _time(each, "submission_time")):
        if _time(each, "submission_time") > now:  # The staff may run an old submission again.
            break
        results = each.get("results") or {}
        notes = results.get("extra_data") or {}
        is_graded = not each.get("autograder_error") and not notes.get("unfinished")
        used = notes.get(USED, used + is_graded)
        best = max(best, float(results.get("score", each.get("score")) or 0))
    return EarlierAttempts(used, points(best))


def _time(entry: dict[str, Any], key: str, unknown: float = 0) -> float:
    try:
        return datetime.fromisoformat(entry[key].replace("Z", "+00:00")).timestamp()
    except (KeyError, AttributeError, ValueError):
        return unknown
