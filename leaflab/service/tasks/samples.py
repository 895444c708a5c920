"""Samples, their join with the user's table, and summaries by group: the same code as `leaflab summarise`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imaging import MM_PER_INCH
from leaflab import workspace as store
from leaflab.service.flags import flag_meaning
from leaflab.service.requests import GroupsRequest, SamplesQuery, SamplesRequest
from leaflab.service.tasks.file_names import errors_naming, with_user_names
from leaflab.service.tasks.stored import LastValueCache
from leaflab.workflows import samples
from leaflab.workflows.measure.tables import FIRST_COLUMNS
from leaflab.workflows.summary import Provenance, StudySummary, find_replicates, summarise_samples
from leaflab.workflows.summary.traits import MAIN_TRAITS
from leaflab.workspace import CalibrationEntry, CaptureItem, LibraryEntry, SampleTableEntry, State, Workspace

_ENDING = re.compile(r"(\.\w{1,6})?(#\d+)?$")
_PAGE = re.compile(r"#\d+$")
_BUILT_IN_GROUPINGS = ("sample", "species", "device")


@dataclass(frozen=True)
class _Leaves:
    table: "samples.LeafTable"
    sheets: dict[str, CaptureItem]
    """By image name."""
    versions: dict[str, str]
    """The version of leaflab that measured each image."""


_leaves_cache = LastValueCache[_Leaves]()


def import_table(workspace: Workspace, draft: Path, name: str) -> str:
    """Record a sample table, and use it from now on."""
    with errors_naming({draft: name}):
        columns = tuple(samples.read_sample_table(draft).columns)
    entry = SampleTableEntry(name=name, file=workspace.files.store(draft), columns=columns)
    with workspace.transaction():
        added = store.add_resource(workspace, entry)
        store.use(workspace, workspace.get(SampleTableEntry, added))
    return added


def table_of(workspace: Workspace, choice: str) -> "samples.SampleTable | None":
    chosen = store.in_use(workspace, SampleTableEntry) if choice == "auto" else choice
    if chosen in (None, "none"):
        return None
    record = store.usable(workspace, SampleTableEntry, chosen)
    path, name = workspace.files.path(record.entry.file), State(workspace).name_of(record)
    with errors_naming({path: name}):
        table = samples.read_sample_table(path)
    notes = [with_user_names(note, {path: name}) for note in table.notes]
    return samples.SampleTable(name, table.ids, table.columns, notes)


def print_labels(workspace: Workspace, table_id: str) -> bytes:
    table = table_of(workspace, table_id)
    with workspace.files.draft_folder() as folder:
        samples.print_labels(table, folder / "labels.pdf")
        return (folder / "labels.pdf").read_bytes()


def sheet_samples(sheets: list[CaptureItem]) -> dict[str, tuple[str, str]]:
    """Each sheet's name, made unique, and its sample. With no sample ID, each file is a sample."""
    names = _unique_names(sheets)
    own_ids = samples.SampleRule().ids([names[sheet.id] for sheet in sheets], [""] * len(sheets))
    return {
        sheet.id: (names[sheet.id], sheet.sample or own) for sheet, own in zip(sheets, own_ids, strict=True)
    }


def _unique_names(sheets: list[CaptureItem]) -> dict[str, str]:
    """A second scan.pdf becomes "scan (2).pdf". All its pages get that number, so they stay one sample."""
    copies: Counter[tuple[str, str]] = Counter()
    uploads = defaultdict(list)
    for sheet in sheets:
        copies[sheet.file, sheet.name] += 1
        uploads[sheet.file, _PAGE.sub("", sheet.name), copies[sheet.file, sheet.name]].append(sheet)
    names: dict[str, str] = {}
    taken: set[str] = set()
    numbers: Counter[str] = Counter()
    for (_, file_name, _), pages in uploads.items():
        new = {page.id: page.name for page in pages}
        while not taken.isdisjoint(map(_with_page, new.values())):
            numbers[file_name] += 1
            ending = rf" ({numbers[file_name] + 1})\g<0>"
            new = {page.id: _ENDING.sub(ending, page.name, count=1) for page in pages}
        taken.update(map(_with_page, new.values()))
        names |= new
    return names


def _with_page(name: str) -> str:
    return name if _PAGE.search(name) else f"{name}#1"


def total(workspace: Workspace, request: SamplesRequest) -> "samples.Samples":
    return _totals(workspace, request, _leaves(workspace, request))


def summarise(workspace: Workspace, request: SamplesRequest) -> StudySummary:
    read = _leaves(workspace, request)
    totals = _totals(workspace, request, read)
    counts = find_replicates(totals, request.by, request.replicate).replicate_of_leaf >= 0
    provenance = _provenance(workspace, read, totals, counts)
    return summarise_samples(totals, request.by, replicate=request.replicate, provenance=provenance)


