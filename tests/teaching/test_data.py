"""The bundled subset, the published formats, and downloading them from a loopback server."""

import gzip
import hashlib
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest

from data import download, formats, make_subset
from data.datasets import BUNDLED, Splits, load, preprocess

DEBIAN = Path("/usr/share/datasets/fashion-mnist")  # from the package dataset-fashion-mnist


def examples(count, shape, seed):
    images = np.random.default_rng(seed).integers(256, size=(count, *shape), dtype=np.uint8)
    return images, np.arange(count, dtype=np.uint8) % 10


def idx(array):
    header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    return gzip.compress(header + array.tobytes())


def write_fashion(folder):
    splits = examples(200, (28, 28), 0), examples(40, (28, 28), 1)
    for name, (images, labels) in zip(["train", "t10k"], splits, strict=True):
        (folder / f"{name}-images-idx3-ubyte.gz").write_bytes(idx(images))
        (folder / f"{name}-labels-idx1-ubyte.gz").write_bytes(idx(labels))
    return splits


def write_cifar_batches(folder):
    images, labels = examples(240, (3, 32, 32), 0)
    batches = np.split(np.column_stack([labels, images.reshape(240, -1)]), 6)
    for name, records in zip(["1", "2", "3", "4", "5", None], batches, strict=True):
        records.tofile(folder / (f"data_batch_{name}.bin" if name else "test_batch.bin"))
    return (images[:200], labels[:200]), (images[200:], labels[200:])


def write_cifar_unpacked(folder):
    (folder / "cifar-10-batches-bin").mkdir()
    return write_cifar_batches(folder / "cifar-10-batches-bin")


def write_cifar_archive(folder):
    splits = write_cifar_unpacked(folder)
    with tarfile.open(folder / "cifar-10-binary.tar.gz", "w:gz") as archive:
        archive.add(folder / "cifar-10-batches-bin", "cifar-10-batches-bin")
    shutil.rmtree(folder / "cifar-10-batches-bin")
    return splits


def test_the_bundled_splits_are_small_balanced_and_disjoint():
    assert BUNDLED.stat().st_size < 3_000_000
    splits = load()
    assert [np.bincount(y).tolist() for _, y in splits] == [[400] * 10, [100] * 10, [100] * 10]
    assert len({row.tobytes() for X, _ in splits for row in X}) == 6000
    assert {(X.shape[1], X.dtype.name) for X, _ in splits} == {(784, "float32")}


@pytest.mark.skipif(not DEBIAN.is_dir(), reason="needs the full Fashion-MNIST")
def test_the_bundled_file_is_what_the_script_makes():
    with np.load(BUNDLED) as bundled:
        np.testing.assert_equal(make_subset.subset(DEBIAN), dict(bundled))


def test_only_the_training_split_decides_the_preprocessing():
    train, other = examples(50, (4, 4), 0), examples(20, (4, 4), 1)
    white = np.full_like(other[0], 255), other[1]
    usual, odd = preprocess(Splits(train, other, other)), preprocess(Splits(train, white, other))
    np.testing.assert_equal([usual.train, usual.test], [odd.train, odd.test])
    np.testing.assert_allclose(usual.train[0].mean(axis=0), 0, atol=1e-6)
    assert usual.train[0].std() == pytest.approx(1)
    assert odd.validation[0].min() > 1


@pytest.mark.parametrize(
    "write", [write_fashion, write_cifar_batches, write_cifar_unpacked, write_cifar_archive]
)
def test_a_folder_is_read_as_published(tmp_path, write):
    expected = write(tmp_path)
    np.testing.assert_equal(formats.read_folder(tmp_path), expected)
    splits = load(tmp_path)
    assert [np.bincount(y).tolist() for _, y in splits] == [[18] * 10, [2] * 10, [4] * 10]
    assert len({row.tobytes() for X, _ in splits for row in X}) == 240


def test_one_variable_switches_the_default(tmp_path, monkeypatch):
    write_cifar_batches(tmp_path)
    monkeypatch.setenv("NORMLAB_DATA", str(tmp_path))
    assert load().train[0].shape == (180, 3072)
    assert load("bundled").train[0].shape == (4000, 784)


@pytest.mark.parametrize(
    "write, file, spoil",
    [
        (write_fashion, "train-images-idx3-ubyte.gz", lambda data: data[:1000]),
        (write_fashion, "train-images-idx3-ubyte.gz", lambda data: b"<html>Not found</html>"),
        (write_fashion, "train-images-idx3-ubyte.gz", lambda data: idx(np.zeros(9, np.uint8))),
        (write_fashion, "t10k-labels-idx1-ubyte.gz", lambda data: idx(np.zeros(39, np.uint8))),
        (write_cifar_batches, "data_batch_3.bin", lambda data: data[:-1]),
        (write_cifar_batches, "test_batch.bin", lambda data: b"\x0a" + data[1:]),
        (write_cifar_batches, "test_batch.bin", lambda data: b""),
        (write_cifar_archive, "cifar-10-binary.tar.gz", lambda data: data[:100_000]),
    ],
)
def test_damaged_data_is_refused(tmp_path, write, file, spoil):
    write(tmp_path)
    (tmp_path / file).write_bytes(spoil((tmp_path / file).read_bytes()))
    with pytest.raises(ValueError, match="is damaged"):
        load(tmp_path)


def test_a_wrong_source_is_told_what_would_do(tmp_path):
    with pytest.raises(ValueError, match="'cifar10' is not a folder, nor one of .*'cifar-10'"):
        load("cifar10")
    (tmp_path / "cifar-10-python.tar.gz").touch()
    with pytest.raises(ValueError, match="CIFAR-10's binary version"):
        load(tmp_path)


@pytest.fixture(params=[("fashion-mnist", write_fashion), ("cifar-10", write_cifar_archive)])
def host(request, tmp_path, monkeypatch):
    """A source's name, the folder that a loopback server publishes for it, and the requests."""
    name, write = request.param
    (site := tmp_path / "site").mkdir()
    write(site)
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *words):
            requests.append(self.path)

    files = download.SOURCES[name].files
    digests = {file: hashlib.sha256((site / file).read_bytes()).hexdigest() for file in files}
    monkeypatch.setenv("NORMLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as server:
        source = download.Source(f"http://127.0.0.1:{server.server_port}/", digests)
        monkeypatch.setitem(download.SOURCES, name, source)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield name, site, requests
        server.shutdown()


def test_a_download_shows_progress_and_happens_once(host, capsys):
    name, site, requests = host
    np.testing.assert_equal(load(name), load(site))
    assert "100%" in capsys.readouterr().err
    load(name)
    assert sorted(requests) == sorted(f"/{file.name}" for file in site.iterdir())


def test_a_damaged_copy_in_the_cache_is_fetched_again(host):
    name, site, requests = host
    spoiled = min(download.download(name).iterdir())
    spoiled.write_bytes(b"half")
    requests.clear()
    np.testing.assert_equal(load(name), load(site))
    assert requests == [f"/{spoiled.name}"]


@pytest.mark.parametrize(
    "spoil, error, complaint",
    [
        (lambda file: file.write_bytes(b"other"), ValueError, "SHA256"),
        (Path.unlink, OSError, "404"),
    ],
)
def test_a_failed_download_is_not_kept(host, tmp_path, spoil, error, complaint):
    name, site, _ = host
    for file in list(site.iterdir()):
        spoil(file)
    with pytest.raises(error, match=complaint):
        load(name)
    assert not list((tmp_path / "cache" / name).iterdir())
