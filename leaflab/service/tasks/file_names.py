"""Messages must name a file as the user knows it, and not by its path in the workspace."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from imaging import InputError, LeaflabError
from leaflab.service.requests import Upload
from leaflab.workspace import Workspace


@contextmanager
def errors_naming(names: Mapping[Path, str]) -> Iterator[None]:
    """In any error raised here, replace each of these paths with its name."""
    try:
        yield
    except LeaflabError as error:
        if (message := with_user_names(str(error), names)) != str(error):
            error.args = (message,)
        raise


def with_user_names(text: str, names: Mapping[Path, str]) -> str:
    for path, name in names.items():
        text = text.replace(str(path), name)
        text = text if path.is_dir() else text.replace(path.name, name)
    return text


@contextmanager
def input_paths(workspace: Workspace, *uploads: Upload | None) -> Iterator[list[Any]]:
    """The path of each upload, or None for one that was not given."""
    names = {workspace.inputs.path(upload.file): upload.name for upload in uploads if upload}
    for path, name in names.items():
        if not path.exists():
            raise InputError(f"{name} is not in the workspace. Upload it again.")
    with errors_naming(names):
        yield [upload and workspace.inputs.path(upload.file) for upload in uploads]
