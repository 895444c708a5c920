import pytest

from imaging import write_image
from leaflab.workflows.species.library import add_to_library
from simulators import LED_SCANNER, leaf_sheet


@pytest.fixture(scope="session")
def write_sheet():
    def write(path, species, seed, count=1):
        path.parent.mkdir(parents=True, exist_ok=True)
        sheet = leaf_sheet(species, count, seed=seed, size_mm=(110 * count, 110), length_mm=60)
        write_image(path, LED_SCANNER.scan(sheet, dpi=80, depth=8))
        return path

    return write


@pytest.fixture(scope="session")
def flora(tmp_path_factory, write_sheet):
    """A library of three species, each from one sheet of three leaves. One name is markup."""
    folder = tmp_path_factory.mktemp("flora")
    for seed, (name, species) in enumerate({"=<b>ek": "lobed", "柳": "lanceolate", "elm": "serrate"}.items()):
        write_sheet(folder / "species" / name / "sheet.png", species, seed, count=3)
    add_to_library(folder / "flora.lib", [folder / "species"], jobs=1)
    return folder / "flora.lib"
