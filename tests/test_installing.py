"""What installing and importing leaflab asks of a computer, and of the program that hosts it."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
UV_COULD_NOT_ASK = 2

HOST_PROGRAM = """
import logging, os, sys, warnings
import cv2, numpy, PIL.Image

def state():
    PIL.Image.init()
    return {
        "Pillow": (PIL.Image.MAX_IMAGE_PIXELS, sorted(PIL.Image.OPEN)),
        "logging": [list(logging.getLogger(name).handlers) for name in ("", "tifffile", "imagecodecs")],
        "threads": cv2.getNumThreads(),
        "numpy": (numpy.geterr(), numpy.get_printoptions()),
        "environment": dict(os.environ),
    }

before = state()
import imaging, leaflab
for path in sys.argv[1:]:
    image = imaging.read_image(path)
    imaging.lab_converter(image)(image.pixels)
leaflab.measure
assert state() == before, [name for name, value in state().items() if value != before[name]]

from numba.np import arraymath
assert arraymath._HAVE_BLAS
"""


@pytest.mark.parametrize(
    "platform",
    ["x86_64-pc-windows-msvc", "aarch64-apple-darwin", "x86_64-apple-darwin", "aarch64-manylinux_2_31"],
)
def test_installing_needs_no_compiler(platform):
    def resolve(source, *options, requirements=None):
        target = ("--python-version", "3.11", "--python-platform", platform)
        result = subprocess.run(
            [sys.executable, "-m", "uv", "pip", "compile", "--quiet", source, *target, *options],
            input=requirements,
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"},
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode == UV_COULD_NOT_ASK:
            pytest.skip(f"needs the package index: {result.stderr}")
        assert result.returncode == 0, result.stderr
        return result.stdout

    # pip takes the newest release even if it must compile it, so those are the ones that need wheels.
    newest = resolve(ROOT / "pyproject.toml")
    resolve("-", "--only-binary", ":all:", requirements=newest)
    assert "pillow-heif" not in newest  # its wheel holds a GPL encoder
    for heavy in ("pandas", "colour-science", "matplotlib"):  # 80 to 100 MB each
        assert heavy not in newest


def test_the_manual_gives_the_licence_of_each_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [group for name, group in project["optional-dependencies"].items() if name != "dev"]
    names = {re.match(r"[\w-]+", each)[0] for group in (project["dependencies"], *extras) for each in group}
    assert names - set(re.findall(r"[\w-]+", (ROOT / "docs/installing.md").read_text())) == set()


def test_the_packages_import_no_library_that_only_developers_install():
    config = tomllib.loads((ROOT / "pyproject.toml").read_text())
    other_names = {"colour-science": "colour", "scikit-fuzzy": "skfuzzy", "scikit-image": "skimage"}
    names = (re.match(r"[\w-]+", each)[0] for each in config["project"]["optional-dependencies"]["dev"])
    modules = "|".join(other_names.get(name, name.replace("-", "_")) for name in names)
    pattern = re.compile(rf"^\s*(from|import) ({modules})([. ]\w+)*( import .*)?$", re.MULTILINE)
    packages = config["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    sources = (path for package in packages for path in (ROOT / package).rglob("*.py"))
    assert [path for path in sources if pattern.search(path.read_text(encoding="utf-8"))] == []


def test_using_leaflab_changes_nothing_for_its_host(tmp_path):
    import PIL.Image
    import pillow_heif

    picture = PIL.Image.new("RGB", (64, 64), "green")
    pillow_heif.from_pillow(picture).save(tmp_path / "a.heic")
    for name in ("a.png", "a.tif"):
        picture.save(tmp_path / name)
    subprocess.run([sys.executable, "-c", HOST_PROGRAM, *tmp_path.iterdir()], check=True)
