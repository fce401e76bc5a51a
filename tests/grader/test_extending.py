"""Follow docs/extending.md, with its own code blocks, in a copy of the kit."""

import json
import os
import re
import shutil
import subprocess
import sys

from normlab import kit


def test_the_recipe_adds_a_layer(tmp_path):
    for folder in ("assignment", "solutions", "notebooks"):
        shutil.copytree(kit.ROOT / folder, tmp_path / folder)
    shutil.copytree(kit.PACKAGE, tmp_path / "normlab")
    guide = (kit.ROOT / "docs/extending.md").read_text(encoding="utf-8")
    solution, part, mistake = re.findall(r"(?s)```python\n(.*?)```", guide)

    def change(path, old, new):
        text = (tmp_path / path).read_text(encoding="utf-8")
        assert old in text
        (tmp_path / path).write_text(
            text.replace(old, new) if old else text + new, encoding="utf-8"
        )

    def python(*args):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, *args], cwd=tmp_path, env=environment, capture_output=True
        )
        assert not done.stderr
        return done.stdout

    def check(folder):
        return json.loads(
            python("-m", "normlab", "check", folder, "--part", "positionalnorm", "--json")
        )

    change("solutions/variants.py", "", f"\n\n{solution}")
    change("normlab/parts.py", ")\n\nPARTS =", f"{part},)\n\nPARTS =")
    change("normlab/catalogue/variant_mistakes.py", "MISTAKES = [\n", f"MISTAKES = [\n{mistake},")
    python("-m", "normlab.release.stubs")

    assert check("solutions")["score"] == 10
    assert {each["status"] for each in check("assignment")["checks"]} == {"todo"}
    for folder, old, new, name in (
        ("own", "(1,), pn_param", "(2, 3), pn_param", "positionalnorm-pools-pixels"),
        ("shared", "(dout * gamma, saved)", "(dout, saved)", "dx-without-gamma"),
    ):
        shutil.copytree(tmp_path / "solutions", tmp_path / folder)
        change(f"{folder}/variants.py", old, new)
        assert {each["mistake"] for each in check(folder)["checks"]} == {None, name}
