#!/usr/bin/env bash
# Gradescope runs this once when it builds the image, as source/setup.sh or as a copy beside source/.
set -euo pipefail

for root in "$(dirname "$0")/.." "$(dirname "$0")" . /autograder; do
    [ -f "$root/source/requirements.txt" ] && break
done
cd "$root"

# Print the first Python that is new enough. The image's python3 must stay, for Gradescope's use.
new_python() {
    for name in python3 python3.{14..10}; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
}

python=$(new_python)
if [ -z "$python" ]; then
    echo "normlab needs Python 3.10 or newer, which this image lacks." >&2
    echo "Under Configure Autograder, choose the base image Ubuntu 22.04, and build again." >&2
    exit 1
fi
if ! "$python" -c 'import ensurepip' 2>/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y "$python-venv"
fi
"$python" -m venv venv
venv/bin/python -m pip install --no-cache-dir -r source/requirements.txt
while read -r -a arguments; do
    venv/bin/python -m pip install --no-cache-dir "${arguments[@]}" </dev/null
done <source/libraries.txt
venv/bin/python -m compileall -q source/normlab source/checks
