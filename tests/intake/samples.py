"""Files and archives for the intake's tests."""

import io
import tarfile
import zipfile

from normlab import intake, kit
from normlab.course import Course
from normlab.systems import roster

COURSE = Course()
LAYERS = kit.sources(COURSE.kit.solutions)["layers.py"]
NET = kit.sources(COURSE.kit.solutions)["fc_net.py"]
STUBS = kit.sources(COURSE.kit.assignment)
WORK = {"layers.py": LAYERS, "fc_net.py": NET}


def load(path, course=COURSE):
    return intake.load(path, course)


def scan(path, known=None):
    return roster.scan(path, COURSE, known)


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


def tarred(files, compression="gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            info = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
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


def write_tar(path, files):
    path = path.with_name(f"{path.name}.tar.gz")
    path.write_bytes(tarred(files))
    return path
