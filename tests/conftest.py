import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real spectra, charts and leaves, which is not part of the repository."""
    folder = Path(os.environ.get("LEAFLAB_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()
    if not folder.is_dir():
        pytest.skip(f"needs the evaluation data; set LEAFLAB_DATA (looked in {folder})")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the real command in a new process and check how it ended."""

    def run(*arguments, exit_code=0, **options):
        command = [sys.executable, "-m", "leaflab", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == exit_code, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def demo(tmp_path_factory, worker_id, cli):
    """The folder that `leaflab demo` made and what it printed, from one run for all the test processes."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent
    with FileLock(shared / "demo.lock"):
        if not (shared / "demo.txt").exists():
            (shared / "demo.txt").write_text(cli("demo", "-o", shared / "demo").stdout)
    return SimpleNamespace(folder=shared / "demo", printed=(shared / "demo.txt").read_text())
