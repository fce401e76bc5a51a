"""Files and zips for the intake's tests."""

import io
import zipfile

from normlab import kit

LAYERS = kit.sources(kit.SOLUTIONS)["layers.py"]
NET = kit.sources(kit.SOLUTIONS)["fc_net.py"]
STUBS = kit.sources(kit.ASSIGNMENT)
WORK = {"layers.py": LAYERS, "fc_net.py": NET}


def layers(mark, *functions):
    """A small layers.py, in which these functions are written. Each mark gives other code."""
    functions = functions or ("batchnorm_forward", "batchnorm_backward")
    return "".join(f"def {name}(x):\n    return x * {mark!r}\n" for name in functions)


def under(prefix, files):
    return {prefix + name: content for name, content in files.items()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_folder(path, files):
    path.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_zip(path, files):
    path = path.with_name(f"{path.name}.zip")
    path.write_bytes(zipped(files))
    return path
