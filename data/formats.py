"""Read Fashion-MNIST and CIFAR-10 as their authors publish them. Neither format runs code."""

import gzip
import tarfile
import zlib
from pathlib import Path

import numpy as np

Array = np.ndarray
Examples = tuple[Array, Array]  # images and their labels

CLASSES = 10
CIFAR_ARCHIVE = "cifar-10-binary.tar.gz"
CIFAR_FOLDER = "cifar-10-batches-bin"
CIFAR_BATCHES = [*(f"data_batch_{i}.bin" for i in range(1, 6)), "test_batch.bin"]
CIFAR_RECORD = 1 + 3 * 32 * 32  # a label, then the red, green and blue planes
DAMAGED = (gzip.BadGzipFile, tarfile.TarError, zlib.error, EOFError, KeyError, ValueError)


def read_folder(folder: Path) -> tuple[Examples, Examples]:
    """The training and test examples of whichever data set the folder holds, as bytes."""
    try:
        if (folder / "train-images-idx3-ubyte.gz").is_file():
            return _fashion(folder, "train"), _fashion(folder, "t10k")
        for unpacked in [folder, folder / CIFAR_FOLDER]:
            if (unpacked / CIFAR_BATCHES[0]).is_file():
                return _cifar([(unpacked / name).read_bytes() for name in CIFAR_BATCHES])
        if (folder / CIFAR_ARCHIVE).is_file():
            return _cifar(_batches_in(folder / CIFAR_ARCHIVE))
    except DAMAGED as error:
        raise ValueError(f"the data in {folder} is damaged: {error}") from error
    raise ValueError(
        f"{folder} holds neither Fashion-MNIST's four .gz files, nor CIFAR-10's binary version "
        f"({CIFAR_ARCHIVE}, or the .bin files from it)"
    )


def _fashion(folder: Path, split: str) -> Examples:
    images = _idx(folder / f"{split}-images-idx3-ubyte.gz", axes=3)
    return _labelled(images, _idx(folder / f"{split}-labels-idx1-ubyte.gz", axes=1))


def _idx(path: Path, axes: int) -> Array:
    """An IDX file has four bytes that give its type, the length of each axis, then the values."""
    content = gzip.decompress(path.read_bytes())
    if content[:4] != bytes([0, 0, 8, axes]):
        raise ValueError(f"{path.name} is not an IDX file of bytes with {axes} axes")
    shape = np.frombuffer(content, ">u4", count=axes, offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * axes).reshape(shape)


def _batches_in(path: Path) -> list[bytes]:
    with tarfile.open(path) as archive:
        files = {
            member.name: file.read() for member in archive if (file := archive.extractfile(member))
        }
    return [files[f"{CIFAR_FOLDER}/{name}"] for name in CIFAR_BATCHES]


def _cifar(batches: list[bytes]) -> tuple[Examples, Examples]:
    def examples(content: bytes) -> Examples:
        records = np.frombuffer(content, np.uint8).reshape(-1, CIFAR_RECORD)
        return _labelled(records[:, 1:].reshape(-1, 3, 32, 32), records[:, 0])

    return examples(b"".join(batches[:-1])), examples(batches[-1])


def _labelled(images: Array, labels: Array) -> Examples:
    if len(images) != len(labels) or labels.max() >= CLASSES:
        raise ValueError(f"each image needs one label from 0 to {CLASSES - 1}")
    return images, labels
