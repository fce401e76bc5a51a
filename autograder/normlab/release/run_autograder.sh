#!/usr/bin/env bash
# Gradescope runs a copy of this for each submission, as root, from /autograder.
set -euo pipefail
cd "$(dirname "$0")"
mkdir -p results

# This stands if the grader is killed before it writes the real result.
cat > results/results.json <<'END'
{"score": 0, "output": "The grader did not finish, so this 0 is not your grade. Submit again, or tell the course staff.", "extra_data": {"unfinished": true}}
END

PYTHONPATH="$PWD/source" OPENBLAS_NUM_THREADS=1 exec venv/bin/python -m normlab.release.hosted
