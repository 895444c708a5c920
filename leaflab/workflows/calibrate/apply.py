"""Converting a device's images to Lab, XYZ, sRGB or spectral cubes, one strip of rows at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import isqrt
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from calibration import (
    CONVERTED_TO,
    Backing,
    Calibration,
    ColourConversion,
    SpectralConversion,
    Subject,
    Target,
    make_conversion,
    xyz_profile,
)
from imaging import (
    WAVELENGTHS,
    Encoding,
    Image,
    Progress,
    Scale,
    Strips,
    as_path,
    check_output,
    output_path,
    read_strips,
    to_unit,
    write_tiff_samples,
)
from leaflab.batch import FilePath, ImageInput, ImagePaths, Journal, Summary, collect_images, run_batch
from leaflab.workflows.arguments import as_calibration, check_numbers, fingerprint

_ENCODINGS = {"lab": Encoding.LAB, "srgb": Encoding.SRGB, "xyz": Encoding.DEVICE_RGB}
_ENVI_FLOAT32 = 4
_SAMPLED_PIXELS = 400


class Applied(Summary):
    @property
    def unverified(self) -> int:
        """How many images could not be shown to come from the calibrated device."""
        return sum(not value["is_verified"] for value in self.values)

    @property
    def outside(self) -> list[float]:
        """For each image, the fraction of its pixels whose colour lies outside the calibration."""
        return [value["outside"] for value in self.values]


@dataclass(frozen=True, eq=False)
class _Job:
    calibration: Calibration
    conversion: ColourConversion | SpectralConversion
    subject: Subject
    backing: Backing
    illuminant: str
    scale: Scale | None
    folder: Path
    inputs: frozenset[Path]

    def outputs(self, item: ImageInput) -> list[Path]:
        suffixes = (".img", ".hdr") if isinstance(self.conversion, SpectralConversion) else (".tif",)
        return [self.folder / f"{item.stem}{suffix}" for suffix in suffixes]


def apply_calibration(
    path: Calibration | FilePath,
    images: ImagePaths,
    out: FilePath,
    *,
    to: Target = "lab",
    illuminant: str = "D50",
    subject: Subject = "general",
    backing: Backing = "white",
    dpi: float | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Applied:
    """Convert image files to calibrated colour or to spectra.

    If you run it again, it converts only the images that changed.

    Args:
        path: A `Calibration` or its file.
        images: A file or folder, or a list of them. For an array, use `calibration.to_lab()(pixels)`.
        out: The folder for the TIFF files or spectral cubes.
        to: "lab", "xyz", "srgb" or "spectral".
        illuminant: The CIE illuminant for the colours, such as "D65".
        subject: "general", or "leaves" to use the leaf model.
        backing: The colour behind the leaves: "white" or "black".
        dpi: The resolution, in place of the file's own.
        jobs: How many processes to use. By default, one for each core.
        cluster: The address of a Dask scheduler to run on instead.
        progress: Called with (done, total).

    Returns:
        The `count` of images and the `failures`, with `to_frame()`.

    Example:
        >>> leaflab.apply_calibration("demo/scanner.cal", "demo/species/round/round_1.png", "lab")
        Applied(1 images, 0 reused, 0 failed)
    """
    calibration, out = as_calibration(path), as_path(out, "out")
    check_numbers(dpi=dpi)
    conversion = make_conversion(calibration, to, illuminant, subject, backing)
    inputs = collect_images(images, skip=out)
    folder = out.resolve()
    inputs_in_folder = frozenset(real for item in inputs if (real := item.path.resolve()).parent == folder)
    scale = None if dpi is None else Scale.from_dpi(dpi, "dpi")
    job = _Job(calibration, conversion, subject, backing, illuminant.upper(), scale, folder, inputs_in_folder)

    settings = [fingerprint(path), to, job.illuminant, subject, backing, dpi]
    with Journal(out, "apply", settings, job.outputs) as journal:
        outcomes = run_batch(
            _convert, inputs, job, jobs=jobs, cluster=cluster, progress=progress, journal=journal
        )
        return Applied.gather(outcomes, out)


def _convert(item: ImageInput, job: _Job) -> dict[str, bool | float]:
    for path in job.outputs(item):
        check_output(path, inputs=job.inputs & {path})
    strips = read_strips(item.path, item.page)
    first = next(iter(strips))
    is_verified = job.calibration.check_device(first.origin)
    job.calibration.check_pixels(first)
    # A view would keep the whole strip in memory, and that may be the whole image.
    first = replace(first, pixels=first.pixels[:1].copy(), scale=job.scale or first.scale)
    sample: list[NDArray] = []
    bands = _sampled(_corrected(strips, first.scale, job.calibration), strips, sample)
    if isinstance(job.conversion, SpectralConversion):
        _write_cube(job.outputs(item), job.conversion, bands, strips, first.scale)
    else:
        with output_path(job.outputs(item)[0]) as temporary:
            like = _output_like(first, job.conversion, job.illuminant)
            write_tiff_samples(temporary, like, map(job.conversion, bands), strips.height)
    outside = job.calibration.share_outside(
        to_unit(np.concatenate(sample)).clip(0, 1), job.subject, job.backing
    )
    return {"is_verified": is_verified, "outside": outside}


def _sampled(bands: Iterable[NDArray], strips: Strips, sample: list[NDArray]) -> Iterator[NDArray]:
    """Yield the bands unchanged, and collect in `sample` their pixels on a regular grid."""
    step, top = max(1, isqrt(strips.height * strips.width // _SAMPLED_PIXELS)), 0
    for band in bands:
        sample.append(band[-top % step :: step, ::step].reshape(-1, 3).copy())
        top += len(band)
        yield band


def _corrected(strips: Strips, scale: Scale | None, calibration: Calibration) -> Iterator[NDArray]:
    def read() -> Iterator[NDArray]:
        return (strip.pixels for strip in strips)

    if calibration.glare is None:
        return read()
    from calibration.glare import remove_glare_in_strips

    return remove_glare_in_strips(read, (strips.height, strips.width), scale, calibration.glare)


def _output_like(source: Image, conversion: ColourConversion, illuminant: str) -> Image:
    """A one-row image with the output's metadata.

    It is marked as converted, to prevent a second conversion.
    """
    settings = {**source.origin.settings, CONVERTED_TO: conversion.target, "illuminant": illuminant}
    return Image(
        np.zeros((1, source.width, 3), np.uint16 if conversion.target == "srgb" else np.float32),
        _ENCODINGS[conversion.target],
        source.scale,
        replace(source.origin, settings=settings),
        xyz_profile(conversion.white) if conversion.target == "xyz" else None,
    )


def _write_cube(
    paths: list[Path],
    conversion: SpectralConversion,
    bands: Iterable[NDArray],
    strips: Strips,
    scale: Scale | None,
) -> None:
    header = {
        "description": ["Reflectance estimated by leaflab from RGB"],
        "samples": strips.width,
        "lines": strips.height,
        "bands": len(WAVELENGTHS),
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": _ENVI_FLOAT32,
        "interleave": "bip",
        "byte order": 0,
        "wavelength units": "Nanometers",
        "wavelength": WAVELENGTHS.tolist(),
        "reflectance scale factor": 1,
    }
    if scale:
        header["pixel size"] = [scale.mm_per_px / 1000, scale.mm_per_px / 1000, "units=Meters"]
    lines = (
        f"{key} = {{{', '.join(map(str, value))}}}\n" if isinstance(value, list) else f"{key} = {value}\n"
        for key, value in header.items()
    )
    cube_path, header_path = paths
    with output_path(header_path) as temporary_header, output_path(cube_path) as temporary_cube:
        temporary_header.write_text("ENVI\n" + "".join(lines), encoding="ascii")
        with temporary_cube.open("wb") as cube:
            for band in bands:
                cube.writelines(spectra.astype("<f4", copy=False).data for spectra in conversion(band))