def page(workspace: Workspace, query: SamplesQuery) -> dict[str, Any]:
    totals = total(workspace, query)
    rows = list(islice(totals.rows(), query.offset, query.offset + query.limit))
    flags = {flag for cell in {*totals.columns["flags"]} for flag in (cell or "").split(";") if flag}
    return {
        "items": rows,
        "total": len(totals),
        "user_columns": list(totals.user_columns),
        "groupings": list(dict.fromkeys([*totals.user_columns, *_BUILT_IN_GROUPINGS])),
        "notes": list(totals.notes),
        "named_after_files": sorted({row["sample"] for row in rows} - set(store.sample_ids(workspace))),
        "flags": {flag: samples.SAMPLE_FLAGS.get(flag) or flag_meaning(flag) for flag in sorted(flags)},
    }


def summary(workspace: Workspace, request: GroupsRequest) -> dict[str, Any]:
    made = summarise(workspace, request)
    traits = {mean.trait for mean in made.means}
    return {
        "means": list(made.rows()),
        "methods": made.methods,
        "notes": list(made.notes),
        "traits": {name: plot.title for name, plot in made.plots.items() if name in traits},
        "plots": {
            name: plot.svg()
            for name, plot in made.plots.items()
            if name not in traits or name in (request.traits or MAIN_TRAITS)
        },
    }


def _totals(workspace: Workspace, request: SamplesRequest, read: _Leaves) -> "samples.Samples":
    table = table_of(workspace, request.table)
    return samples.total_samples(read.table, table, petiole=request.petiole, exclude=request.exclude)


def _leaves(workspace: Workspace, request: SamplesRequest) -> _Leaves:
    with workspace.transaction(write=False):
        newest_record = workspace.database.execute("SELECT max(position) FROM records").fetchone()[0]
        key = (workspace.folder, newest_record, request.search, request.sample)
        return _leaves_cache.get(key, lambda: _read_leaves(workspace, request))


def _read_leaves(workspace: Workspace, request: SamplesRequest) -> _Leaves:
    sheets = store.all_captures(workspace)
    named = {
        capture: (name, sample)
        for capture, (name, sample) in sheet_samples(sheets).items()
        if request.search.casefold() in sample.casefold() and request.sample in (None, sample)
    }
    sheets, versions = [sheet for sheet in sheets if sheet.id in named], {}

    def rows() -> Iterator[dict[str, Any]]:
        for leaf in store.Selection(workspace, store.SortedLeaves()):
            if leaf["capture"] in named:
                image, sample = named[leaf["capture"]]
                versions[image] = leaf["software"].removeprefix("leaflab ")
                # The order of the columns is that of the traits in a summary.
                yield dict.fromkeys(FIRST_COLUMNS) | leaf | {"image": image, "sample": sample}

    images = [
        samples.ImageRecord(
            *named[sheet.id], error="" if sheet.measurement else "Not measured.", device=sheet.device or ""
        )
        for sheet in sheets
    ]
    by_image = {named[sheet.id][0]: sheet for sheet in sheets}
    return _Leaves(samples.LeafTable.from_rows(rows(), images), by_image, versions)


def _provenance(
    workspace: Workspace, read: _Leaves, totals: "samples.Samples", counts: NDArray
) -> Provenance:
    """What the summarised leaves were measured with. Other studies in the workspace are ignored."""
    state, table = State(workspace), read.table
    images = set(compress(table.text["image"], counts))
    sheets = [read.sheets[image] for image in images]
    is_of_counted_sample = np.isin(totals.sample_of_row, totals.sample_of_leaf[counts])
    images_of_samples = set(compress(table.text["image"], is_of_counted_sample))

    def calibration(record_id: str) -> str:
        record = workspace.get(CalibrationEntry, record_id)
        error = (
            ""
            if record.entry.mean_de00 is None
            else f", cross-validated mean ΔE00 {record.entry.mean_de00:.2f}"
        )
        return f"{state.name_of(record)} ({record.entry.chips} patches{error})"

    libraries = sorted({sheet.library for sheet in sheets if sheet.library})
    return Provenance(
        versions=sorted({read.versions[image] for image in images}),
        calibrations=[
            calibration(each) for each in sorted({sheet.calibration for sheet in sheets if sheet.calibration})
        ],
        libraries=[
            state.name_of(workspace.get(LibraryEntry, each))
            for each in libraries
            if not state.is_withdrawn(each)
        ],
        resolutions=_resolutions(table, counts),
        deleted_leaves=sum(read.sheets[image].removed_leaves for image in images_of_samples),
    )


def _resolutions(table: "samples.LeafTable", counts: NDArray) -> list[float]:
    """The resolutions in dpi that gave a scale, from the ratio of `area_px` to `area_mm2`."""
    has_dpi = counts & np.isin(table.text["scale_source"][: table.leaf_count], ("dpi", "resolution"))
    if not has_dpi.any():
        return []
    pixels_per_mm = np.sqrt(table.traits["area_px"][has_dpi] / table.traits["area_mm2"][has_dpi])
    return np.unique((MM_PER_INCH * pixels_per_mm).round(1)).tolist()
