"""Find which of the three paths from x to the output a wrong dx has mis-weighted.

There are too many wrong factors to list. But the key has dx without the mean's path and without
the variance's, and so each path's own share, which the student's error can be held against.
"""

import numpy as np

from normlab import PUBLIC_SEED, Array, Probe, Trial, close

WITHOUT_A_PATH = ("dx-no-mean-path", "dx-no-variance-path")
WRONG_PATH = ("dx-direct-path", "dx-mean-path", "dx-variance-path")


def misweighted(t: Trial, probe: Probe) -> list[str]:
    """The mistakes that account for the error in dx in every case, if any do."""
    names = {variant.id: variant.name for variant in t.key.mistakes(probe)}
    if not names.keys() >= set(WITHOUT_A_PATH):
        return []
    yours = t.readings(probe, PUBLIC_SEED).arrays().get("dx", [])
    changes = [(), *((names[id],) for id in WITHOUT_A_PATH)]
    known = [t.key.expected(probe, PUBLIC_SEED, *change)["dx"] for change in changes]
    found = set()
    for dx, right, no_mean, no_variance in zip(yours, *known, strict=False):
        if dx.shape != right.shape or not np.isfinite(dx).all():
            return []
        if not close(dx, right):
            paths = [no_mean + no_variance - right, right - no_mean, right - no_variance]
            found.add(_explain(dx, right, paths))
    return list(found.pop()) if len(found) == 1 else []


def _explain(dx: Array, right: Array, paths: list[Array]) -> tuple[str, ...]:
    table = np.stack([path.ravel() for path in paths], axis=1)
    weights = np.linalg.lstsq(table, dx.ravel(), rcond=None)[0]
    if close((table @ weights).reshape(dx.shape), dx):
        wrong = np.abs(weights - 1) > 1e-4
        if wrong.all():  # no path is right, so none stands out
            return ()
        if not wrong[0] and weights[1] > 0 and abs(weights[1] - weights[2]) < 1e-4:
            return ("dx-wrong-count",)
        ids = np.where(np.abs(weights) < 1e-4, [WRONG_PATH[0], *WITHOUT_A_PATH], WRONG_PATH)
        return tuple(ids[wrong].tolist())
    # A wrong power of the std gives a path another weight in each set of entries that share one.
    if _distinct(dx - right) == 1:  # a stray constant, which fits any path that has few values
        return ()
    sets = _distinct(paths[1])
    fitting = [
        id
        for id, path in zip(WRONG_PATH, paths, strict=True)
        if _distinct((dx - right) / path) <= sets < dx.size / 2
    ]
    return tuple(fitting) if len(fitting) == 1 else ()


def _distinct(values: Array) -> int:
    """How many different values there are, but for rounding."""
    ordered = np.sort(values, axis=None)
    return 1 + int((~(np.diff(ordered) <= 1e-5 * np.abs(ordered[1:]))).sum())
