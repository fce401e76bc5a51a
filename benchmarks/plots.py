"""Hold every claim about a plot on seeds that no claim was tuned on: python -m benchmarks.plots

The claims were written with seeds 0 to 8 in view. Students see 0, 1 and 2.
"""

import argparse
import contextlib
import io
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

from normlab import kit
from normlab.course.questions import read_notebook
from normlab.release.notebooks import solved_kit
from notebooks import plots, runner
from notebooks.charts import Chart

from .claims import CLAIMS, judge


def charts_of(cell_id: str, seeds: Sequence[int], **replaced: Any) -> list[Chart]:
    """Run a notebook's own cell on the assignment/ that is importable, and return what it shows.

    Args:
        replaced: variables to overwrite, after the notebook's opening cells have set them.
    """
    for path in sorted(kit.builtin().notebooks.glob("*.ipynb")):
        code = [cell for cell in read_notebook(path)["cells"] if cell["cell_type"] == "code"]
        cells = {cell["id"]: cell["source"] for cell in code}
        if cell_id in cells:
            break
    shown: list[Chart] = []
    names: dict[str, Any] = {}
    with (
        patch.object(runner, "SEEDS", seeds),
        patch.object(runner, "PROCESSES", 1),  # New ones would each import this module's imports.
        patch.object(plots, "show", lambda *charts: shown.extend(charts)),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        for name, source in cells.items():
            if name.endswith(("-setup", "-data")):
                exec(source, names)
        exec(cells[cell_id], names | replaced)
    return shown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cells", nargs="*", metavar="CELL", help="such as depth-run; default: all")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--triples", type=int, default=5)
    args = parser.parse_args()
    if unknown := set(args.cells) - CLAIMS.keys():
        parser.error(f"there is no cell {min(unknown)}. The cells are: {', '.join(CLAIMS)}")

    held = Counter[str]()
    with tempfile.TemporaryDirectory() as root:
        solved_kit(kit.builtin(), Path(root))
        sys.path.insert(0, root)
        # The opening cell of a notebook looks for assignment/ in the current folder.
        with patch.object(Path, "cwd", lambda: Path(root)):
            for cell in args.cells or CLAIMS:
                for triple in range(args.triples):
                    first = args.first_seed + 3 * triple
                    for claim, holds in judge(
                        cell, charts_of(cell, range(first, first + 3))
                    ).items():
                        held[f"{cell}: {claim}"] += holds
                for claim, count in held.items():
                    if claim.startswith(f"{cell}:"):
                        print(f"{count}/{args.triples}  {claim}", flush=True)
    failed = sum(count < args.triples for count in held.values())
    print(f"{len(held) - failed} of {len(held)} claims hold on every triple.")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
