"""Installing the project outside the checkout, with pip."""

import shutil
import sys
from pathlib import Path

import numpy as np
from commands.support import KIT, run, shared_python, write

from normlab import edition

KIT_FOLDERS = (
    KIT.assignment,
    KIT.checks,
    KIT.data,
    KIT.notebooks,
    KIT.solutions,
    KIT.root / "templates",
)
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]


def repository(target):
    """A copy of the project in git, so that building leaves nothing in the checkout."""
    ignore = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for folder in edition.PACKAGE, *KIT_FOLDERS:
        shutil.copytree(folder, target / folder.relative_to(KIT.root), ignore=ignore)
    for name in "setup.cfg", "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(KIT.root / name, target)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.edu"]
    run("git", "init", "-q", cwd=target)
    run("git", "add", ".", cwd=target)
    run("git", *author, "commit", "-q", "--no-gpg-sign", "-m", "Copy", cwd=target)
    return target


def wheel(source, folder):
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, source)
    return next(folder.glob("*.whl"))


def environment(folder, normlab):
    """The bin folder of a new environment. It has its own normlab, and borrows our libraries."""
    run(shared_python() or sys.executable, "-m", "venv", "--without-pip", folder)
    run(*PIP, "--python", folder / "bin/python", "install", "--no-deps", normlab)
    write(site_packages(folder / "bin"), {"libraries.pth": str(Path(np.__file__).parents[1])})
    return folder / "bin"


def site_packages(scripts):
    (folder,) = scripts.parent.glob("lib/*/site-packages")
    return folder
