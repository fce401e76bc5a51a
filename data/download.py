"""Fetch a full data set once, and keep it in the user's cache."""

import os
from dataclasses import dataclass
from pathlib import Path

from .formats import CIFAR_ARCHIVE


@dataclass(frozen=True)
class Source:
    """Where a data set is published, and the SHA-256 of each of its files."""

    url: str
    files: dict[str, str]


SOURCES = {
    "fashion-mnist": Source(
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        {
            "train-images-idx3-ubyte.gz": (
                "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84"
            ),
            "train-labels-idx1-ubyte.gz": (
                "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845"
            ),
            "t10k-images-idx3-ubyte.gz": (
                "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073"
            ),
            "t10k-labels-idx1-ubyte.gz": (
                "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"
            ),
        },
    ),
    "cifar-10": Source(
        "https://www.cs.toronto.edu/~kriz/",
        {CIFAR_ARCHIVE: "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"},
    ),
}


def download(name: str) -> Path:
    """The folder that holds this data set's files. Missing or changed ones are fetched."""
    import pooch  # Only a download needs it: pip install pooch tqdm

    source = SOURCES[name]
    root = Path(os.environ.get("NORMLAB_CACHE") or pooch.os_cache("normlab"))
    cache = pooch.create(root / name, source.url, registry=source.files)
    for file in source.files:
        cache.fetch(file, progressbar=True)
    return cache.abspath
