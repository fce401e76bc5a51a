"""What a kit's LIBRARY and IMPORTS may say. None of this needs torch."""

import subprocess
import sys

import pytest

from normlab import kit
from normlab.errors import UserError


def declaring(folder, text):
    (folder / "checks").mkdir()
    (folder / "checks/__init__.py").write_text(f"NAME = TITLE = 'a'\nPARTS = []\n{text}\n")
    return kit.Kit(folder)


@pytest.mark.parametrize(
    "text, words",
    [
        ("LIBRARY = 'jax'", 'has to be "numpy" or "torch"'),
        ("IMPORTS = 'einops'", "has to be a list of packages"),
        ("IMPORTS = ['a.b']", "has to be a list of packages"),
        ("IMPORTS = ['normlab']", "without torch, normlab"),
        ("IMPORTS = ['not_installed', 'jaxtyping']", "needs not_installed, which this Python"),
    ],
)
def test_a_declaration_that_cannot_work_is_explained(tmp_path, text, words):
    with pytest.raises(UserError, match=words):
        declaring(tmp_path, text).require_libraries()


def test_a_missing_torch_is_told_how_to_get_the_cpu_build(tmp_path, monkeypatch):
    monkeypatch.setattr(kit, "find_spec", lambda name: None)
    with pytest.raises(UserError, match="needs torch, .*\n.* pip install torch .*/cpu$"):
        declaring(tmp_path, "LIBRARY = 'torch'").require_libraries()


def test_a_numpy_kit_never_imports_torch():
    code = (
        "import sys; from normlab import kit, selfcheck; from normlab.course import Course;"
        " result = selfcheck.run(kit.builtin().solutions, Course().only(['batchnorm_forward']));"
        " assert result.passed and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
