"""Make the bundled subset from the full Fashion-MNIST: python -m data.make_subset FOLDER"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from .datasets import BUNDLED, Splits, draw
from .formats import read_folder


def subset(folder: Path) -> dict[str, Any]:
    """400, 100 and 100 images of each class. Only the test split comes from the test set."""
    full_train, full_test = read_folder(folder)
    train, rest = draw(full_train, per_class=400)
    splits = Splits(train, draw(rest, per_class=100)[0], draw(full_test, per_class=100)[0])
    arrays: dict[str, Any] = {}
    for name, (images, labels) in splits._asdict().items():
        arrays |= {f"{name}_images": images, f"{name}_labels": labels}
    return arrays


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds Fashion-MNIST's four .gz files")
    np.savez_compressed(BUNDLED, **subset(parser.parse_args().folder))
