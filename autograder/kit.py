"""Where the kit's folders are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the folders inside the package. A checkout and a handout have them beside it.
ROOT = PACKAGE if (PACKAGE / "assignment").is_dir() else PACKAGE.parent

ASSIGNMENT = ROOT / "assignment"
DATA = ROOT / "data"
NOTEBOOKS = ROOT / "notebooks"
SOLUTIONS = ROOT / "solutions"

# A handout has this file of numbers in place of the solutions and the catalogue.
ANSWER_KEY = PACKAGE / "key.zip"


def sources(folder: Path) -> dict[str, str]:
    """The Python files of one of the kit's folders, by name."""
    return {path.name: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.py"))}
