"""Which sample an image belongs to."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from imaging import InputError
from imaging.tables import id_key

_NAMED_RULES = (None, "name", "folder", "barcode")
_PAGE = re.compile(r"#\d+$")


@dataclass(frozen=True)
class SampleRule:
    """`name`, `folder`, `barcode`, or a regular expression whose first group is the sample's ID.

    None makes each file a sample. It is like `name`, but files with the same name are different samples.
    """

    text: str | None = None

    def __post_init__(self) -> None:
        if self.text in _NAMED_RULES:
            return
        try:
            groups = re.compile(self.text).groups
        except (re.error, TypeError) as error:
            raise InputError(
                f"'{self.text}' is not a regular expression: {error}.", options=["sample_from"]
            ) from None
        if not groups:
            raise InputError(
                f"'{self.text}' has no group in parentheses to mark the sample ID. Choose name, folder or "
                "barcode, or give a regular expression with a group. For example, '(.+)_' takes A12 from "
                "A12_1.jpg.",
                options=["sample_from"],
            )

    @property
    def reads_barcodes(self) -> bool:
        return self.text == "barcode"

    def ids(self, names: Sequence[str], folders: Sequence[str]) -> list[str]:
        """The sample of each image, from its name in the tables and its folder. Empty if it has none."""
        if self.reads_barcodes:
            return [""] * len(names)
        if self.text == "folder":
            return [folder.strip() for folder in folders]
        if self.text == "name":
            return [file_of(name).stem.strip() for name in names]
        if self.text is None:
            return _unique_ids([file_of(name) for name in names])
        pattern = re.compile(self.text)
        ids = [_first_group(pattern, *image) for image in zip(names, folders, strict=True)]
        if names and not any(ids):
            raise InputError(
                f"The pattern '{self.text}' finds no sample ID in any image's name. The first is {names[0]}.",
                options=["sample_from"],
            )
        return ids


def file_of(image_name: str) -> PurePosixPath:
    """An image's name without its page number."""
    return PurePosixPath(_PAGE.sub("", image_name))


def _first_group(pattern: re.Pattern[str], name: str, folder: str) -> str:
    file = file_of(name)
    base_name = name.rpartition("/")[2]
    for text in (file.stem, file.name, base_name, f"{folder}/{base_name}", name):
        if (match := pattern.search(text)) and (match[1] or "").strip():
            return match[1].strip()
    return ""


def _unique_ids(files: Sequence[PurePosixPath]) -> list[str]:
    """An ID for each file: its stem, with its folders and then its extension if needed to make it unique."""
    ids = {file: file.stem.strip() for file in files}
    for longer in (lambda file: str(file.parent / file.stem), str):
        sharing = defaultdict(list)
        for file, sample in ids.items():
            sharing[id_key(sample)].append(file)
        ids |= {file: longer(file) for group in sharing.values() if len(group) > 1 for file in group}
    return [ids[file] for file in files]
