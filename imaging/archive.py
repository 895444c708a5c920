"""The container for leaflab's file formats: a zip of a versioned JSON manifest and arrays, with no pickle."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imaging.errors import InputError

_MANIFEST = "manifest.json"


def write_archive(
    path: Path, kind: str, version: int, manifest: Mapping, arrays: Mapping[str, NDArray]
) -> None:
    """Write an archive of this kind and version. The same contents always give the same bytes."""
    with zipfile.ZipFile(path, "w") as archive:
        header = {"format": f"leaflab {kind}", "version": version, **manifest}
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(header, indent=1))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_archive(
    path: Path, kind: str, newest_version: int, max_bytes: int = 1 << 29
) -> tuple[dict[str, Any], dict[str, NDArray]]:
    """Return the manifest, which includes `version`, and the arrays by name.

    Raises InputError for a file of another kind, a damaged one, or one newer than `newest_version`.
    """
    wrong_file = f"{path} is not a leaflab {kind}, or is damaged. Check the name, or restore a copy."
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise InputError(f"{path} unpacks to more than {max_bytes >> 20} MB, the limit for a {kind}.")
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] != f"leaflab {kind}":
                raise InputError(wrong_file)
            if manifest["version"] > newest_version:
                raise InputError(f"{path} was made by a newer leaflab. Upgrade leaflab to open it.")
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            arrays = {name[:-4]: np.lib.format.read_array(archive.open(name)) for name in names}
        except InputError:
            raise
        except (
            zipfile.BadZipFile, zlib.error, EOFError, KeyError, MemoryError, OSError, RuntimeError, TypeError,
            ValueError,
        ) as error:  # fmt: skip
            raise InputError(wrong_file) from error
    return manifest, arrays
