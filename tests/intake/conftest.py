import pytest
from intake.samples import write_folder, write_zip


@pytest.fixture(params=[write_folder, write_zip], ids=["folder", "zip"])
def put(request, tmp_path):
    """Writes files by name and returns their path: once as a folder, and once as a zip."""
    return lambda files: request.param(tmp_path / "download", files)
