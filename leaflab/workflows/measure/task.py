"""What a worker does with one image: measure it, write its own files, and return a record of it."""

from base64 import b64encode
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import leafid
from imaging import (
    RESOLUTION_TAG,
    Region,
    output_path,
    read_labels,
    remove_output,
    write_image,
    write_regions,
)
from leaflab.batch import ImageInput
from leaflab.workflows import samples
from leaflab.workflows.measure.ends import LeafEnds
from leaflab.workflows.measure.label_files import label_file
from leaflab.workflows.measure.sheet import MeasuredLeaf, MeasureSettings, Sheet, measure_sheet
from leaflab.workflows.plots import css_colours

Record = dict[str, Any]
"""JSON: `leaves`, each with its `row`, `spectrum`, `fourier` and `lesions`; `flags`; the `card`; and more."""

_MAX_SET_ASIDE_DRAWN = 200


@dataclass(frozen=True, kw_only=True)
class SheetJob:
    settings: MeasureSettings
    folder: Path
    corrected_masks: Path | None
    preview_side: int | None
    """None when there is no report."""
    reads_barcodes: bool = False
    corrected_labels: Path | None = None
    ends_table: Path | None = None
    ends: Mapping[str, tuple[LeafEnds, ...]] = field(default_factory=dict)
    """The corrected ends from that table, by image name."""

    def outputs(self, item: ImageInput) -> list[Path]:
        """The mask, the label image, the rectified photo, and the outlines for R and for ImageJ."""
        names = ("masks/{}.png", "labels/{}.png", "rectified/{}.tif", "outlines/{}.csv", "outlines/{}.zip")
        return [self.folder / name.format(item.stem) for name in names]

    def remove_outputs(self, item: ImageInput, keep: Container[Path] = ()) -> None:
        for path in self.outputs(item):
            if path not in keep and path != item.path:
                remove_output(path, self.folder)

    def corrected_mask(self, item: ImageInput) -> list[Path]:
        return [self.corrected_masks / f"{item.stem}.png"] if self.corrected_masks else []

    def corrected_label_image(self, item: ImageInput) -> list[Path]:
        return [label_file(self.corrected_labels, item)] if self.corrected_labels else []

    def corrections(self, item: ImageInput) -> list[Path]:
        """The user's files on which this image's result depends."""
        table = [self.ends_table] if self.ends_table and item.name in self.ends else []
        return self.corrected_mask(item) + self.corrected_label_image(item) + table


def measure_file(item: ImageInput, job: SheetJob) -> Record:
    settings = replace(job.settings, ends=job.ends.get(item.name, ()))
    for mask in filter(Path.exists, job.corrected_mask(item)):
        settings = replace(settings, locate=replace(settings.locate, labels=read_labels(mask)))
    for labels in filter(Path.exists, job.corrected_label_image(item)):
        settings = replace(settings, tissue_labels=leafid.read_label_image(labels))
    image = item.read()
    barcodes = samples.read_barcodes(image) if job.reads_barcodes else []
    sheet = measure_sheet(image, settings)
    _write_files(item, job, sheet)
    leaves = [
        {
            "row": leaf.row,
            "spectrum": None if leaf.spectrum is None else leaf.spectrum.round(5).tolist(),
            "fourier": _fourier(leaf) if settings.traits == "all" else None,
            "lesions": [list(map(row.get, leafid.LESION_COLUMNS)) for row in leaf.lesion_rows],
        }
        for leaf in sheet.leaves
    ]
    scale = sheet.located.image.scale
    flags = [flag for leaf in sheet.leaves for flag in leaf.flags]
    return {
        "leaves": leaves,
        "flags": list(dict.fromkeys(flags if leaves else ["no_leaves", *sheet.located.flags])),
        "tagged_dpi": round(scale.dpi) if scale and scale.source == RESOLUTION_TAG else None,
        "barcodes": barcodes,
        "device": image.origin.device,
        "card": _card(sheet, job.preview_side) if job.preview_side else None,
    }


def _write_files(item: ImageInput, job: SheetJob, sheet: Sheet) -> None:
    image = sheet.located.image
    mask, labels, rectified, table, rois = job.outputs(item)
    writers: dict[Path, Callable[[Path], None]] = {
        mask: lambda path: write_regions(path, sheet.located.leaves, image.height, image.width)
    }
    if job.settings.measures_lesions:
        writers[labels] = lambda path: leafid.write_label_image(path, sheet.label_image())
    if sheet.located.to_original is not None:
        writers[rectified] = lambda path: write_image(path, image)
    if job.settings.traits == "all" and sheet.leaves:
        from leaflab.workflows.measure.outlines import write_imagej_rois, write_outline_table

        writers[table] = lambda path: write_outline_table(path, sheet)
        writers[rois] = lambda path: write_imagej_rois(path, sheet)
    for path, write in writers.items():
        with output_path(path, inputs=[item.path], root=job.folder) as temporary:
            write(temporary)
    job.remove_outputs(item, keep=writers)


def _fourier(leaf: MeasuredLeaf) -> list[float] | None:
    midline = leaf.form.midline
    return None if midline is None else leafid.elliptic_fourier(midline).T.ravel().round(6).tolist()


def _card(sheet: Sheet, preview_side: int) -> Record:
    from leaflab.workflows.measure.preview import outline_path, preview_jpeg

    image = sheet.located.image
    side = max(image.height, image.width)
    largest_first = sorted(sheet.located.set_aside, key=lambda entry: -entry[0].mask.size)
    return {
        "preview": b64encode(preview_jpeg(sheet.located, preview_side)).decode(),
        "width": image.width,
        "height": image.height,
        "leaves": [{"path": outline_path(leaf.region, side), **_leaf_card(leaf)} for leaf in sheet.leaves],
        "lesions": [
            outline_path(Region(leaf.region.top, leaf.region.left, leaf.lesions.mask), side)
            for leaf in sheet.leaves
            if leaf.lesions and leaf.lesion_rows
        ],
        "set_aside": [
            {"path": outline_path(region, side), "reason": reason}
            for region, reason in largest_first[:_MAX_SET_ASIDE_DRAWN]
        ],
        "set_aside_reasons": [reason for _, reason in largest_first],
    }


def _leaf_card(leaf: MeasuredLeaf) -> Record:
    form, corner = leaf.form, complex(leaf.region.left, leaf.region.top)
    line = None if form.midline is None else form.midline.line + corner
    middle = form.outline.mean() + corner if line is None else line[len(line) // 2]
    candidates = leaf.identification.candidates[:3] if leaf.identification else ()
    return {
        "x": round(middle.real),
        "y": round(middle.imag),
        "midline": None if line is None else " ".join(f"{at.real:.0f},{at.imag:.0f}" for at in line[::4]),
        "swatch": css_colours(np.array([[leaf.row.get(name, 0) for name in "Lab"]]))[0],
        "candidates": [
            {"species": each.species, "probability": each.probability, "reference": int(each.references[0])}
            for each in candidates
        ],
    }
